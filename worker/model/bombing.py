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

BOMB_SHARE = 0.8  # π
# Lower, and honestly loved products raise alarms. Higher, and a bomb is learned before it is seen.
TRUST_IN_MODEL = 0.7
MIN_CHANCE = 0.02  # so that a handful of stars is never enough, however odd they are
WARY_EVIDENCE = 4.0  # The cues learn so quickly that they cannot wait for the alarm.
ALARM_EVIDENCE = 18.0
# Suspicion lasts until the evidence is back at 0. This bounds the honest stars that that takes.
MAX_EVIDENCE = 36.0
USUAL_MEMORY_STARS = 2000


class Watch(NamedTuple):
    """The guard's part of a product's row."""

    star: Weights  # s
    evidence: Weights
    suspected: Weights  # 1 or 0


@part
def honest_chance(usual_share: float, predicted: float) -> float:
    """q: most of the way from the star's usual share to the model's chance, if that is higher.

    The model's chance alone would not do. It learns a bomb faster than the evidence grows, and
    after a real change it would make even the usual stars look odd.
    """
    return max(usual_share + TRUST_IN_MODEL * max(predicted - usual_share, 0.0), MIN_CHANCE)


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
def learn_usual(
    usual: Weights, star: int, watch: Watch, history: float, site_history: float
) -> None:
    """Update each star's share of the site's recent ones, given the product's `history`.

    A suspect's star counts only for the product's part in all that was learned, and not at all
    in an unbroken run. So a bomb does not become usual, but a change in the whole site does.
    """
    if watch.evidence[0] == MAX_EVIDENCE:
        return
    weight = history / site_history if watch.suspected[0] else 1.0
    rate = weight / min(site_history + len(usual), USUAL_MEMORY_STARS)
    for other in range(len(usual)):
        usual[other] += rate * ((other == star) - usual[other])
