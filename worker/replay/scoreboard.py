"""A replay's error beside the running mean's, overall and by each reviewer's history."""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from producers.events import Id
from producers.scale import Scale
from worker.engine import Result
from worker.model.learner import Floats

# Where each group of stars-before-this-one begins.
HISTORY_STARTS = (0, 1, 2, 5, 20)


class Errors(msgspec.Struct, frozen=True):
    rated: int
    rmse: float | None
    mae: float | None
    star_mae: float | None


class HistoryGroup(Errors, frozen=True):
    history: str  # how many stars the reviewer had before
    running_mean: Errors
    gain: float | None  # in RMSE, over that


class ErrorSums:
    """The error of some predictor in each of several groups."""

    def __init__(self, groups: int) -> None:
        self._sums = np.zeros((4, groups))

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


class RunningMean:
    """The mean of the stars learned when a review was predicted; at first, the scale's middle."""

    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self._total, self._count = 0.0, 0
        self._waiting: dict[Id, float] = {}

    def predict(self, result: Result) -> tuple[Floats, Floats]:
        """For each outcome, the mean and the star nearest to it."""
        scale, steps, learns = self._scale, result.steps, result.steps.learns()
        totals = np.concatenate([(self._total,), result.outcomes["star"]]).cumsum()
        counts = self._count + np.arange(len(totals))
        self._total, self._count = totals[-1], counts[-1]
        after = np.where(counts, totals / np.maximum(counts, 1), (scale.low + scale.high) / 2)
        means = after[learns.cumsum() - learns]

        for step in np.flatnonzero(steps.predicts != learns).tolist():
            review_id = result.reviews[steps.review[step]].review_id
            if learns[step]:
                means[step] = self._waiting.pop(review_id)
            else:
                self._waiting[review_id] = float(means[step])
        means = means[learns]
        return means, scale.low + scale.step * np.round(scale.places(means))


class Scoreboard:
    def __init__(self) -> None:
        self.model, self.running_mean = (ErrorSums(len(HISTORY_STARTS)) for _ in range(2))

    def add(self, result: Result, means: tuple[Floats, Floats]) -> None:
        outcomes = result.outcomes
        groups, stars = group_of(outcomes["reviewer_history"], HISTORY_STARTS), outcomes["star"]
        self.model.add(groups, stars, outcomes["predicted_rating"], outcomes["predicted_star"])
        self.running_mean.add(groups, stars, *means)

    def by_history(self) -> list[HistoryGroup]:
        names = group_names(HISTORY_STARTS)
        return [
            HistoryGroup(
                **asdict(errors), history=name, running_mean=mean, gain=gain(errors.rmse, mean.rmse)
            )
            for name, errors, mean in zip(
                names, self.model.each(), self.running_mean.each(), strict=True
            )
        ]
