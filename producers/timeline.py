"""When events happen: on the clock of a dump's timestamps, or paced in real time."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import msgspec

from producers.events import Event, Review, Star, Timestamp

log = logging.getLogger(__name__)

_FIRST_MILLISECONDS = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.


def seconds(timestamp: Timestamp) -> float:
    """Seconds since 1970, from seconds, milliseconds or ISO 8601, which is UTC unless it says.

    >>> seconds("1970-01-02"), seconds(1_600_000_000_000)
    (86400.0, 1600000000.0)
    """
    if isinstance(timestamp, str) and not timestamp.isdigit():
        moment = datetime.fromisoformat(timestamp)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    number = float(timestamp)
    return number / 1000 if number >= _FIRST_MILLISECONDS else number


class EventClock:
    """Seconds since a dump's first timestamp. It never runs backwards."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self._first_s: float | None = None
        self._warned = False

    def times(self, events: Sequence[Event]) -> list[float]:
        """The time at each event."""
        times, previous = [], None
        for event in events:
            if event.timestamp and event.timestamp != previous:
                previous = event.timestamp
                self._advance(event.timestamp)
            times.append(self.now_s)
        return times

    def _advance(self, timestamp: Timestamp) -> None:
        try:
            moment_s = seconds(timestamp)
        except ValueError:
            if not self._warned:
                log.warning("the horizon ignores timestamps like %.40r: not ISO 8601", timestamp)
            self._warned = True
            return
        if self._first_s is None:
            self._first_s = moment_s
        self.now_s = max(self.now_s, moment_s - self._first_s)


def paced(reviews: Iterable[Review], rate: float = math.inf, delay_s: float = 0) -> Iterator[Event]:
    """Give `rate` reviews a second without their stars, and each star `delay_s` after its own."""
    stars: deque[tuple[float, Star]] = deque()
    start_s = time.monotonic()
    for count, review in enumerate(reviews):
        due_s = max(start_s + count / rate, time.monotonic())
        yield from _stars_until(due_s, stars)
        _sleep_until(due_s)
        yield msgspec.structs.replace(review, rating=None)
        if review.rating is not None:
            stars.append((due_s + delay_s, Star(review.review_id, review.rating, review.timestamp)))
    yield from _stars_until(math.inf, stars)


def _stars_until(until_s: float, stars: deque[tuple[float, Star]]) -> Iterator[Star]:
    while stars and stars[0][0] <= until_s:
        due_s, star = stars.popleft()
        _sleep_until(due_s)
        yield star


def _sleep_until(due_s: float) -> None:
    if (wait_s := due_s - time.monotonic()) > 0:
        time.sleep(wait_s)
