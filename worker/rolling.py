"""The error over a window, with river.

The store's journals hold each window's contents, so any process can rebuild it, and it outlives
the worker. These are the means inside river's `metrics.MAE` and `MSE`. That package takes a second
to import, and its rolling RMSE raises when rounding leaves the mean just below zero: here nothing
is ever subtracted, so that cannot happen.
"""

from collections.abc import Sequence

import numpy as np
from river import stats

from producers.scale import Scale
from worker.scoreboard import COUNT, SHAPE, Floats, Scoreboard, Scores
from worker.tally import OUTCOME


def over_outcomes(stored: Sequence[bytes], scale: Scale) -> Scores:
    outcomes = np.frombuffer(b"".join(stored), OUTCOME)
    return over_sums(Scoreboard().add(outcomes, scale).sums[np.newaxis])


def over_sums(boards: Floats) -> Scores:
    """Each scoreboard's mean error enters in one call, weighted by its stars."""
    window = Scoreboard()
    for predictor, measure, group in np.ndindex(SHAPE):
        counts, sums = boards[:, predictor, [COUNT, measure], group].T.tolist()
        mean = stats.Mean()
        for count, total in zip(counts, sums, strict=True):
            if count:
                mean.update(total / count, w=count)
        window.sums[predictor, measure, group] = mean.get() * mean.n
    return window.scores()
