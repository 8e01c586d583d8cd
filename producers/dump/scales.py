"""Infers a scale from the ratings that were given on it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from producers.scale import Scale

# At each end, no more than this share of the ratings is ever taken for strays.
MAX_STRAY_SHARE = 0.1
_RARE_SHARE, _UNRATED_SHARE = 0.005, 0.05
_OFF_STEP_SHARE, _HALF_STAR_SHARE = 0.02, 0.001
_ENOUGH_TO_SHOW_THE_ENDS = 50
_LARGEST = 1e8  # Any larger is a stray. A scale that is rounded out from this is still allowed.

_USUAL_LOWS, _USUAL_HIGHS = (0, 1), (5, 10, 20, 100)

Floats = NDArray[np.float64]


def infer_scale(ratings: Floats) -> Scale:
    """NaN is no rating.

    >>> str(infer_scale(np.array([1, 2, 3, 4, 5, 5, 55])))
    '1:5'
    """
    ratings = np.sort(ratings[abs(ratings) <= _LARGEST])
    if not len(ratings):
        return Scale()
    step = _step_of(ratings)
    high = _reach(ratings, step, _USUAL_HIGHS, firm_ends=_USUAL_HIGHS)
    low = -_reach(-ratings[::-1], step, [-low for low in _USUAL_LOWS], firm_ends=())
    # Under five stars, a 0 is a marker for no star far more often than a sixth star.
    if high == 5 and low <= 0 and np.mean(ratings <= 0) <= _UNRATED_SHARE:
        low = float(ratings[ratings > 0][0])
    if low >= 0 and high <= _USUAL_HIGHS[-1]:
        low, high = _widened(ratings, low, high, step)
    step = max(step, 10.0 ** math.ceil(math.log10(max(high - low, step) / 999)))
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return Scale(round(first * step, 9), round(max(last, first + 1) * step, 9), step)


def _allowed(ratings: Floats) -> int:
    """How many strays there may be at one end."""
    return max(1, int(MAX_STRAY_SHARE * len(ratings))) if len(ratings) > 2 else 0


def _step_of(ratings: Floats) -> float:
    """The largest step that nearly all of the ratings are on. Half stars count even if rare."""

    def off(step: float) -> int:
        return int((abs(ratings / step - np.round(ratings / step)) > 1e-6).sum())

    lone = 1 if len(ratings) >= 20 else 0
    steps = [1, 0.5, 0.25, 0.1]
    if np.median(ratings) >= 20 and len(np.unique(ratings)) >= 4:  # percentages
        steps = [25, 20, 10, 5, *steps]
    if off(1) - off(0.5) > max(lone, _HALF_STAR_SHARE * len(ratings)):
        steps = steps[steps.index(0.5) :]
    fitting = (step for step in steps if off(step) <= max(lone, _OFF_STEP_SHARE * len(ratings)))
    return float(next(fitting, 0.1 if np.median(ratings) > 1 else 0.01))


def _reach(
    ratings: Floats, step: float, usual_ends: Sequence[int], firm_ends: Sequence[int]
) -> float:
    """How far up the sorted ratings go before the strays begin."""
    allowed = _allowed(ratings)
    values, counts = np.unique(ratings, return_counts=True)
    for place in range(int(np.searchsorted(values, ratings[-1 - allowed])), len(values) - 1):
        edge = float(values[place])
        width = max(edge - ratings[allowed], 4 * max(step, 1))
        near = np.diff(np.searchsorted(ratings, [edge, edge + width], "right"))[0]
        gap_follows = values[place + 1] - edge > step * 1.001
        rare = near <= max(1, _RARE_SHARE * len(ratings))
        abrupt = edge in firm_ends or 10 * near <= counts[place]
        if not near or (gap_follows and edge in usual_ends) or (rare and abrupt):
            return edge
    return float(values[-1])


def _widened(ratings: Floats, low: float, high: float, step: float) -> tuple[float, float]:
    """Out to the usual ends, which may be too rare to have been told from strays, or to be seen."""
    top = 1 if low < 1 and high <= 1 else min(end for end in _USUAL_HIGHS if end >= high)
    few = len(ratings) < _ENOUGH_TO_SHOW_THE_ENDS or low == high
    fades = (ratings == high).mean() < 0.02 or top in ratings
    if few or (fades and high >= 0.8 * top):
        high = top
    if top == _USUAL_HIGHS[-1]:
        return (low if step > 1 or low == 1 else low // 10 * 10), high
    return min(low, 0.5 if step == 0.5 and 0.5 in ratings else 1), high
