"""A dump's rated reviews in memory, as the arrays that every method reads."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from model_store.contract import fingerprint
from producers.errors import InputError
from producers.events import Review
from producers.scale import Scale
from worker.join import Join
from worker.model.learner import Floats, Indexes, term_value
from worker.model.terms import TERM_ROWS, Terms
from worker.predictor import as_read, terms_of
from worker.row_set import numbered
from worker.tally import Tally

MIN_REVIEWS, MAX_REVIEWS, MAX_CHARACTERS = 20, 2_000_000, 2_000_000_000
_CHUNK = 2000

T = TypeVar("T")


class Corpus(NamedTuple):
    """All that is known of each review, but for its star."""

    scale: Scale
    words: Terms
    words_and_pairs: Terms
    bags: csr_array  # the words again, with the learners' value x, in a row for each review
    reviewer: Indexes
    product: Indexes
    positive_share: Floats | None  # of its subjective sentences

    @classmethod
    def of(cls, reviews: Sequence[Review], scale: Scale, positive_share: Floats | None) -> "Corpus":
        words, words_and_pairs = (
            Terms.joined([terms_of(some, pairs=pairs) for some in chunks_of(reviews)])
            for pairs in (False, True)
        )
        bags, sizes = presence(words)[:, vocabulary(words)], np.diff(words.starts)
        bags.data = np.repeat(list(map(term_value, sizes.tolist())), sizes)
        _, reviewer = numbered(review.reviewer_id for review in reviews)
        _, product = numbered(review.product_id for review in reviews)
        return cls(scale, words, words_and_pairs, bags, reviewer, product, positive_share)


def rated_reviews(rows: Iterable[Review], seed: int) -> tuple[list[Review], Floats]:
    """The reviews that have a star, shuffled, and those stars.

    Rows with one id are joined as in a replay, so that no review is in two folds.
    """
    reviews = _within_limits(rows)
    join = Join({}, set(), Tally())
    arrivals = [(review, fingerprint(str(review.review_id)), 0.0) for review in reviews]
    join.run(arrivals, reviews, math.inf)
    stars = np.array(join.stars, np.float64)
    rated = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(stars)))
    if len(rated) < MIN_REVIEWS:
        raise InputError(
            f"cross-validation needs at least {MIN_REVIEWS} rated reviews, and found {len(rated)}"
        )
    return [reviews[join.reviews[step]] for step in rated.tolist()], stars[rated]


def presence(terms: Terms) -> csr_array:
    """A row for each text, which is true in its terms' columns."""
    # liblinear takes no wider indexes than these.
    indexes = terms.rows.view(np.int32), terms.starts.astype(np.int32)
    return csr_array((np.ones(len(terms.rows), bool), *indexes), (len(terms.starts) - 1, TERM_ROWS))


def vocabulary(terms: Terms) -> Indexes:
    """The columns in use. There is always one, as scikit-learn fits nothing to none."""
    used = np.zeros(TERM_ROWS, bool)
    used[terms.rows if len(terms.rows) else 0] = True
    return np.flatnonzero(used)


def chunks_of(items: Sequence[T]) -> Iterable[Sequence[T]]:
    """Hashing reserves 20 times its text's size, so it is given a little at a time."""
    return (items[first : first + _CHUNK] for first in range(0, len(items), _CHUNK))


def _within_limits(rows: Iterable[Review]) -> list[Review]:
    reviews: list[Review] = []
    characters = 0
    for review in map(as_read, rows):
        characters += len(review.title or "") + len(review.text or "")
        if len(reviews) == MAX_REVIEWS or characters > MAX_CHARACTERS:
            raise InputError(
                f"evaluate holds its reviews in memory, and takes at most {MAX_REVIEWS:,} of them "
                f"and {MAX_CHARACTERS:,} characters; give a --count of up to {len(reviews)}"
            )
        reviews.append(review)
    return reviews
