"""The adaptive learner's term table: what a review's terms say, and how they learn from its star.

    z = Σₖ xₖ pₖ        pₖ ← (pₖ + σₖ xₖ · step) · (1 − ½ δₖ)        σₖ ← σₖ · (1 − δₖ)

A term's row is its D factors p, of which the first is w⁰, and then their variance σ. Its value xₖ
is the review's x times the weight of its zone. Most of the learner's time goes here, so each walk
over the terms does three factors at once. Where fewer are left it does the last one twice.
"""

from typing import NamedTuple

import numpy as np

from worker.model.compiled import part, prefetch
from worker.model.learner import Bag, Floats, Weights
from worker.model.terms import TERM_ROWS, TermRows

ZONE_WEIGHTS = 2.5, 1.5, 1.0  # of the title, the ending and the body
SHRINK, MAX_SHRINK = 10.0, 0.5  # δₖ = σₖ · min(SHRINK · x² / S, MAX_SHRINK)
# A term's first steps are large, and mostly the noise of the reviews that it happened to be in.
# So its factors lose this share of what its variance loses.
FADING = np.float32(0.5)

_ZERO, _ONE = np.float32(0), np.float32(1)


class TermSums(NamedTuple):
    """What a review's terms say beside z."""

    variance: float  # Σₖ xₖ² σₖ
    unsure: float  # Σₖ xₖ w⁰ₖ σₖ, the part of z₀ that rare terms give
    strength: float  # Σₖ xₖ |w⁰ₖ|
    emphatic: float  # Σₖ xₖ w⁰ₖ |w⁰ₖ|, the part that strong terms give


def new_terms(d: int) -> Weights:
    table = np.zeros((TERM_ROWS, d + 1), np.float32)
    table[:, d] = 1
    return table


def parts(table: Weights, bag: Bag) -> Floats:
    """Line k is xₖ pₖ."""
    values = bag.x * np.repeat(ZONE_WEIGHTS, np.diff(bag.zone_ends, prepend=0))
    by_term: Floats = values[:, None] * table[bag.terms, :-1]
    return by_term


@part
def read(table: Weights, bag: Bag, z: Floats) -> TermSums:
    d = len(z)
    variance = unsure = strength = emphatic = 0.0
    for first in range((d - 1) // 3 * 3, -1, -3):  # The walk that has w⁰ is the last.
        f, g, h = _three_from(first, d)
        z_f = z_g = z_h = variance = unsure = strength = emphatic = 0.0
        for zone, weight in enumerate(ZONE_WEIGHTS):
            p_f = p_g = p_h = sigmas = by_sigma = sizes = by_size = _ZERO
            for k in bag.terms[_zone(bag, zone)]:
                w, sigma = table[k, f], table[k, np.uint64(d)]
                p_f, p_g, p_h = p_f + w, p_g + table[k, g], p_h + table[k, h]
                sigmas, by_sigma = sigmas + sigma, by_sigma + w * sigma
                sizes, by_size = sizes + abs(w), by_size + w * abs(w)
            x = np.float64(bag.x * weight)
            z_f, z_g, z_h = z_f + x * p_f, z_g + x * p_g, z_h + x * p_h
            variance, unsure = variance + x * x * sigmas, unsure + x * by_sigma
            strength, emphatic = strength + x * sizes, emphatic + x * by_size
        z[f], z[g], z[h] = z_f, z_g, z_h
    return TermSums(variance, unsure, strength, emphatic)


@part
def learn(table: Weights, bag: Bag, step: Floats, s: float, floor: float, coming: TermRows) -> None:
    """`s` is S, the variance of the score. No variance falls below the `floor`.

    The table is larger than the processor's cache, so the `coming` rows are fetched meanwhile.
    """
    d, fetched = len(step), np.uint64(0)
    shrink, least = np.float32(min(SHRINK * bag.x**2 / s, MAX_SHRINK)), np.float32(floor)
    for first in range(0, d, 3):
        f, g, h = _three_from(first, d)
        for zone, weight in enumerate(ZONE_WEIGHTS):
            x = bag.x * weight
            by_f, by_g = np.float32(x * step[f]), np.float32(x * step[g])
            by_h = np.float32(x * step[h])
            for k in bag.terms[_zone(bag, zone)]:
                if fetched < np.uint64(len(coming)):
                    prefetch(table[coming[fetched]])
                    fetched += np.uint64(1)
                p_f, p_g, p_h, sigma = table[k, f], table[k, g], table[k, h], table[k, np.uint64(d)]
                delta = shrink * sigma if sigma > least else _ZERO
                kept = _ONE - FADING * delta
                table[k, f] = (p_f + sigma * by_f) * kept
                table[k, g] = (p_g + sigma * by_g) * kept
                table[k, h] = (p_h + sigma * by_h) * kept
                if first + 3 >= d:
                    table[k, np.uint64(d)] = max(sigma - sigma * delta, least)
    for k in coming[fetched:]:
        prefetch(table[k])


@part
def _three_from(first: int, d: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    return np.uint64(first), np.uint64(min(first + 1, d - 1)), np.uint64(min(first + 2, d - 1))


@part
def _zone(bag: Bag, zone: int) -> slice:
    return slice(bag.zone_ends[zone - 1] if zone else 0, bag.zone_ends[zone])
