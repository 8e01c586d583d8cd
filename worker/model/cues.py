"""What is known of a review beside its score, and how that tilts the head's stars.

    tilt(s) = Σ_f g_f(s) · C_f · (φ − φ̄)

φ are the cues, and φ̄ their running means. The tilt is a sum of the targets' curves, so what is
learned at one star holds at all: g₀ moves the mean, and g₁ the spread. C follows the log loss.
"""

import math
from typing import NamedTuple

import numpy as np

from worker.model.compiled import part
from worker.model.head import descend
from worker.model.learner import Floats, Weights, clip, dot
from worker.model.lexicon import TermSums

RATE = 0.1
# C fades, or over millions of stars it would grow large on a cue that then hardly varies.
KEPT = np.float32(1 - 2e-5)
MEMORY_STARS = 2000  # of φ̄
MAX_CUE = 4.0  # from its mean. It bounds every step, whatever the input.

# The columns of φ. The side scores follow them.
_TEXT, _UNSURE, _STRENGTH, _EMPHATIC, _REVIEWER, _NEW_REVIEWER, _PRODUCT, _NEW_PRODUCT = range(8)
OWN_CUES = 8


class Tilt(NamedTuple):
    weights: Weights  # C, row after row
    sums: Weights  # AdaGrad's sum for each entry of C


class Cues(NamedTuple):
    """Their part of the global row."""

    learned: Weights  # the count of the stars in φ̄
    means: Weights  # φ̄
    tilt: Tilt
    signal_tilt: Tilt  # of the head for the reviews that have signals


class Known(NamedTuple):
    """Of a reviewer or a product."""

    offset: float
    history: float


@part
def count_of(d: int) -> int:
    return OWN_CUES + d - 1


@part
def size_of(d: int) -> int:
    return 1 + count_of(d) * (1 + 4 * d)


@part
def cues_of(values: Weights, d: int) -> Cues:
    size, rest = count_of(d) * d, values[1 + count_of(d) :]
    first = Tilt(rest[:size], rest[size : 2 * size])
    second = Tilt(rest[2 * size : 3 * size], rest[3 * size :])
    return Cues(values[:1], values[1 : 1 + count_of(d)], first, second)


@part
def gather(
    cues: Cues, z0: float, text: TermSums, reviewer: Known, product: Known, h: Floats, phi: Floats
) -> None:
    """Fill `phi` with φ − φ̄. The factors bring the cues to about the same size."""
    phi[_TEXT], phi[_UNSURE] = z0, 7.5 * text.unsure
    phi[_STRENGTH], phi[_EMPHATIC] = 0.3 * text.strength, 3 * text.emphatic
    phi[_REVIEWER], phi[_NEW_REVIEWER] = reviewer.offset, 1 / math.sqrt(1 + reviewer.history)
    phi[_PRODUCT], phi[_NEW_PRODUCT] = product.offset, 1 / math.sqrt(1 + product.history)
    for f in range(1, len(phi) - OWN_CUES + 1):
        phi[OWN_CUES + f - 1] = 2.5 * h[f]
    for c in range(len(phi)):
        phi[c] = clip(phi[c] - cues.means[c], -MAX_CUE, MAX_CUE)


@part
def tilted(tilt: Tilt, phi: Floats, targets: Floats, habits: Weights, logits: Floats) -> None:
    """Fill `logits` with η + tilt. `targets[f, row]` is g_f at a row of the head."""
    for row in range(len(logits)):
        logits[row] = habits[row]
    for f in range(len(targets)):
        amount = dot(tilt.weights[f * len(phi) :], phi)
        for row in range(len(logits)):
            logits[row] += amount * targets[f, row]


@part
def find_excess(targets: Floats, gradient: Floats, excess: Floats) -> None:
    """The expected g less the true one, from the `gradient` P − y of each head row."""
    for f in range(len(targets)):
        excess[f] = dot(targets[f], gradient)


@part
def learn_tilt(tilt: Tilt, phi: Floats, excess: Floats, slopes: Weights) -> None:
    # Each entry adds noise, and there are more of them with each factor.
    rate = RATE * min(1.0, 3 / len(excess))
    descend(tilt.weights, tilt.sums, excess, phi, rate, slopes)
    for at in range(len(tilt.weights)):
        tilt.weights[at] *= KEPT


@part
def learn_means(cues: Cues, phi: Floats) -> None:
    cues.learned[0] = min(cues.learned[0] + 1, MEMORY_STARS)
    share = 1 / cues.learned[0]
    for c in range(len(phi)):
        cues.means[c] += share * phi[c]
