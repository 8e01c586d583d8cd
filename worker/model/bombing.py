"""The guard against review bombing: one star, over and over, on a product, whatever the texts say.

Each product has a running log-likelihood ratio (Page's CUSUM) for "a share π of its stars are now
the star s" against "s has its honest chance q". A star adds to that evidence:

    log(1 − π + π / q)  if it is s,        log(1 − π)  if not

A star here is a row of the head, so that neighbours on a fine scale count as one.
"""

import math
from typing import NamedTuple

from worker.model.compiled import part
from worker.model.learner import Weights, clip

BOMB_SHARE = 0.75  # π
MIN_CHANCE = 0.02  # so that a handful of stars is never enough, however odd they are
ALARM_EVIDENCE = 18.0
# Suspicion lasts until the evidence is back at 0. This bounds the honest stars that that takes.
MAX_EVIDENCE = 36.0
USUAL_MEMORY_STARS = 2000


class Watch(NamedTuple):
    """The guard's part of a product's row."""

    star: Weights  # s
    evidence: Weights
    suspected: Weights  # 1 or 0


class Usual(NamedTuple):
    """The guard's part of the global row."""

    history: Weights  # the stars learned, which stops at 2²⁴ as a product's does
    shares: Weights  # of each star among the recent ones


@part
def honest_chance(usual: Usual, star: int, predicted: float) -> float:
    """q: halfway from the star's usual share to the model's chance for it, if that is higher.

    The model's chance alone would not do. It learns a bomb faster than the evidence grows, and
    after a real change it would make even the usual stars look odd.
    """
    share = usual.shares[star]
    return float(max((share + predicted) / 2, share, MIN_CHANCE))


@part
def weigh(watch: Watch, star: int, chance: float) -> bool:
    """Add a star to the evidence. Returns whether that brought the product under suspicion."""
    if watch.evidence[0] == 0:
        watch.star[0] = star
    ratio = 1 - BOMB_SHARE + (BOMB_SHARE / chance if star == watch.star[0] else 0.0)
    watch.evidence[0] = clip(watch.evidence[0] + math.log(ratio), 0.0, MAX_EVIDENCE)

    before = watch.suspected[0]
    watch.suspected[0] = watch.evidence[0] > (0.0 if before else ALARM_EVIDENCE)
    return bool(watch.suspected[0] > before)


@part
def learn_usual(usual: Usual, star: int, watch: Watch, product_history: float) -> None:
    """A suspect's star counts only for the product's share of all that was learned.

    So a bomb cannot make itself usual, while a product that is the whole site cannot stay unusual.
    """
    if watch.suspected[0]:
        weight = product_history / usual.history[0]
    else:
        weight = 1.0
        usual.history[0] += 1
    rate = weight / min(usual.history[0] + len(usual.shares), USUAL_MEMORY_STARS)
    for other in range(len(usual.shares)):
        usual.shares[other] += rate * ((other == star) - usual.shares[other])
