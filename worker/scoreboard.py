"""The model's error beside `text_rating`'s and the running mean's, by the reviewer's history."""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from producers.scale import Scale
from worker.tally import Outcomes

Floats = NDArray[np.float64]

# Where each group of stars-before-this-one begins.
HISTORY_STARTS = (0, 1, 2, 5, 20)

# A scoreboard's sums: by predictor, by what is summed, and by group.
MODEL, _TEXT, _MEAN = range(3)
COUNT, SQUARED, ABSOLUTE, STAR_ABSOLUTE = range(4)
SHAPE = 3, 4, len(HISTORY_STARTS)


class Errors(msgspec.Struct, frozen=True):
    """With no stars they are None, never 0."""

    rated: int
    rmse: float | None
    mae: float | None
    star_mae: float | None


class Comparison(Errors, frozen=True):
    running_mean: Errors
    gain: float | None  # in RMSE, over that
    text_rating: Errors
    personal_gain: float | None  # in RMSE, over that


class HistoryGroup(Comparison, frozen=True):
    history: str  # how many stars the reviewer had before


class Scores(Comparison, frozen=True):
    by_history: list[HistoryGroup]


class ErrorSums:
    """The error of some predictor in each of several groups."""

    def __init__(self, sums: Floats) -> None:
        self._sums = sums

    @classmethod
    def empty(cls, groups: int) -> ErrorSums:
        return cls(np.zeros((4, groups)))

    def add(self, groups: NDArray[np.int64], star: Floats, rating: Floats, whole: Floats) -> None:
        # One at a time, so that the last bits do not depend on where batches end.
        terms = np.ones(len(star)), (rating - star) ** 2, abs(rating - star), abs(whole - star)
        for sums, term in zip(self._sums, terms, strict=True):
            np.add.at(sums, groups, term)

    def of(self, groups: slice = slice(None)) -> Errors:
        count, squared, absolute, whole = self._sums[:, groups].sum(axis=1).tolist()
        if not count:
            return Errors(0, None, None, None)
        return Errors(int(count), math.sqrt(squared / count), absolute / count, whole / count)

    def each(self) -> list[Errors]:
        return [self.of(slice(group, group + 1)) for group in range(self._sums.shape[1])]


class Scoreboard:
    def __init__(self, sums: Floats | None = None) -> None:
        self.sums = np.zeros(SHAPE) if sums is None else sums

    def add(self, outcomes: Outcomes, scale: Scale) -> Scoreboard:
        groups, stars = group_of(outcomes["reviewer_history"], HISTORY_STARTS), outcomes["star"]
        ratings, wholes = outcomes["predicted_rating"], outcomes["predicted_star"]
        ErrorSums(self.sums[MODEL]).add(groups, stars, ratings, wholes)
        for predictor, column in (_TEXT, "text_rating"), (_MEAN, "running_mean"):
            ratings = outcomes[column]
            ErrorSums(self.sums[predictor]).add(
                groups, stars, ratings, nearest_stars(ratings, scale)
            )
        return self

    def scores(self) -> Scores:
        by_history = [
            HistoryGroup(**asdict(self._compared(slice(group, group + 1))), history=name)
            for group, name in enumerate(group_names(HISTORY_STARTS))
        ]
        return Scores(**asdict(self._compared(slice(None))), by_history=by_history)

    def _compared(self, groups: slice) -> Comparison:
        model, text, mean = (ErrorSums(sums).of(groups) for sums in self.sums)
        return Comparison(
            **asdict(model),
            running_mean=mean,
            gain=gain(model.rmse, mean.rmse),
            text_rating=text,
            personal_gain=gain(model.rmse, text.rmse),
        )


def nearest_stars(ratings: Floats, scale: Scale) -> Floats:
    return scale.low + scale.step * np.round(scale.places(ratings))


def group_of(counts: Floats | NDArray[np.int64], starts: Sequence[int]) -> NDArray[np.int64]:
    return np.searchsorted(starts, counts, "right") - 1


def group_names(starts: Sequence[int]) -> list[str]:
    """
    >>> group_names(HISTORY_STARTS)
    ['0', '1', '2-4', '5-19', '20+']
    """
    spans = pairwise(starts)
    return [*(f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in spans), f"{starts[-1]}+"]


def gain(error: float | None, over: float | None) -> float | None:
    """The share of another's error that is saved."""
    return 1 - error / over if error is not None and over else None
