"""The one engine behind the live worker, replays, the demo and the Python API.

A batch of events goes in; predictions and a commit come out. Its events take effect one
at a time, in order, so no result depends on where batches end.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from model_store.contract import OUTCOMES_KEPT, Commit, Header, Store, fingerprint
from producers.events import Event, Review
from worker.join import Join
from worker.model.adaptive import AdaptiveLearner
from worker.model.content_only import ContentOnly
from worker.model.learner import PROBABILITIES, Floats, Learner, Reviews, Rows, Steps
from worker.model.paper import PaperLearner
from worker.model.terms import Terms, find_terms
from worker.predictions import Prediction, Translator
from worker.row_set import RowSet, as_bytes
from worker.settings import Settings
from worker.summary import Summary
from worker.tally import Outcomes, Tally
from worker.waiting import Restored

EXPIRED_PER_COMMIT = 2000
# No more is read or stored, which bounds what a batch of small stars brings back from the store.
MAX_TITLE_CHARACTERS, MAX_TEXT_CHARACTERS = 1000, 30_000

_NO_REVIEW = Review("")


class Batch(NamedTuple):
    """Events, with all that can be worked out without the model."""

    events: Sequence[Event]
    times_s: Sequence[float]
    keys: list[bytes]
    reviews: list[Review]  # one for each event: a star's is blank
    terms: Terms


class Result(NamedTuple):
    predictions: Callable[[], list[Prediction]]  # made on demand, as most replays need none
    commit: Commit
    reviews: list[Review]  # one for each event, and then the waiting ones that they met
    steps: Steps  # which index those
    outcomes: Outcomes  # one for each step that learned
    numbers: Floats  # each review's prediction, as the model gave it


class Engine:
    """Each `process` must be followed by its `commit`. If either fails, make a new engine."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.header, self._terms = store.load()
        self.settings = Settings.decode(self.header.settings)
        self.tally = Tally.decode(self.header.tally)
        self._shared = np.frombuffer(self.header.shared_row, np.float32).copy()
        self._learner = _learner(self.settings)
        self._translator = Translator(self.settings.scale)

    @classmethod
    def create(cls, store: Store, settings: Settings) -> "Engine":
        """Start a model that has learned nothing."""
        learner = _learner(settings)
        header = Header(settings.encode(), learner.new_shared.tobytes(), Tally().encode(), b"")
        store.create(header, learner.new_terms())
        return cls(store)

    def prepare(self, events: Sequence[Event], times_s: Sequence[float]) -> Batch:
        """This touches no state, so it may run on another thread, ahead of `process`."""
        keys = [fingerprint(str(event.review_id)) for event in events]
        reviews = list(map(_as_read, events))
        return Batch(events, times_s, keys, reviews, self._find_terms(reviews))

    def process(self, batch: Batch, horizon_s: float = math.inf) -> Result:
        """Join, predict and learn. A half older than `horizon_s` no longer meets its other half."""
        restored = Restored(self.store.waiting(batch.keys), first=len(batch.reviews))
        reviews, terms = batch.reviews + restored.reviews, batch.terms
        if restored.reviews:
            terms = terms.followed_by(self._find_terms(restored.reviews))
        numbers = self._blank_predictions(len(reviews))
        numbers[len(batch.reviews) :] = restored.predictions.reshape(-1, numbers.shape[1])

        join = Join(dict(restored.halves), self.store.learned(batch.keys), self.tally)
        join.run(zip(batch.events, batch.keys, batch.times_s, strict=True), reviews, horizon_s)
        stars = np.array(join.stars, np.float64)
        places = self.settings.scale.places(stars)
        steps = Steps(np.array(join.reviews, np.int64), np.array(join.predicts, bool), places)
        reviewers, products = self._take_steps(reviews, terms, steps, numbers)

        learns = steps.learns()
        learned, predicted = steps.review[learns], steps.review[steps.predicts]
        versions = (self.tally.rated + learns.cumsum() - learns)[steps.predicts]
        outcomes = self._translator.outcomes(numbers[learned], stars[learns])
        self.tally.score(outcomes)

        def predictions() -> list[Prediction]:
            subjects = [reviews[review] for review in predicted.tolist()]
            return self._translator.predictions(subjects, numbers[predicted], versions)

        started, stopped = restored.changes(join.waiting, reviews, numbers)
        commit = Commit(
            header=self._next_header(),
            changed_terms=partial(terms.rows_of, learned),
            rows={"reviewers": reviewers.rows_of(learned), "products": products.rows_of(learned)},
            started_waiting=started,
            stopped_waiting=stopped,
            learned=join.newly_learned,
            outcomes=as_bytes(outcomes[-OUTCOMES_KEPT:]),
        )
        return Result(predictions, commit, reviews, steps, outcomes, numbers)

    def commit(self, commit: Commit) -> str:
        version = self.store.commit(commit)
        self.header = commit.header
        return version

    def expire(self, before_s: float) -> int:
        """Drop and commit some halves that have waited since before a time. Returns how many."""
        if not (overdue := self.store.overdue(before_s, EXPIRED_PER_COMMIT)):
            return 0
        join = Join(Restored(self.store.waiting(overdue), first=0).halves, set(), self.tally)
        for key in list(join.waiting):
            join.expire(key)
        self.commit(Commit(self._next_header(), stopped_waiting=overdue))
        return len(overdue)

    def predict(self, reviews: Sequence[Review]) -> list[Prediction]:
        """What the model says now. Nothing is learned or remembered."""
        reviews, count = list(map(_as_read, reviews)), len(reviews)
        numbers = self._blank_predictions(count)
        steps = Steps(np.arange(count), np.ones(count, bool), np.full(count, np.nan))
        self._take_steps(reviews, self._find_terms(reviews), steps, numbers)
        return self._translator.predictions(reviews, numbers, np.full(count, self.tally.rated))

    def summary(self) -> Summary:
        """As of the last commit."""
        return Summary.of(self.header, self.store)

    def _take_steps(
        self, reviews: Sequence[Review], terms: Terms, steps: Steps, numbers: Floats
    ) -> tuple[RowSet, RowSet]:
        store, learner = self.store, self._learner
        reviewers = RowSet(
            store, "reviewers", [r.reviewer_id for r in reviews], learner.new_reviewer
        )
        products = RowSet(store, "products", [r.product_id for r in reviews], learner.new_product)
        rows = Rows(self._terms, reviewers.matrix, products.matrix, self._shared)
        learner.run(rows, Reviews(terms, reviewers.index, products.index), steps, numbers)
        return reviewers, products

    def _find_terms(self, reviews: Sequence[Review]) -> Terms:
        titles = [review.title or "" for review in reviews]
        texts = [review.text or "" for review in reviews]
        return find_terms(titles, texts, pairs=self._learner.word_pairs)

    def _blank_predictions(self, count: int) -> Floats:
        return np.zeros((count, PROBABILITIES + self.settings.scale.size))

    def _next_header(self) -> Header:
        return self.header._replace(shared_row=self._shared.tobytes(), tally=self.tally.encode())


def _as_read(event: Event) -> Review:
    if not isinstance(event, Review):
        return _NO_REVIEW
    title, text = event.title or "", event.text or ""
    if len(title) > MAX_TITLE_CHARACTERS or len(text) > MAX_TEXT_CHARACTERS:
        return replace(event, title=title[:MAX_TITLE_CHARACTERS], text=text[:MAX_TEXT_CHARACTERS])
    return event


def _learner(settings: Settings) -> Learner:
    learner: Learner = (
        PaperLearner(settings.dimensions)
        if settings.learner == "paper"
        else AdaptiveLearner(settings.dimensions, settings.scale.size)
    )
    return ContentOnly(learner) if settings.content_only else learner
