"""The figures behind each of the report's plots."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from producers.scale import Scale
from worker.model.learner import Floats
from worker.replay.report.record import CONTENT_ONLY, MODELS, NO_PRODUCT, PERSONAL, Scored
from worker.scoreboard import HISTORY_STARTS, Errors, ErrorSums, gain, group_names, group_of

POPULARITY_STARTS = (1, 2, 5, 20, 100)
MAX_MATRIX_SIDE = 21
_BLOCKS, _BLOCKS_A_WINDOW = 300, 15
_ENOUGH_FOR_A_POINT = 20


class Gain(NamedTuple):
    group: str
    personal: Errors
    content_only: Errors
    share: float | None  # of the content-only RMSE that is saved
    margin: float  # of that, at 95%

    @property
    def reach(self) -> list[float]:
        """The interval, or nothing for a group too small to plot."""
        if self.share is None or self.personal.rated < _ENOUGH_FOR_A_POINT:
            return []
        return [self.share - self.margin, self.share + self.margin]


class Rolling(NamedTuple):
    window: int
    ends: list[int]  # the stars learned by each point
    errors: dict[str, list[Errors]]  # for each model


class Confusion(NamedTuple):
    names: list[str]
    counts: NDArray[np.int64]  # by true star, then predicted star


def error_sums(scored: Scored, model: str, groups: NDArray[np.int64], count: int) -> ErrorSums:
    sums = ErrorSums.empty(count)
    sums.add(groups, scored["star"], scored[model][:, 0], scored[model][:, 1])
    return sums


def overall(scored: Scored) -> dict[str, Errors]:
    return {
        model: error_sums(scored, model, np.zeros(len(scored), int), 1).of() for model in MODELS
    }


def gains_by_history(scored: Scored) -> list[Gain]:
    return _gains(scored, scored["history"], HISTORY_STARTS)


def gains_by_popularity(scored: Scored) -> list[Gain]:
    """By how many stars the product has in the whole dump."""
    scored = scored[scored["product"] != NO_PRODUCT]
    return _gains(scored, np.bincount(scored["product"])[scored["product"]], POPULARITY_STARTS)


def _gains(scored: Scored, counts: NDArray[np.int64], starts: Sequence[int]) -> list[Gain]:
    groups = group_of(counts, starts)
    models = (PERSONAL, CONTENT_ONLY)
    errors = (error_sums(scored, model, groups, len(starts)).each() for model in models)
    mine, theirs = ((scored[model][:, 0] - scored["star"]) ** 2 for model in models)
    gains = []
    for group, (name, personal, plain) in enumerate(zip(group_names(starts), *errors, strict=True)):
        margin = 0.0
        if plain.rmse and plain.rated > 1:
            # The two models met the same reviews, so the margin is that of paired differences.
            spread = (theirs - mine)[groups == group].std(ddof=1) / math.sqrt(plain.rated)
            margin = 1.96 * spread / (2 * plain.rmse**2)
        gains.append(Gain(name, personal, plain, gain(personal.rmse, plain.rmse), margin))
    return gains


def rolling(scored: Scored) -> Rolling:
    size = math.ceil(len(scored) / _BLOCKS)
    blocks = np.arange(len(scored)) // size
    count = int(blocks[-1]) + 1
    span = min(max(_BLOCKS_A_WINDOW, math.ceil(100 / size)), math.ceil(count / 3))
    windows = [slice(end - span, end) for end in range(span, count + 1)]
    sums = {model: error_sums(scored, model, blocks, count) for model in MODELS}
    return Rolling(
        span * size,
        [min(window.stop * size, len(scored)) for window in windows],
        {model: list(map(sums[model].of, windows)) for model in MODELS},
    )


def confusion(scored: Scored, scale: Scale) -> Confusion:
    """On a fine scale, neighbouring stars share a row. A star between two goes to the nearer."""
    stars, width = scale.stars(), math.ceil(scale.size / MAX_MATRIX_SIDE)
    spans = [stars[first : first + width] for first in range(0, scale.size, width)]
    names = [f"{span[0]:g}" + f"–{span[-1]:g}" * (len(span) > 1) for span in spans]
    true, predicted = (
        np.round(scale.places(values)).astype(int) // width
        for values in (scored["star"], scored[PERSONAL][:, 1])
    )
    counts = np.bincount(true * len(spans) + predicted, minlength=len(spans) ** 2)
    return Confusion(names, counts.reshape(len(spans), -1))


def rating_calibration(scored: Scored, scale: Scale) -> list[tuple[float, float]]:
    """The mean predicted rating and the mean true star, in twenty bins of the former."""
    ratings = scored[PERSONAL][:, 0]
    bins = ((ratings - scale.low) / (scale.high - scale.low) * 20).astype(int).clip(0, 19)
    return means_of(np.array([np.bincount(bins, w) for w in (None, ratings, scored["star"])]))


def means_of(sums: Floats) -> list[tuple[float, float]]:
    """From each bin's count and two sums. A bin with too few to mean anything is left out."""
    return [(x / n, y / n) for n, x, y in sums.T.tolist() if n >= _ENOUGH_FOR_A_POINT]
