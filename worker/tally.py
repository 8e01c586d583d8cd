"""A model's lifetime counts and sums of error, and the outcomes that they come from."""

import msgspec
import numpy as np
from numpy.typing import NDArray

# A published prediction beside its true star.
OUTCOME = np.dtype(
    [
        ("star", "<f8"),
        ("predicted_rating", "<f8"),
        ("predicted_star", "<f8"),
        ("text_rating", "<f8"),
        ("reviewer_history", "<f8"),
        ("running_mean", "<f8"),  # of the stars that had been learned when it was predicted
    ]
)
Outcomes = NDArray[np.void]


class Tally(msgspec.Struct):
    reviews: int = 0  # predicted, however often each was edited
    rated: int = 0
    edits: int = 0
    repeats: int = 0
    rejected: int = 0
    skipped: int = 0
    expired: int = 0
    deleted: int = 0
    waiting_reviews: int = 0
    waiting_stars: int = 0
    sum_of_stars: float = 0.0
    squared_error: float = 0.0
    absolute_error: float = 0.0
    absolute_star_error: float = 0.0

    @property
    def pending(self) -> int:
        return self.waiting_reviews + self.waiting_stars

    def score(self, outcomes: Outcomes) -> None:
        error = outcomes["predicted_rating"] - outcomes["star"]
        star_error = outcomes["predicted_star"] - outcomes["star"]
        self.rated += len(outcomes)
        self.sum_of_stars = _add_in_order(self.sum_of_stars, outcomes["star"])
        self.squared_error = _add_in_order(self.squared_error, error * error)
        self.absolute_error = _add_in_order(self.absolute_error, abs(error))
        self.absolute_star_error = _add_in_order(self.absolute_star_error, abs(star_error))

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Tally:
        return msgspec.json.decode(stored, type=cls)


def _add_in_order(total: float, values: NDArray[np.float64]) -> float:
    """`np.sum` adds in pairs, so its last bits would depend on where batches end."""
    return float(np.concatenate([(total,), values]).cumsum()[-1])
