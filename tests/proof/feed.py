"""Publishes reviews for as long as a chaos run lasts, as untidily as a real site might."""

import random
import threading
from collections import deque
from contextlib import AbstractContextManager
from itertools import count

from msgspec.structs import replace

from producers.dump.reader import Dump, Reading
from producers.events import Star, encode

REVIEWS_PER_S = 150


def reviews_of(dump):
    """A dump's rated reviews, and its scale."""
    with Dump([str(dump)], Reading()) as opened:
        reviews = [row.review() for rows in opened.chunks() for row in rows]
        return [review for review in reviews if review.rating is not None], opened.scale


class Feed(AbstractContextManager):
    def __init__(self, producer, topics, reviews, seed):
        self._producer, self._topics = producer, topics
        self._messages = _untidy(reviews, random.Random(seed))
        self._stop, self._thread = threading.Event(), threading.Thread(target=self._publish)
        self._thread.start()

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._producer.flush(60)

    def _publish(self):
        while not self._stop.wait(5 / REVIEWS_PER_S):
            for _ in range(5):
                for event in next(self._messages):
                    topic = self._topics[isinstance(event, Star)]
                    self._producer.send(topic, encode(event), str(event.review_id).encode())


def _untidy(reviews, rng):
    """The events to send with each review. At its end the stream starts again, with new ids."""
    later = deque([] for _ in range(500))
    for lap in count():
        for whole in reviews:
            signals = {"length": len(whole.text or "")} if rng.random() < 0.5 else None
            whole = replace(whole, review_id=f"{lap}-{whole.review_id}", signals=signals)
            review, star = replace(whole, rating=None), Star(whole.review_id, whole.rating)
            edit = replace(review, text=f"Edited: {review.text}")
            bad = replace(star, rating=-1e9)
            ways = [
                (60, [review, star]),
                (10, [star, review]),
                (10, [whole]),
                (10, [review, review, star, star, whole]),
                (5, [review, edit, star]),
                (3, [review, bad, star]),
                (2, [review]),
            ]
            ((_, events),) = rng.choices(ways, [share for share, _ in ways])
            waits = sorted(rng.randrange(len(later)) for _ in events[1:])
            for wait, event in zip([0, *waits], events, strict=True):
                later[wait].append(event)
            later.append([])
            yield later.popleft()
