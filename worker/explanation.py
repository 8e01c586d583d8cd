"""Splits a prediction into what its words, signals, product and reviewer add, in stars."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import asdict, replace

from producers.errors import BadMessage
from producers.events import Review
from worker.model.learner import Bag, Floats, term_value
from worker.model.terms import Terms, terms_by_word
from worker.model.text import clean, word_spans
from worker.model.titles import clean_title
from worker.predictions import Prediction
from worker.predictor import Predictor, as_read

MAX_CHARACTERS = 60_000  # twice what is read. Normalising can make 18 characters of one.
_ROUNDS, _STOP_TERMS = 16, 100  # of the walk in `_stars_per_unit`


class Piece(msgspec.Struct, frozen=True, gc=False):
    """A word, or what stands between two."""

    text: str
    stars: Annotated[float | None, Meta(description="What it adds. Null between words.")]


class Explanation(msgspec.Struct, frozen=True):
    """The first five add up to `predicted_rating`, and the pieces' stars to `words`."""

    baseline: Annotated[float, Meta(description="The rating of an empty review by nobody.")]
    words: float
    signals: float
    product: float
    reviewer: float
    title: Annotated[list[Piece], Meta(description="As the model reads it.")]
    text: Annotated[list[Piece], Meta(description="As the model reads it.")]


class Explained(Prediction, frozen=True, gc=False):
    explanation: Explanation


def explain(predictor: Predictor, review: Review) -> Explained:
    review = as_read(review)
    whole, by_nobody, bare, empty = predictor.predict(
        [review, replace(review, reviewer_id=None), replace(review, signals=None), Review("")]
    )
    title, text = clean_title(review.title or ""), clean(review.text or "")
    if len(title) + len(text) > MAX_CHARACTERS:
        raise BadMessage(
            f"once normalised, a review to explain has at most {MAX_CHARACTERS:,} characters"
        )
    in_title = word_spans(title)
    by_words = bare.text_rating - empty.text_rating
    stars = _stars_by_word(predictor, title, text, by_words).tolist()
    explanation = Explanation(
        baseline=empty.text_rating,
        words=by_words,
        signals=whole.text_rating - bare.text_rating,
        product=by_nobody.predicted_rating - whole.text_rating,
        reviewer=whole.predicted_rating - by_nobody.predicted_rating,
        title=_pieces(title, in_title, stars[: len(in_title)]),
        text=_pieces(text, word_spans(text), stars[len(in_title) :]),
    )
    return Explained(**asdict(whole), explanation=explanation)


def _stars_by_word(predictor: Predictor, title: str, text: str, total: float) -> Floats:
    """A term counts once, so its uses share it. The two words of a pair get half each."""
    terms, *uses = terms_by_word(title, text, phrases=predictor.learner.reads_phrases)
    bag = Bag(terms.rows, terms.zone_ends[0], term_value(len(terms.rows)))
    by_term = _stars_by_term(predictor, bag, total)[np.argsort(bag.terms)]
    _, term_of_use, counts = np.unique(
        np.concatenate(uses), return_inverse=True, return_counts=True
    )
    by_word, by_stem, by_title_word, by_pair = np.split(
        (by_term / counts)[term_of_use], np.cumsum([len(some) for some in uses[:-1]])
    )
    stars: Floats = by_word + by_stem
    stars[: len(by_title_word)] += by_title_word
    stars[: len(by_pair)] += by_pair / 2
    stars[1 : len(by_pair) + 1] += by_pair / 2
    return stars


def _stars_by_term(predictor: Predictor, bag: Bag, total: float) -> Floats:
    """What each adds through z. What they add as cues to the head is shared by their sizes."""
    parts = predictor.learner.term_parts(predictor.table, bag)
    if not (sizes := np.abs(parts).sum(axis=1)).any():
        return np.zeros(len(parts))
    typical = sizes @ predictor.table[bag.terms] / sizes.sum()
    through_z = parts.dot(_stars_per_unit(predictor, parts.sum(axis=0), typical))
    stars: Floats = through_z + (total - through_z.sum()) * sizes / sizes.sum()
    return stars


def _stars_per_unit(predictor: Predictor, z: Floats, typical: Floats) -> Floats:
    """The mean slope of `text_rating` in each entry of z, on the way from no words to z.

    These are integrated gradients (Sundararajan, Taly and Yan, 2017). The walk moves one entry at
    a time. Each stop is put to the model as a review of equal terms, whose rows are `typical` but
    for their factors.
    """
    strides = np.tile(np.diag(z / _ROUNDS), (_ROUNDS, 1))
    stops = np.vstack([np.zeros_like(z), strides.cumsum(axis=0)])
    table = np.tile(typical.astype(np.float32), (len(stops), 1))
    table[:, : len(z)] = stops / (_STOP_TERMS * term_value(_STOP_TERMS))
    rows = np.arange(len(stops), dtype=np.uint32).repeat(_STOP_TERMS)
    terms = Terms.in_body(rows, _STOP_TERMS * np.arange(len(stops) + 1))
    walker = Predictor(predictor.header, table, lambda kind, ids: ())
    ratings = [stop.text_rating for stop in walker.predict([Review("")] * len(stops), terms)]
    gained = np.diff(ratings).reshape(_ROUNDS, -1).sum(axis=0)
    slopes: Floats = np.divide(gained, z, out=np.zeros_like(z), where=z != 0)
    return slopes


def _pieces(text: str, spans: Sequence[tuple[int, int]], stars: Sequence[float]) -> list[Piece]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [
        Piece(text[start:end], stars[number // 2] if number % 2 else None)
        for number, (start, end) in enumerate(pairwise(edges))
        if start < end
    ]
