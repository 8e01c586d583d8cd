"""Sends reviews and stars to their topics."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Self

from producers.cluster import Cluster
from producers.events import Decoder, Event, Id, Review, Signals, Star, Timestamp, encode
from producers.scale import Scale
from producers.topics import Topics

# kafka-python's buffer has no limit of its own.
MAX_UNCONFIRMED_BYTES = 4 << 20


class Publisher:
    """Publishes from a site's backend. Threads may share one.

    Each call returns once Kafka has confirmed it, or raises `InputError`. Sending something again
    is always safe: the worker learns each review once.

    Other keywords are kafka-python's settings, over any `STARCAST_KAFKA_<SETTING>` variables.
    """

    def __init__(
        self,
        kafka: str = "localhost:9092",
        *,
        name: str = "starcast",
        scale: str | None = None,
        reviews_topic: str | None = None,
        ratings_topic: str | None = None,
        **kafka_settings: Any,
    ) -> None:
        self._topics = Topics.of(name, reviews=reviews_topic, ratings=ratings_topic)
        stars = Scale.parse(scale) if scale else None
        self._reviews, self._stars = Decoder(Review, stars), Decoder(Star, stars)
        self._cluster = Cluster(kafka, kafka_settings)
        with self._cluster.admin() as admin:
            self._cluster.create_missing(admin, self._topics.inputs)
        self._producer = self._cluster.producer()

    def review(
        self,
        review_id: Id,
        text: str | None = None,
        *,
        title: str | None = None,
        reviewer_id: Id | None = None,
        product_id: Id | None = None,
        timestamp: Timestamp | None = None,
        rating: float | None = None,
        signals: Signals | None = None,
    ) -> None:
        """Publish a review, with its `rating` if the star is known already."""
        ids = review_id, reviewer_id, product_id
        self.send([Review(*ids, title, text, timestamp, rating, signals)])

    def star(self, review_id: Id, rating: float, *, timestamp: Timestamp | None = None) -> None:
        """Publish a review's true rating."""
        self.send([Star(review_id, rating, timestamp)])

    def send(self, events: Iterable[Event]) -> None:
        """Publish many events in order, waiting for Kafka only at the end."""
        unconfirmed: deque[tuple[Any, int]] = deque()
        unconfirmed_bytes = 0
        with self._cluster.explaining():
            for event in events:
                topic, value = self._checked(event)
                sent = self._producer.send(topic, value, key=str(event.review_id).encode())
                unconfirmed.append((sent, len(value)))
                unconfirmed_bytes += len(value)
                while unconfirmed and (
                    unconfirmed[0][0].is_done or unconfirmed_bytes > MAX_UNCONFIRMED_BYTES
                ):
                    sent, size = unconfirmed.popleft()
                    sent.get()
                    unconfirmed_bytes -= size
            for sent, _ in unconfirmed:
                sent.get()

    def close(self) -> None:
        self._producer.close_within(5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, event: Event) -> tuple[str, bytes]:
        value = encode(event)
        if isinstance(event, Star):
            self._stars.decode(value)
            return self._topics.ratings, value
        self._reviews.decode(value)
        return self._topics.reviews, value
