"""A dump's rows as the events that a live worker would have met, on the dump's own clock."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from producers.dump.row import Row
from producers.errors import InputError
from producers.events import Event
from producers.timeline import StarDelay

log = logging.getLogger(__name__)

# A batch's predictions take memory by the event, however short its lines are.
MAX_EVENTS = 8000


class Stretch(NamedTuple):
    """One batch's events."""

    times_s: Sequence[float]
    events: Sequence[Event]
    true_stars: Sequence[float | None]  # also where the event's own is held back


class EventClock:
    """Seconds since a dump's first time. It never runs backwards."""

    def __init__(self, first_s: float | None, now_s: float) -> None:
        self.first_s, self.now_s = first_s, now_s
        self.behind = 0  # rows that came after a later one

    def times(self, rows: Sequence[Row]) -> list[float]:
        times, now_s = [], self.now_s
        for row in rows:
            if row.time_s is not None:
                if self.first_s is None:
                    self.first_s = row.time_s
                if row.time_s - self.first_s > now_s:
                    now_s = row.time_s - self.first_s
                elif row.time_s - self.first_s < now_s:
                    self.behind += 1
            times.append(now_s)
        self.now_s = now_s
        return times


def stretches(
    chunks: Iterable[Sequence[Row]], clock: EventClock, delay: StarDelay
) -> Iterator[Stretch]:
    """With no delay, each star comes with its review. With one, the last are left in `delay`."""
    delay_s, warned = delay.delay_s, False
    if not delay_s:
        yield from last_stars(delay)  # of an earlier replay
    for rows in chunks:
        times_s = clock.times(rows)
        if not delay_s:
            for start in range(0, len(rows), MAX_EVENTS):
                some = slice(start, start + MAX_EVENTS)
                yield Stretch(times_s[some], rows[some], [row.rating for row in rows[some]])
        elif clock.first_s is None:
            raise InputError("--delay is in event time, and the reviews have no times")
        else:
            if not warned and clock.behind > len(rows) / 2:
                log.warning("the file is not in time order, so stars do not come when --delay says")
                warned = True
            yield from _gathered(_delayed(times_s, rows, delay))


def last_stars(delay: StarDelay) -> Iterator[Stretch]:
    return _gathered((due_s, star, None) for due_s, star in delay.due())


def _delayed(
    times_s: Sequence[float], rows: Sequence[Row], delay: StarDelay
) -> Iterator[tuple[float, Event, float | None]]:
    for now_s, row in zip(times_s, rows, strict=True):
        for due_s, star in delay.due(now_s):
            yield due_s, star, None
        yield now_s, delay.hold(row, now_s), row.rating


def _gathered(arrivals: Iterator[tuple[float, Event, float | None]]) -> Iterator[Stretch]:
    while some := list(islice(arrivals, MAX_EVENTS)):
        yield Stretch(*zip(*some, strict=True))
