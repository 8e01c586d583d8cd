"""What both learners take and give.

Inside the model a star is its *place* on the scale: 0 for the lowest star, 1 for the next, and a
fraction for one between two.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import part
from worker.model.terms import TermRows, Terms

Weights = NDArray[np.float32]
Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The first row among a batch's reviewers and products stands in for a missing id. It never learns.
NOBODY = 0

# The first column of a reviewer's or product's row counts the stars that it has learned.
HISTORY = 0

# The columns of a prediction, in places. The probability of each star follows them. Two are not
# the learner's to fill: the mean of the stars learned by then, as a star, and their count.
MEAN, MEDIAN, TEXT_MEAN, REVIEWER_HISTORY, RUNNING_MEAN, VERSION, PROBABILITIES = range(7)


class Rows(NamedTuple):
    """The rows that a batch may touch, each as a line of a float32 matrix."""

    terms: Weights
    reviewers: Weights
    products: Weights
    shared: Weights  # the one global row
    signals: Weights = np.zeros((0, 0), np.float32)


class SignalValues(NamedTuple):
    """The signals of many reviews: those of review r are at `starts[r] : starts[r + 1]`."""

    row: Indexes  # into Rows.signals
    value: Floats
    starts: Indexes  # empty if no review has any


NO_SIGNALS = SignalValues(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))


class Reviews(NamedTuple):
    """A batch's reviews as columns."""

    terms: Terms
    reviewer: Indexes  # into Rows.reviewers
    product: Indexes  # into Rows.products
    signals: SignalValues = NO_SIGNALS


class Steps(NamedTuple):
    """What to do, in order. A step that does both predicts first."""

    review: Indexes
    predicts: Flags
    star: Floats  # the place to learn, or NaN

    def learns(self) -> Flags:
        return ~np.isnan(self.star)


class Learner(Protocol):
    reads_phrases: bool
    new_reviewer: Weights
    new_product: Weights
    new_shared: Weights
    new_signal: Weights

    def new_terms(self) -> Weights:
        """The term table of a model that has learned nothing."""

    def open_shared(self, stored: Weights) -> Weights:
        """A copy of a stored global row, with any columns that its format lacked."""

    def term_parts(self, table: Weights, bag: Bag) -> Floats:
        """Line k is xₖ pₖ, what a term adds to z. pₖ is the start of its row."""

    def run(
        self, rows: Rows, reviews: Reviews, steps: Steps, predictions: Floats
    ) -> NDArray[np.bool_]:
        """Take the steps, changing `rows` and writing review r's prediction to `predictions[r]`.

        Returns, for each step, whether it brought its product under suspicion of bombing.
        """


class Bag(NamedTuple):
    """One review's terms, zone after zone, and their value x."""

    terms: TermRows
    zone_ends: Indexes
    x: float


@part
def bag_of(reviews: Reviews, review: int) -> Bag:
    terms = reviews.terms.rows[reviews.terms.starts[review] : reviews.terms.starts[review + 1]]
    return Bag(terms, reviews.terms.zone_ends[review], term_value(len(terms)))


@part
def term_value(terms: int) -> float:
    return math.sqrt(1.2 / (terms + 20))


@part
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@part
def dot(first: Floats | Weights, second: Floats) -> float:
    """Over the length of the `second`."""
    total = 0.0
    for at in range(len(second)):
        total += first[at] * second[at]
    return total


@part
def copy(source: Weights, target: Weights) -> None:
    for at in range(len(target)):
        target[at] = source[at]
