"""Answers questions from a store's latest model, to many threads."""

import threading
from collections.abc import Sequence

import msgspec

from model_store.contract import Store
from producers.events import Review
from worker.explanation import explain
from worker.predictions import Prediction
from worker.predictor import Predictor

_SAMPLED, _OFFERED = 400, 30


class Known(msgspec.Struct):
    reviewer_id: str | None
    history: int


class Examples(msgspec.Struct):
    reviewers: list[Known]
    products: list[str]


class Advisor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.lock = threading.Lock()  # for the term table, which changes in place

    def predict(self, reviews: Sequence[Review], explains: bool = False) -> Sequence[Prediction]:
        with self.lock:
            predictor = Predictor.latest(self._store, reviews)
            if explains:
                return [explain(predictor, review) for review in reviews]
            return predictor.predict(reviews)

    def examples(self) -> Examples:
        """Ids to try, from a sample: its reviewers are those with the longest histories."""
        sample = [Review("", each) for each in self._store.some_ids("reviewers", _SAMPLED)]
        known = [Known(each.reviewer_id, each.reviewer_history) for each in self.predict(sample)]
        busiest = sorted(known, key=lambda each: -each.history)[:_OFFERED]
        return Examples(busiest, sorted(self._store.some_ids("products", _OFFERED)))
