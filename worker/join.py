"""Pairs each review with its star, and decides the model's steps. docs/topics.md has the cases."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from producers.events import Arrival, Deletion, Review, id_text
from worker.tally import Tally


class Half(NamedTuple):
    """A review or a star that waits for the other."""

    since_s: float
    review: int | None  # into the batch's reviews
    star: float | None


class Join:
    """One batch's join. It starts from what the store knows of the batch's reviews."""

    def __init__(self, waiting: dict[bytes, Half], learned: set[bytes], tally: Tally) -> None:
        self.waiting = waiting
        self._learned, self._tally = learned, tally
        self.newly_learned: list[bytes] = []
        # The model's steps, as columns.
        self.reviews: list[int] = []
        self.predicts: list[bool] = []
        self.stars: list[float | None] = []

    def run(
        self,
        arrivals: Iterable[tuple[Arrival, bytes, float]],
        reviews: list[Review],
        horizon_s: float,
    ) -> None:
        """Apply events, each with its key and time. The nth's words are those of `reviews[n]`."""
        tally = self._tally
        for number, (event, key, now_s) in enumerate(arrivals):
            if key in self._learned:
                tally.repeats += 1
                continue
            half = self.waiting.get(key)
            if half and half.since_s < now_s - horizon_s:
                self.expire(key)
                half = None
            if isinstance(event, Deletion):
                self._delete(key, event.of_star)
                continue

            review = number if isinstance(event, Review) else None
            star, predicts = event.rating, review is not None
            if half is None:
                tally.reviews += predicts
            elif half.review is None and predicts:
                tally.reviews += 1
                star = half.star
            elif half.review is not None and _edits(reviews[number], reviews[half.review]):
                tally.edits += 1
                reviews[number] = _with_ids_of(reviews[half.review], reviews[number])
            elif half.review is not None and star is not None:
                review, predicts = half.review, False
            else:
                tally.repeats += 1
                continue

            if half:
                self._stop_waiting(key)
            if review is None or star is None:
                self._start_waiting(key, Half(now_s, review, star))
            else:
                self._learned.add(key)
                self.newly_learned.append(key)
            if review is not None:
                self.reviews.append(review)
                self.predicts.append(predicts)
                self.stars.append(star)

    def expire(self, key: bytes) -> None:
        self._stop_waiting(key)
        self._tally.expired += 1

    def _delete(self, key: bytes, of_star: bool) -> None:
        half = self.waiting.get(key)
        if half and of_star == (half.review is None):
            self._stop_waiting(key)
            self._tally.deleted += 1
        else:
            self._tally.repeats += 1

    def _start_waiting(self, key: bytes, half: Half) -> None:
        self.waiting[key] = half
        self._count(half, +1)

    def _stop_waiting(self, key: bytes) -> None:
        self._count(self.waiting.pop(key), -1)

    def _count(self, half: Half, change: int) -> None:
        if half.review is None:
            self._tally.waiting_stars += change
        else:
            self._tally.waiting_reviews += change


def _edits(new: Review, waiting: Review) -> bool:
    """Whether it brings other words. An event with no text never replaces a review with some."""
    if waiting.text and not new.text:
        return False
    return new.text not in (None, "", waiting.text) or new.title not in (None, "", waiting.title)


def _with_ids_of(waiting: Review, new: Review) -> Review:
    """An edit need not name the reviewer and the product again."""
    return replace(
        new,
        reviewer_id=id_text(new.reviewer_id) or waiting.reviewer_id,
        product_id=id_text(new.product_id) or waiting.product_id,
    )
