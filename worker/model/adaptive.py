"""The default learner: Li et al.'s tensor model, where each row's variance sets its step.

    z = Σₖ xₖ pₖ        h = b + z + aᵢ + cⱼ        h₀ += Σ_f u_if · v_jf · z_f

The scores h learn the star's targets g as a Kalman filter with a diagonal covariance would, and
`head` turns them into probabilities, which the `cues` tilt. A review's `signals` correct the
scores, for a second head. Nothing is learned from a product that `bombing` suspects.
docs/model.md has the whole of it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worker.model import adaptive_rows, bombing, cues, head, lexicon, signals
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
    copy,
)

NOISE = 0.6
# The variance that offsets regain with each star, and the floor under a term's, keep the model
# following change however long it runs.
SHARED_DRIFT, REVIEWER_DRIFT, PRODUCT_DRIFT = 1e-6, 1e-4, 2e-6
# In a young model the rarer terms still have large variances, and follow a change for it. As they
# wear down the floor rises, so that a review's terms together keep about the same step.
YOUNG_FLOOR, OLD_FLOOR, FLOOR_PER_STAR = 0.02, 0.1, 2e-7
# No real review comes near this error. It bounds every step, whatever the input.
MAX_ERROR = 8.0
# The share of a side score's error that is the head's, and not the score's own.
HEAD_SHARE = 0.5


class Scratch(NamedTuple):
    targets: Floats  # g at each head row, which is only read
    z: Floats
    h: Floats  # the head's inputs [h, 1, |h₀|]
    phi: Floats  # the cues, less their means
    e: Floats
    excess: Floats  # what the head expects g to be, less g
    term_step: Floats
    per_head_row: Floats
    chances: Floats
    slopes: Weights


class SignalScratch(NamedTuple):
    """As in `Scratch`, for the corrected scores h′."""

    h: Floats
    e: Floats
    per_head_row: Floats
    chances: Floats


class AdaptiveLearner:
    reads_phrases = True

    def __init__(self, dimensions: int, stars: int) -> None:
        self._d, self._stars = dimensions, stars
        self._head_rows = min(stars, head.MAX_HEAD_ROWS)
        self._targets = head.targets_of(dimensions, self._head_rows)
        self.new_reviewer = adaptive_rows.new_reviewer(dimensions, self._head_rows)
        self.new_product = adaptive_rows.new_product(dimensions)
        self.new_signal = signals.new_signal(dimensions)
        self.new_shared = adaptive_rows.new_shared(dimensions, self._head_rows, stars)

    def new_terms(self) -> Weights:
        return lexicon.new_terms(self._d)

    def open_shared(self, stored: Weights) -> Weights:
        lacks_cues = len(stored) + cues.size_of(self._d) == len(self.new_shared)  # as in format 1
        return np.append(stored, self.new_shared[len(stored) :]) if lacks_cues else stored.copy()

    def term_parts(self, table: Weights, bag: Bag) -> Floats:
        return lexicon.parts(table, bag)

    def run(
        self, rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats
    ) -> NDArray[np.bool_]:
        d, head_rows, stars = self._d, self._head_rows, self._stars
        sizes = d, d + 2, cues.count_of(d), d, d, d, head_rows, stars
        slopes = np.zeros(len(self.new_shared), np.float32)
        work = Scratch._make([self._targets, *map(np.zeros, sizes), slopes])
        second = SignalScratch(*map(np.zeros, (d + 2, d, head_rows, stars)))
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
        text = lexicon.read(rows.terms, bag, work.z)

        prediction, star = predictions[review], steps.star[step]
        given = signals.given_to(review, rows.signals, reviews.signals)
        corrects, mean, chances = signals.any_learned(given), 0.0, work.chances
        # First by nobody, for the text's own rating. A loop, so that this is compiled only once.
        for known in range(0 if steps.predicts[step] else 1, 2):
            who, what = (i, j) if known else (NOBODY, NOBODY)
            mean = _predict(rows, text, who, what, work)
            if len(given.own):
                again = _predict_again(rows, who, given, work, second)
                mean, chances = (again, second.chances) if corrects else (mean, chances)
            if not known:
                prediction[TEXT_MEAN] = mean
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
                s = _learn(rows, text, i, j, star, work)
                coming = bag_of(reviews, steps.review[min(step + 1, len(alarms) - 1)]).terms
                lexicon.learn(rows.terms, bag, work.term_step, s, _floor(rows), coming)


@part
def _predict(rows: Rows, text: lexicon.TermSums, i: int, j: int, work: Scratch) -> float:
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

    cues.gather(shared.cues, z[0], text, _known(reviewer), _known(product), h, work.phi)
    habits = habits_of(rows.reviewers[i], d).logits
    cues.tilted(shared.cues.tilt, work.phi, work.targets, habits, work.per_head_row)
    window = head.window_of(shared.head, len(work.chances))
    return head.predict(shared.head, window, h, work.per_head_row, work.chances)


@part
def _known(party: Party) -> cues.Known:
    return cues.Known(party.offsets.values[0], party.history[0])


@part
def _predict_again(
    rows: Rows, i: int, given: signals.Given, work: Scratch, second: SignalScratch
) -> float:
    """With signals, from the scores that `_predict` left. The second head starts as the first."""
    d, h = len(work.e), second.h
    shared = shared_of(rows.shared, d, len(work.per_head_row))
    signals.correct(given, work.h, shared.offsets.values, h)
    h[d], h[d + 1] = 1.0, abs(h[0])

    is_new = head.is_new(shared.signal_head)
    own = shared.head if is_new else shared.signal_head
    tilt = shared.cues.tilt if is_new else shared.cues.signal_tilt
    habits = habits_of(rows.reviewers[i], d).logits
    cues.tilted(tilt, work.phi, work.targets, habits, second.per_head_row)
    window = head.window_of(shared.head, len(work.chances))
    return head.predict(own, window, h, second.per_head_row, second.chances)


@part
def _learn_signals(
    rows: Rows, given: signals.Given, star: float, work: Scratch, second: SignalScratch
) -> None:
    """One step from what `_predict_again` left in `second`."""
    shared = shared_of(rows.shared, len(work.e), len(work.per_head_row))
    window = head.window_of(shared.head, len(work.chances))
    for f in range(len(second.e)):
        second.e[f] = _error(window, star, work.targets[f], second.h[f])
    signals.learn(given, work.h, shared.offsets.values, second.e)

    tilt = shared.cues.signal_tilt
    if head.is_new(shared.signal_head):
        head.copy_weights(shared.head, shared.signal_head)
        copy(shared.cues.tilt.weights, tilt.weights)
        copy(shared.cues.tilt.sums, tilt.sums)
    head.gather_chances(window, second.chances, second.per_head_row)
    head.subtract_star(window, star, second.per_head_row)
    head.learn_head(shared.signal_head, window, second.h, second.per_head_row, star, work.slopes)
    cues.find_excess(work.targets, second.per_head_row, work.excess)
    cues.learn_tilt(tilt, work.phi, work.excess, work.slopes)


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
def _learn(rows: Rows, text: lexicon.TermSums, i: int, j: int, star: float, work: Scratch) -> float:
    """One step from what `_predict` and `_guard` left in `work`, for all but the terms.

    Their step is left in `work.term_step`, and S is returned.
    """
    z, e, d = work.z, work.e, len(work.e)
    shared = shared_of(rows.shared, d, len(work.per_head_row))
    reviewer, product = party_of(rows.reviewers[i], d), party_of(rows.products[j], d)
    window = head.window_of(shared.head, len(work.chances))

    # S, the variance of the score h₀
    s = NOISE + shared.offsets.variance[0] + text.variance
    s += _variance(reviewer, product, z) if i != NOBODY else 0.0
    s += _variance(product, reviewer, z) if j != NOBODY else 0.0
    head.subtract_star(window, star, work.per_head_row)
    cues.find_excess(work.targets, work.per_head_row, work.excess)
    for f in range(d):
        own, share = _error(window, star, work.targets[f], work.h[f]), HEAD_SHARE if f else 0.0
        e[f] = ((1 - share) * own - share * work.excess[f]) / s

    for f in range(d):
        u, v = reviewer.factors[f], product.factors[f]
        work.term_step[f] = e[f] + e[0] * u * v
        if i != NOBODY:
            _learn_factor(reviewer, f, v * z[f], e[0], s)
        if j != NOBODY:
            _learn_factor(product, f, u * z[f], e[0], s)

    head.learn_head(shared.head, window, work.h, work.per_head_row, star, work.slopes)
    if watch_of(rows.products[j]).evidence[0] < bombing.WARY_EVIDENCE:
        cues.learn_tilt(shared.cues.tilt, work.phi, work.excess, work.slopes)
        cues.learn_means(shared.cues, work.phi)
    shared.history[0] += 1
    _learn_offsets(shared.offsets, e, s, SHARED_DRIFT)
    if i != NOBODY:
        reviewer.history[0] += 1
        _learn_offsets(reviewer.offsets, e, s, REVIEWER_DRIFT)
        head.learn_habits(habits_of(rows.reviewers[i], d), work.per_head_row)
    if j != NOBODY:
        product.history[0] += 1
        _learn_offsets(product.offsets, e, s, PRODUCT_DRIFT)
    return float(s)


@part
def _floor(rows: Rows) -> float:
    return clip(FLOOR_PER_STAR * rows.shared[HISTORY], YOUNG_FLOOR, OLD_FLOOR)


@part
def _error(window: head.Window, star: float, targets: Floats, score: float) -> float:
    return clip(head.read_rows(window, star, targets) - score, -MAX_ERROR, MAX_ERROR)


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
