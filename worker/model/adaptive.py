"""The default learner: Li et al.'s tensor model, where each row's variance sets its step.

    z = x · Σₖ pₖ        h = b + z + aᵢ + cⱼ        h₀ += Σ_f u_if · v_jf · z_f

The scores h learn the star's targets g as a Kalman filter with a diagonal covariance would, and
`head` turns them into probabilities. A review's `signals` correct the scores, for a second head.
Nothing is learned from a product that `bombing` suspects.
docs/model.md has the whole of it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worker.model import adaptive_rows, bombing, head, signals
from worker.model.adaptive_rows import Offsets, Party, habits_of, party_of, shared_of, watch_of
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
    sum_terms,
)
from worker.model.terms import TermRows

NOISE = 0.33
# The variance that offsets regain with each star, and the floor under a term's, keep the model
# following change however long it runs.
SHARED_DRIFT, REVIEWER_DRIFT, PRODUCT_DRIFT = 1e-6, 1e-4, 2e-6
# In a young model the rarer terms still have large variances, and follow a change for it. As they
# wear down the floor rises, so that a review's terms together keep about the same step.
YOUNG_FLOOR, OLD_FLOOR, FLOOR_PER_STAR = 0.02, 0.1, 2e-7
# No real review comes near this error. It bounds every step, whatever the input.
MAX_ERROR = 8.0


class Scratch(NamedTuple):
    z: Floats  # x · Σₖ pₖ, then x · Σₖ σₖ
    h: Floats  # the head's inputs [h, 1, |h₀|]
    e: Floats
    term_step: Floats
    per_head_row: Floats
    chances: Floats


class SignalScratch(NamedTuple):
    """As in `Scratch`, for the corrected scores h′."""

    h: Floats
    e: Floats
    per_head_row: Floats
    chances: Floats


class AdaptiveLearner:
    word_pairs = True

    def __init__(self, dimensions: int, stars: int) -> None:
        self._d, self._stars = dimensions, stars
        self._head_rows = min(stars, head.MAX_HEAD_ROWS)
        self.new_reviewer = adaptive_rows.new_reviewer(dimensions, self._head_rows)
        self.new_product = adaptive_rows.new_product(dimensions)
        self.new_signal = signals.new_signal(dimensions)
        self.new_shared = adaptive_rows.new_shared(dimensions, self._head_rows, stars)

    def new_terms(self) -> Weights:
        return adaptive_rows.new_terms(self._d)

    def run(
        self, rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats
    ) -> NDArray[np.bool_]:
        d = self._d
        work = Scratch(*map(np.zeros, (d + 1, d + 2, d, d, self._head_rows, self._stars)))
        second = SignalScratch(*map(np.zeros, (d + 2, d, self._head_rows, self._stars)))
        alarms = np.zeros(len(steps.review), bool)
        _run(rows, reviews, steps, predictions, alarms, work, second)
        return alarms


@kernel
def _run(
    rows: Rows,
    reviews: Reviews,
    steps: Steps,
    predictions: Floats,
    alarms: NDArray[np.bool_],
    work: Scratch,
    second: SignalScratch,
) -> None:
    for step, review in enumerate(steps.review):
        bag, i, j = bag_of(reviews, review), reviews.reviewer[review], reviews.product[review]
        sum_terms(rows.terms, bag, work.z)

        prediction, star = predictions[review], steps.star[step]
        given = signals.given_to(review, rows.signals, reviews.signals)
        corrects = signals.any_learned(given)
        if steps.predicts[step]:
            prediction[TEXT_MEAN] = _predict(rows, NOBODY, NOBODY, work)
            if corrects:
                prediction[TEXT_MEAN] = _predict_again(rows, NOBODY, given, work, second)
        mean, chances = _predict(rows, i, j, work), work.chances
        if len(given.own):
            again = _predict_again(rows, i, given, work, second)
            mean, chances = (again, second.chances) if corrects else (mean, chances)
        if steps.predicts[step]:
            prediction[MEAN] = mean
            prediction[MEDIAN] = head.median(chances)
            prediction[REVIEWER_HISTORY] = rows.reviewers[i, HISTORY]
            for place, chance in enumerate(chances):
                prediction[PROBABILITIES + place] = chance
        if not math.isnan(star):
            alarms[step] = _guard(rows, j, star, work)
            if not watch_of(rows.products[j]).suspected[0]:
                if len(given.own):
                    _learn_signals(rows, given, star, work, second)
                _learn(rows, bag, i, j, star, work)


@part
def _predict(rows: Rows, i: int, j: int, work: Scratch) -> float:
    """Leave the scores in `work.h` and P(s) in `work.chances`, and return the mean place."""
    z, h, d = work.z, work.h, len(work.e)
    shared = shared_of(rows.shared, d, len(work.per_head_row))
    reviewer, product = party_of(rows.reviewers[i], d), party_of(rows.products[j], d)
    for f in range(d):
        h[f] = z[f] + shared.offsets.values[f] + reviewer.offsets.values[f]
        h[f] += product.offsets.values[f]
    for f in range(d):
        h[0] += z[f] * reviewer.factors[f] * product.factors[f]
    h[d], h[d + 1] = 1.0, abs(h[0])

    window = head.window_of(shared.head, len(work.chances))
    habits = habits_of(rows.reviewers[i], d)
    return head.predict(shared.head, habits, window, h, work.per_head_row, work.chances)


@part
def _predict_again(
    rows: Rows, i: int, given: signals.Given, work: Scratch, second: SignalScratch
) -> float:
    """With signals, from the scores that `_predict` left. The second head starts as the first."""
    d, h = len(work.e), second.h
    shared = shared_of(rows.shared, d, len(work.per_head_row))
    signals.correct(given, work.h, shared.offsets.values, h)
    h[d], h[d + 1] = 1.0, abs(h[0])

    own = shared.head if head.is_new(shared.signal_head) else shared.signal_head
    window, habits = head.window_of(shared.head, len(work.chances)), habits_of(rows.reviewers[i], d)
    return head.predict(own, habits, window, h, second.per_head_row, second.chances)


@part
def _learn_signals(
    rows: Rows, given: signals.Given, star: float, work: Scratch, second: SignalScratch
) -> None:
    """One step from what `_predict_again` left in `second`."""
    shared = shared_of(rows.shared, len(work.e), len(work.per_head_row))
    window = head.window_of(shared.head, len(work.chances))
    for f in range(len(second.e)):
        second.e[f] = _error(window, star, second.h, f)
    signals.learn(given, work.h, shared.offsets.values, second.e)

    if head.is_new(shared.signal_head):
        head.copy_weights(shared.head, shared.signal_head)
    head.gather_chances(window, second.chances, second.per_head_row)
    head.subtract_star(window, star, second.per_head_row)
    head.learn_head(shared.signal_head, window, second.h, second.per_head_row, star)


@part
def _guard(rows: Rows, j: int, star: float, work: Scratch) -> bool:
    """Whether the star raises an alarm. Leaves each head row's P in `work.per_head_row`."""
    shared = shared_of(rows.shared, len(work.e), len(work.per_head_row))
    window, watch = head.window_of(shared.head, len(work.chances)), watch_of(rows.products[j])
    head.gather_chances(window, work.chances, work.per_head_row)
    row = head.nearest_row(window, star)

    chance = bombing.honest_chance(shared.usual[row], work.per_head_row[row])
    bombing.learn_usual(shared.usual, row, watch, rows.products[j, HISTORY], shared.history[0])
    return j != NOBODY and bombing.weigh(watch, row, chance)


