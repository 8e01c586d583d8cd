"""A dump's rated reviews in memory, as the arrays that every method reads."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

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
_REPOST_CHARACTERS = 40  # A reviewer may write "Great!" many times, of different things.
_CHUNK = 2000


class Corpus(NamedTuple):
    """All that is known of each review, but for its star."""

    scale: Scale
    words: Terms
    words_and_pairs: Terms
    bags: csr_array  # the words again, with the learners' value x, in a row for each review
    reviewer: Indexes
    product: Indexes
    positive_share: Floats  # of its subjective sentences

    @classmethod
    def of(cls, reviews: Sequence[Review], scale: Scale, shares: Floats) -> Corpus:
        words, words_and_pairs = (
            Terms.joined([terms_of(some, phrases=pairs) for some in chunks_of(reviews)])
            for pairs in (False, True)
        )
        bags, sizes = presence(words)[:, vocabulary(words)], np.diff(words.starts)
        bags.data = np.repeat(list(map(term_value, sizes.tolist())), sizes)
        _, reviewer = numbered(review.reviewer_id for review in reviews)
        _, product = numbered(review.product_id for review in reviews)
        shares = np.nan_to_num(shares, nan=0.5)  # With no such sentence it leans neither way.
        return cls(scale, words, words_and_pairs, bags, reviewer, product, shares)


class Rated(NamedTuple):
    reviews: list[Review]  # shuffled
    stars: Floats
    unrated: int
    reposts: int


def rated_reviews(rows: Iterable[Review], seed: int) -> Rated:
    """No review may be in two folds: rows with one id are joined as in a replay, and of the
    same words by the same reviewer only the first are kept.
    """
    reviews, tally = _within_limits(rows), Tally()
    join = Join({}, set(), tally)
    arrivals = [(review, fingerprint(str(review.review_id)), 0.0) for review in reviews]
    join.run(arrivals, reviews, math.inf)

    firsts: dict[object, tuple[Review, float]] = {}
    for number, star in zip(join.reviews, join.stars, strict=True):
        review = reviews[number]
        telling = len(review.text or "") >= _REPOST_CHARACTERS
        if star is not None:
            firsts.setdefault(
                (review.reviewer_id, review.text) if telling else number, (review, star)
            )
    if len(kept := list(firsts.values())) < MIN_REVIEWS:
        raise InputError(
            f"cross-validation needs at least {MIN_REVIEWS} rated reviews that are no reposts, "
            f"and found {len(kept)}"
        )
    order = np.random.default_rng(seed).permutation(len(kept))
    stars = np.array([star for _, star in kept], np.float64)[order]
    reposts = len(join.newly_learned) - len(kept)
    return Rated([kept[n][0] for n in order.tolist()], stars, tally.waiting_reviews, reposts)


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


def chunks_of[T](items: Sequence[T]) -> Iterable[Sequence[T]]:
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
