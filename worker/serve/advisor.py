"""Answers questions from a store's latest model, to many threads."""

import threading
from collections.abc import Sequence

import msgspec

from model_store.contract import Store
from producers.errors import TooMuch
from producers.events import Review
from worker.encoder.signals import BATCH_REVIEWS, encoder_of, load_ahead
from worker.explanation import explain
from worker.predictions import Prediction
from worker.predictor import Predictor
from worker.settings import Choices

_SAMPLED, _OFFERED = 400, 30


class Known(msgspec.Struct):
    reviewer_id: str | None
    history: int


class Examples(msgspec.Struct):
    reviewers: list[Known]
    products: list[str]


class Advisor:
    def __init__(self, store: Store, encoder: str | None = None) -> None:
        """`encoder` is where this machine has the model's, if that is elsewhere."""
        self._store, self._choices = store, Choices(encoder=encoder)
        self.lock = threading.Lock()  # for the term table, which changes in place

    def predict(self, reviews: Sequence[Review], explains: bool = False) -> Sequence[Prediction]:
        with self.lock:
            predictor, reviews = self.ready_for(reviews)
            if explains:
                return [explain(predictor, review) for review in reviews]
            return predictor.predict(reviews)

    def ready_for(self, reviews: Sequence[Review]) -> tuple[Predictor, Sequence[Review]]:
        """The latest model, and the reviews with its encoder's signals."""
        predictor = Predictor.latest(self._store, reviews)
        name = self._choices.settle(predictor.settings).encoder
        if not name or not (lacking := encoder_of(name).lacking(reviews)):
            return predictor, reviews
        if len(lacking) > BATCH_REVIEWS:
            raise TooMuch(f"one request takes {BATCH_REVIEWS} reviews that need the encoder")
        reviews = encoder_of(name).encode(reviews)
        return Predictor.latest(self._store, reviews), reviews  # with those signals' rows

    def warm_up(self) -> None:
        """Load the model and its encoder, and compile."""
        self.predict([Review("")], explains=True)
        with self.lock:
            load_ahead(self._choices.settle(Predictor.latest(self._store, []).settings).encoder)

    def examples(self) -> Examples:
        """Ids to try, from a sample: its reviewers are those with the longest histories."""
        sample = [Review("", each) for each in self._store.some_ids("reviewers", _SAMPLED)]
        known = [Known(each.reviewer_id, each.reviewer_history) for each in self.predict(sample)]
        busiest = sorted(known, key=lambda each: -each.history)[:_OFFERED]
        return Examples(busiest, sorted(self._store.some_ids("products", _OFFERED)))
