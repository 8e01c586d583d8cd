"""The error over the latest stars, with river."""

import math

from river import stats, utils

from model_store.contract import OUTCOMES_KEPT
from worker.tally import Outcomes


class RollingError:
    """MAE and RMSE of `predicted_rating`. With no outcomes they are None, never 0.

    These are the means inside river's `metrics.MAE` and `MSE`. That package takes a second to
    import, and its rolling RMSE raises when rounding leaves the mean just below zero.
    """

    def __init__(self, window: int = OUTCOMES_KEPT) -> None:
        self._absolute = utils.Rolling(stats.Mean, window_size=window)
        self._squared = utils.Rolling(stats.Mean, window_size=window)

    def update(self, outcomes: Outcomes) -> None:
        latest = outcomes[-self._absolute.window_size :]
        for error in (latest["predicted_rating"] - latest["star"]).tolist():
            self._absolute.update(abs(error))
            self._squared.update(error * error)

    @property
    def stars(self) -> int:
        return len(self._absolute.window)

    @property
    def mae(self) -> float | None:
        return max(self._absolute.obj.get(), 0.0) if self.stars else None

    @property
    def rmse(self) -> float | None:
        return math.sqrt(max(self._squared.obj.get(), 0.0)) if self.stars else None
