"""Waiting reviews and stars, between their stored form and the join's."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from model_store.contract import Waiting
from producers.events import Review, id_text, numbers_of
from worker.join import Half
from worker.model.learner import Floats


class _Stored(msgspec.Struct, array_like=True, gc=False):
    star: float | None = None
    review: tuple[str, str, str, str | None, str | None] | None = None  # as `Review` begins
    prediction: bytes = b""  # as it was published, to be scored when the star comes
    signals: dict[str, float | bool | None] = {}


_DECODER = msgspec.msgpack.Decoder(_Stored)
_FLOAT = np.dtype("<f8")


class Restored:
    """Stored halves. Their reviews are numbered from `first`, after the batch's own."""

    def __init__(self, stored: Mapping[bytes, Waiting], first: int) -> None:
        self.halves: dict[bytes, Half] = {}
        self.reviews: list[Review] = []
        predictions = []
        for key, (since_s, value) in stored.items():
            half, number = _DECODER.decode(value), None
            if half.review is not None:
                number = first + len(self.reviews)
                self.reviews.append(Review(*half.review, signals=half.signals or None))
                predictions.append(half.prediction)
            self.halves[key] = Half(since_s, number, half.star)
        self.predictions = np.frombuffer(b"".join(predictions), _FLOAT)

    def changes(
        self, waiting: Mapping[bytes, Half], reviews: Sequence[Review], predictions: Floats
    ) -> tuple[dict[bytes, Waiting], list[bytes]]:
        """What has started waiting since the restore, and what has stopped."""
        started = {
            key: _store(half, reviews, predictions)
            for key, half in waiting.items()
            if half is not self.halves.get(key)
        }
        return started, [key for key in self.halves if key not in waiting]


def _store(half: Half, reviews: Sequence[Review], predictions: Floats) -> Waiting:
    stored = _Stored(half.star)
    if half.review is not None:
        review = reviews[half.review]
        ids = id_text(review.review_id), id_text(review.reviewer_id), id_text(review.product_id)
        stored.review = (*ids, review.title, review.text)
        stored.signals = dict(numbers_of(review.signals))
        stored.prediction = predictions[half.review].astype(_FLOAT, copy=False).tobytes()
    return Waiting(half.since_s, msgspec.msgpack.encode(stored))