@part
def _learn(rows: Rows, bag: Bag, i: int, j: int, star: float, work: Scratch) -> None:
    """One step from what `_predict` and `_guard` left in `work`."""
    x, z, e, d = bag.x, work.z, work.e, len(work.e)
    shared = shared_of(rows.shared, d, len(work.per_head_row))
    reviewer, product = party_of(rows.reviewers[i], d), party_of(rows.products[j], d)
    window = head.window_of(shared.head, len(work.chances))

    # S, the variance of the score h₀
    s = NOISE + shared.offsets.variance[0] + x * z[d]
    s += _variance(reviewer, product, z) if i != NOBODY else 0.0
    s += _variance(product, reviewer, z) if j != NOBODY else 0.0
    for f in range(d):
        e[f] = _error(window, star, work.h, f) / s

    for f in range(d):
        u, v = reviewer.factors[f], product.factors[f]
        work.term_step[f] = x * (e[f] + e[0] * u * v)
        if i != NOBODY:
            _learn_factor(reviewer, f, v * z[f], e[0], s)
        if j != NOBODY:
            _learn_factor(product, f, u * z[f], e[0], s)
    floor = clip(FLOOR_PER_STAR * shared.history[0], YOUNG_FLOOR, OLD_FLOOR)
    _learn_terms(rows.terms, bag.terms, work.term_step, 3 * x * x / s, floor)

    head.subtract_star(window, star, work.per_head_row)
    head.learn_head(shared.head, window, work.h, work.per_head_row, star)
    shared.history[0] += 1
    _learn_offsets(shared.offsets, e, s, SHARED_DRIFT)
    if i != NOBODY:
        reviewer.history[0] += 1
        _learn_offsets(reviewer.offsets, e, s, REVIEWER_DRIFT)
        head.learn_habits(habits_of(rows.reviewers[i], d), work.per_head_row)
    if j != NOBODY:
        product.history[0] += 1
        _learn_offsets(product.offsets, e, s, PRODUCT_DRIFT)


@part
def _error(window: head.Window, star: float, h: Floats, f: int) -> float:
    return clip(head.target(window, star, f) - h[f], -MAX_ERROR, MAX_ERROR)


@part
def _variance(party: Party, other: Party, z: Floats) -> float:
    """What a reviewer's or product's uncertainty adds to S."""
    total = party.offsets.variance[0] + 0.0
    for f in range(len(party.factors)):
        total += party.factor_variances[f] * (other.factors[f] * z[f]) ** 2
    return float(total)


@part
def _learn_factor(party: Party, f: int, gradient: float, e0: float, s: float) -> None:
    gain = party.factor_variances[f] * gradient
    party.factors[f] += gain * e0
    party.factor_variances[f] -= gain * gain / s


@part
def _learn_offsets(offsets: Offsets, e: Floats, s: float, drift: float) -> None:
    variance = offsets.variance[0]
    if variance == 0:  # They are switched off, as in an ablation, and must regain none.
        return
    for f in range(len(e)):
        offsets.values[f] += variance * e[f]
    offsets.variance[0] += drift - variance * variance / s


@part
def _learn_terms(
    table: Weights, terms: TermRows, step: Floats, shrink: float, floor: float
) -> None:
    d = len(step)
    for f in range(d):
        amount = np.float32(step[f])
        for k in terms:
            table[k, f] += table[k, d] * amount
    for k in terms:
        sigma = table[k, d]
        table[k, d] = max(sigma - sigma * min(shrink * sigma, 0.5), floor)
