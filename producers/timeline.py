"""When events happen: stars some time after their reviews, on a dump's clock or the real one."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from producers.events import Event, Review, Star


class StarDelay:
    """Takes the stars off reviews, and gives each back `delay_s` later."""

    def __init__(self, delay_s: float, held: Iterable[tuple[float, Star]] = ()) -> None:
        self.delay_s = delay_s
        self.held = deque(held)  # each with the time at which it is due

    def hold[R: Review](self, review: R, now_s: float) -> R:
        """The review without its star."""
        if review.rating is not None:
            star = Star(review.review_id, review.rating, review.timestamp)
            self.held.append((now_s + self.delay_s, star))
        return replace(review, rating=None)

    def due(self, now_s: float = math.inf) -> Iterator[tuple[float, Star]]:
        """The stars whose time has come, each with that time."""
        while self.held and self.held[0][0] <= now_s:
            yield self.held.popleft()


def paced(reviews: Iterable[Review], rate: float = math.inf, delay_s: float = 0) -> Iterator[Event]:
    """Give `rate` reviews a second without their stars, and each star `delay_s` after its own."""
    delay, start_s = StarDelay(delay_s), time.monotonic()
    for count, review in enumerate(reviews):
        due_s = max(start_s + count / rate, time.monotonic())
        yield from _on_time([*delay.due(due_s), (due_s, delay.hold(review, due_s))])
    yield from _on_time(delay.due())


def _on_time(events: Iterable[tuple[float, Event]]) -> Iterator[Event]:
    for due_s, event in events:
        if (wait_s := due_s - time.monotonic()) > 0:
            time.sleep(wait_s)
        yield event
