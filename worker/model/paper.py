"""The tensor model of Li, Liu, Jin, Zhao, Yang and Zhu (IJCAI 2011), by plain SGD.

    r̂ = Σₖ (w⁰ₖ + Σ_f u_if · v_jf · p_kf) · xₖ

A step descends ½ (r̂ − r)² + ½ α‖w⁰‖² + ½ β(‖U‖² + ‖V‖² + ‖P‖²) in the rows that the review
touches. x is its words and a constant term. r runs from −2 to 2 over the scale, and r̂ is held to
that range.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import kernel, part
from worker.model.learner import (
    HISTORY,
    MEAN,
    MEDIAN,
    NOBODY,
    PROBABILITIES,
    REVIEWER_HISTORY,
    TEXT_MEAN,
    Bag,
    Floats,
    Reviews,
    Rows,
    Steps,
    Weights,
    bag_of,
    clip,
)
from worker.model.terms import TERM_ROWS

ALPHA, BETA = 1e-5, 1e-4
CONSTANT_X = 0.2
FACTOR_RATE_SHARE = 0.6
P_SEED, P_SPREAD = 2011, 0.05
# SGD on a product of three factors can diverge. No real stream comes near this limit.
MAX_WEIGHT = 100.0

# A term's row is w⁰ and then p. A reviewer's or product's row is its history and then u or v.
# The global row is the constant term's, followed by the number of steps taken.
W0, FACTORS, STEPS = 0, 1, -1


class Descent(NamedTuple):
    """The defaults suit one pass over a stream. `starcast evaluate` tunes them for many."""

    alpha: float = ALPHA
    beta: float = BETA
    pace: float = 1.0  # multiplies the learning rate


class PaperLearner:
    reads_phrases = False

    def __init__(self, dimensions: int) -> None:
        self._d, self.descent = dimensions, Descent()
        self.new_reviewer = np.zeros(FACTORS + dimensions, np.float32)
        self.new_product = self.new_reviewer.copy()
        self.new_product[FACTORS:] = 1  # At 0, u and v would give each other no gradient.
        self.new_signal = np.zeros(1, np.float32)  # The paper has none, so this is never read.
        self.new_shared = np.append(self._random_rows(1, P_SEED + 1), np.float32(0))

    def new_terms(self) -> Weights:
        return self._random_rows(TERM_ROWS, P_SEED)

    def open_shared(self, stored: Weights) -> Weights:
        return stored.copy()

    def term_parts(self, table: Weights, bag: Bag) -> Floats:
        return bag.x * table[bag.terms].astype(np.float64)

    def run(
        self, rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats
    ) -> NDArray[np.bool_]:
        _run(rows, reviews, steps, predictions, self.descent, np.zeros(FACTORS + self._d))
        return np.zeros(len(steps.review), bool)  # The paper has no guard against bombing.

    def _random_rows(self, count: int, seed: int) -> Weights:
        rows = np.random.default_rng(seed).random((count, FACTORS + self._d), np.float32)
        rows -= 0.5
        rows *= 2 * P_SPREAD
        rows[:, W0] = 0
        return rows


@kernel
def _run(
    rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats, descent: Descent, z: Floats
) -> None:
    place_per_r = (predictions.shape[1] - PROBABILITIES - 1) / 4
    for step, review in enumerate(steps.review):
        bag, i, j = bag_of(reviews, review), reviews.reviewer[review], reviews.product[review]
        u, v = rows.reviewers[i], rows.products[j]

        # z[W0] is w⁰·x, and the rest is Σₖ xₖ pₖ.
        _sum_terms(rows.terms, bag, z)
        for f in range(len(z)):
            z[f] += CONSTANT_X * rows.shared[f]
        estimate = z[W0]
        for f in range(FACTORS, len(z)):
            estimate += z[f] * u[f] * v[f]
        estimate = clip(estimate, -2.0, 2.0)

        if steps.predicts[step]:
            prediction = predictions[review]
            prediction[TEXT_MEAN] = (clip(z[W0], -2.0, 2.0) + 2) * place_per_r
            prediction[REVIEWER_HISTORY] = u[HISTORY]
            _write_estimate((estimate + 2) * place_per_r, prediction)
        if not math.isnan(steps.star[step]):
            e = estimate - (steps.star[step] / place_per_r - 2)
            _learn(rows, bag, i, j, z, e, descent)


@part
def _sum_terms(table: Weights, bag: Bag, z: Floats) -> None:
    """z = x · Σₖ rowₖ"""
    for f in range(len(z)):
        total = 0.0
        for k in bag.terms:
            total += table[k, f]
        z[f] = bag.x * total


@part
def _write_estimate(mean: float, prediction: Floats) -> None:
    """The paper gives one number. Its probabilities split it between the two stars beside it."""
    prediction[MEAN] = mean
    prediction[MEDIAN] = math.ceil(mean - 0.5)
    for place in range(len(prediction) - PROBABILITIES):
        prediction[PROBABILITIES + place] = max(1 - abs(mean - place), 0.0)


@part
def learning_rate(steps_taken: float) -> float:
    """Falls as 1/t, to a floor that keeps the model following change."""
    return 0.05 + 0.5 / (1 + steps_taken / 5000)


@part
def _learn(rows: Rows, bag: Bag, i: int, j: int, z: Floats, e: float, descent: Descent) -> None:
    alpha, beta, pace = descent
    u, v = rows.reviewers[i], rows.products[j]
    rate = pace * learning_rate(rows.shared[STEPS])
    _descend_terms(rows, bag, W0, e, alpha, rate)
    rate *= FACTOR_RATE_SHARE
    for f in range(FACTORS, len(z)):
        u_f, v_f = u[f], v[f]
        _descend_terms(rows, bag, f, e * u_f * v_f, beta, rate)
        if i != NOBODY:
            u[f] = _descend(u_f, e * z[f] * v_f, beta, rate)
        if j != NOBODY:
            v[f] = _descend(v_f, e * z[f] * u_f, beta, rate)
    u[HISTORY] += i != NOBODY
    v[HISTORY] += j != NOBODY
    rows.shared[STEPS] += 1


@part
def _descend_terms(
    rows: Rows, bag: Bag, column: int, slope: float, penalty: float, rate: float
) -> None:
    rows.shared[column] = _descend(rows.shared[column], slope * CONSTANT_X, penalty, rate)
    for k in bag.terms:
        rows.terms[k, column] = _descend(rows.terms[k, column], slope * bag.x, penalty, rate)


@part
def _descend(weight: float, gradient: float, penalty: float, rate: float) -> float:
    return clip(weight - rate * (gradient + penalty * weight), -MAX_WEIGHT, MAX_WEIGHT)
