"""Predict and learn inside your own process."""

import threading

from model_store.memory import MemoryStore
from producers.errors import BadMessage
from producers.events import Decoder, Id, Review, Signals
from producers.scale import Scale
from worker.engine import Engine
from worker.predictions import Prediction
from worker.settings import Settings
from worker.summary import Summary

__all__ = ["Model", "Prediction", "Summary"]


class Model:
    """The worker's model and engine, in memory. Threads may share one.

    >>> model = Model(scale="1:5")
    >>> for _ in range(20):
    ...     model.learn("Superb, I love it", 5)
    ...     model.learn("Broke in a day", 1)
    >>> model.predict("I love it, superb").predicted_star
    5.0
    """

    def __init__(self, scale: str = "1:5", *, learner: str = "adaptive", dimensions: int = 3):
        settings = Settings(Scale.parse(scale), learner, dimensions)
        self._engine = Engine.create(MemoryStore(), settings)
        self._decoder = Decoder(Review, settings.scale)
        self._lock = threading.Lock()

    def predict(
        self,
        text: str | None,
        *,
        title: str | None = None,
        reviewer_id: Id | None = None,
        product_id: Id | None = None,
        signals: Signals | None = None,
    ) -> Prediction:
        """Predict a review's rating. This changes nothing."""
        review = self._decoder.check(
            Review(0, reviewer_id, product_id, title, text, signals=signals)
        )
        review.review_id = ""
        with self._lock:
            return self._engine.predict([review])[0]

    def learn(
        self,
        text: str | None,
        rating: float,
        *,
        title: str | None = None,
        reviewer_id: Id | None = None,
        product_id: Id | None = None,
        signals: Signals | None = None,
    ) -> None:
        """Score what the model would have predicted, and then take one step."""
        review = Review(0, reviewer_id, product_id, title, text, rating=rating, signals=signals)
        review = self._decoder.check(review)
        if review.rating is None:
            raise BadMessage("there is no rating to learn")
        engine = self._engine
        with self._lock:
            review.review_id = engine.tally.reviews
            engine.commit(engine.process(engine.prepare([review], [0.0])).commit)

    def summary(self) -> Summary:
        """The counts, and the lifetime and rolling error, of what `learn` has seen."""
        with self._lock:
            return self._engine.summary()
