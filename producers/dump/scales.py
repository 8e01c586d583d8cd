"""Infers a scale from the ratings that were given on it."""

import math

import numpy as np
from numpy.typing import NDArray

from producers.scale import Scale

# No more than this share of the ratings is ever taken for strays.
MAX_STRAY_SHARE = 0.05
_RARE_SHARE = 0.005
_OFF_STEP_SHARE = 0.001
_ENOUGH_TO_SHOW_THE_ENDS = 50

_USUAL_LOWS, _USUAL_HIGHS = (0, 1), (5, 10, 20, 100)

Floats = NDArray[np.float64]


def infer_scale(ratings: Floats) -> Scale:
    """NaN is no rating.

    >>> str(infer_scale(np.array([1, 2, 3, 4, 5, 5, 55])))
    '1:5'
    """
    ratings = np.sort(ratings[~np.isnan(ratings)])
    if not len(ratings):
        return Scale()
    step = _step_of(ratings)
    low = -_reach(-ratings[::-1], step, [-low for low in _USUAL_LOWS], ends_firmly=False)
    high = _reach(ratings, step, list(_USUAL_HIGHS), ends_firmly=True)
    if low >= 0 and high <= _USUAL_HIGHS[-1]:
        low, high = _widened(ratings, low, high, step)
    step = max(step, 10.0 ** math.ceil(math.log10((high - low or 1) / 999)))
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return Scale(round(first * step, 9), round(max(last, first + 1) * step, 9), step)


def _step_of(ratings: Floats) -> float:
    """The largest step that all but a stray few of the ratings are on."""
    allowed = max(len(ratings) >= 20, _OFF_STEP_SHARE * len(ratings))
    percentages = np.median(ratings) >= 20 and len(np.unique(ratings)) >= 4
    for step in [25, 20, 10, 5] * bool(percentages) + [1, 0.5, 0.25, 0.1]:
        if (abs(ratings / step - np.round(ratings / step)) > 1e-6).sum() <= allowed:
            return float(step)
    return 0.1 if np.median(ratings) > 1 else 0.01


def _reach(ratings: Floats, step: float, usual_ends: list[int], *, ends_firmly: bool) -> float:
    """How far up the sorted ratings go before the strays begin."""
    count = len(ratings)
    strays = max(1, int(MAX_STRAY_SHARE * count)) if count > 2 else 0
    values, counts = np.unique(ratings, return_counts=True)
    place = int(np.searchsorted(values, ratings[count - 1 - strays]))
    for edge, at_edge, following in zip(values[place:], counts[place:], values[place + 1 :]):  # noqa: B905
        reach = max(edge - ratings[strays], 4 * max(step, 1))
        near = np.diff(np.searchsorted(ratings, [edge, edge + reach], "right"))[0]
        rare, usual = near <= max(1, _RARE_SHARE * count), edge in usual_ends
        apart = following - edge > step * 1.001
        if (
            not near
            or (usual and apart)
            or (rare and ((usual and ends_firmly) or 10 * near <= at_edge))
        ):
            return float(edge)
    return float(values[-1])


def _widened(ratings: Floats, low: float, high: float, step: float) -> tuple[float, float]:
    """Out to the usual ends, which may be too rare to have been told from strays, or to be seen."""
    top = min(end for end in (*[1] * (low < 1), *_USUAL_HIGHS) if end >= high)
    few = len(ratings) < _ENOUGH_TO_SHOW_THE_ENDS or low == high
    fades = (ratings == high).mean() < 0.02 or top in ratings
    if few or (fades and high >= 0.8 * top):
        high = top
    if top == _USUAL_HIGHS[-1]:
        return (low if step > 1 or low == 1 else low // 10 * 10), high
    return min(low, 0.5 if step == 0.5 and 0.5 in ratings else 1), high
