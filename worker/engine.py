"""The one engine behind the live worker, replays, the demo and the Python API.

A batch of events goes in; predictions and a commit come out. Its events take effect one
at a time, in order, so no result depends on where batches end.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from model_store.contract import KEPT, Commit, Header, Store, fingerprint
from producers.events import Arrival, Review
from worker.encoder.signals import encoder_of
from worker.join import Join
from worker.model.learner import RUNNING_MEAN, VERSION, Flags, Floats, Steps
from worker.model.terms import Terms
from worker.predictions import Prediction
from worker.predictor import Predictor, as_read, learner_for
from worker.row_set import as_bytes
from worker.settings import Settings
from worker.summary import Summary
from worker.tally import Outcomes, Tally
from worker.waiting import Restored

EXPIRED_PER_COMMIT = 2000

_NO_REVIEW = Review("")


class Batch(NamedTuple):
    """Events, with all that can be worked out without the model."""

    events: Sequence[Arrival]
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
    bombed: Flags  # for each outcome, whether its product has just come under suspicion


class Engine(Predictor):
    """Each `process` must be followed by its `commit`. If either fails, make a new engine."""

    def __init__(self, store: Store) -> None:
        super().__init__(*store.load(), store.rows)
        self.store = store

    @classmethod
    def create(cls, store: Store, settings: Settings) -> Engine:
        """Start a model that has learned nothing."""
        learner = learner_for(settings)
        header = Header(settings.encode(), learner.new_shared.tobytes(), Tally().encode())
        store.create(header, learner.new_terms())
        return cls(store)

    @classmethod
    def resume(cls, store: Store, settings: Settings) -> Engine:
        """Go on with a store's model. Only the encoder may differ from its own settings."""
        if (engine := cls(store)).settings == settings:
            return engine
        engine.commit(Commit(engine.header._replace(settings=settings.encode())))
        return cls(store)

    def prepare(self, events: Sequence[Arrival], times_s: Sequence[float]) -> Batch:
        """This touches no state, so it may run on another thread, ahead of `process`."""
        keys = [fingerprint(str(event.review_id)) for event in events]
        reviews = [as_read(event) if isinstance(event, Review) else _NO_REVIEW for event in events]
        return Batch(events, times_s, keys, reviews, self._find_terms(reviews))

    def process(self, batch: Batch, horizon_s: float = math.inf) -> Result:
        """Join, predict and learn. A half older than `horizon_s` no longer meets its other half."""
        restored = Restored(self.store.waiting(batch.keys), first=len(batch.reviews))
        reviews, terms = batch.reviews + restored.reviews, batch.terms
        if restored.reviews:
            terms = Terms.joined([terms, self._find_terms(restored.reviews)])
        numbers = self._blank_predictions(len(reviews))
        numbers[len(batch.reviews) :] = restored.predictions.reshape(-1, numbers.shape[1])

        join = Join(dict(restored.halves), self.store.learned(batch.keys), self.tally)
        join.run(zip(batch.events, batch.keys, batch.times_s, strict=True), reviews, horizon_s)
        stars = np.array(join.stars, np.float64)
        places = self.settings.scale.places(stars)
        steps = Steps(np.array(join.reviews, np.int64), np.array(join.predicts, bool), places)
        learns = steps.learns()
        learned, predicted = steps.review[learns], steps.review[steps.predicts]
        if self.settings.encoder:
            # Only now is it known which are new. A waiting review keeps the signals that it got.
            encoded = encoder_of(self.settings.encoder).encode([reviews[n] for n in predicted])
            for number, review in zip(predicted, encoded, strict=True):
                reviews[number] = review
        rows, bombed = self._take_steps(reviews, terms, steps, numbers)

        self._note_what_was_known(steps, stars, numbers)
        outcomes = self._translator.outcomes(numbers[learned], stars[learns])
        self.tally.score(outcomes)

        def predictions() -> list[Prediction]:
            subjects = [reviews[review] for review in predicted.tolist()]
            return self._translator.predictions(subjects, numbers[predicted])

        started, stopped = restored.changes(join.waiting, reviews, numbers)
        commit = Commit(
            header=self._next_header(),
            changed_terms=partial(terms.rows_of, learned),
            rows=rows.stored(learned),
            started_waiting=started,
            stopped_waiting=stopped,
            learned=join.newly_learned,
            journals={"outcomes": as_bytes(outcomes[-KEPT["outcomes"] :])},
        )
        return Result(predictions, commit, reviews, steps, outcomes, numbers, bombed[learns])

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

    def summary(self) -> Summary:
        """As of the last commit."""
        header, (outcomes,) = self.store.journals("outcomes")
        return Summary.of(header, outcomes)

    def _note_what_was_known(self, steps: Steps, stars: Floats, numbers: Floats) -> None:
        """Beside each prediction, the count and mean of the stars before it. The mean of none is
        the scale's middle.
        """
        learns, scale = steps.learns(), self.settings.scale
        earlier = (learns.cumsum() - learns)[steps.predicts]
        counts = self.tally.rated + earlier
        sums = np.concatenate([(self.tally.sum_of_stars,), stars[learns]]).cumsum()[earlier]
        means = np.where(counts, sums / np.maximum(counts, 1), (scale.low + scale.high) / 2)
        predicted = steps.review[steps.predicts]
        numbers[predicted, VERSION], numbers[predicted, RUNNING_MEAN] = counts, means

    def _next_header(self) -> Header:
        return self.header._replace(shared_row=self._shared.tobytes(), tally=self.tally.encode())
