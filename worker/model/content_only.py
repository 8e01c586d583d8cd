"""Any learner without its reviewer and product rows: the yardstick for personalisation."""

import math

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import kernel
from worker.model.learner import (
    HISTORY,
    NOBODY,
    REVIEWER_HISTORY,
    Bag,
    Floats,
    Indexes,
    Learner,
    Reviews,
    Rows,
    Steps,
    Weights,
)


class ContentOnly:
    """Each reviewer's stars are still counted, so that errors can be compared by history."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.reads_phrases, self.new_shared = learner.reads_phrases, learner.new_shared
        self.new_reviewer, self.new_product = learner.new_reviewer, learner.new_product
        self.new_signal = learner.new_signal

    def new_terms(self) -> Weights:
        return self._learner.new_terms()

    def open_shared(self, stored: Weights) -> Weights:
        return self._learner.open_shared(stored)

    def term_parts(self, table: Weights, bag: Bag) -> Floats:
        return self._learner.term_parts(table, bag)

    def run(
        self, rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats
    ) -> NDArray[np.bool_]:
        nobody = np.full_like(reviews.reviewer, NOBODY)
        alarms = self._learner.run(
            rows, reviews._replace(reviewer=nobody, product=nobody), steps, predictions
        )
        _count_history(rows.reviewers, reviews.reviewer, steps, predictions)
        return alarms


@kernel
def _count_history(rows: Weights, reviewer: Indexes, steps: Steps, predictions: Floats) -> None:
    for step, review in enumerate(steps.review):
        i = reviewer[review]
        if steps.predicts[step]:
            predictions[review, REVIEWER_HISTORY] = rows[i, HISTORY]
        if i != NOBODY and not math.isnan(steps.star[step]):
            rows[i, HISTORY] += 1
