"""A stream through the real engine and monitor, in memory, told as it goes."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from model_store.heartbeats import Heartbeat
from model_store.memory import MemoryStore
from producers.events import Event, Review
from producers.synthetic import REVIEWERS
from producers.timeline import StarDelay
from worker.engine import Engine
from worker.monitor.pulse import Pulse
from worker.monitor.recorder import Recorder
from worker.monitor.status import Observer
from worker.settings import Settings

STAR_DELAY_REVIEWS = 50
BATCHES_PER_S = 10

_SAMPLE = "The sound is fine. The build is okay for the price."
_WRITERS = {
    "a new reviewer": "someone-new",
    "the harshest reviewer": "reviewer-0",
    "the most generous reviewer": f"reviewer-{REVIEWERS - 1}",
}


class Demo:
    def __init__(self, settings: Settings, say: Callable[[str], None]) -> None:
        self._engine, self._say = Engine.create(MemoryStore(), settings), say
        self._recorder, self._pulse = Recorder(self._engine), Pulse()
        self._pulse.beat("learning")
        self._next_told = 100
        self.observer = Observer(self._engine.store, self._heartbeats)

    def run(
        self,
        reviews: Iterable[Review],
        count: int | None,
        rate: float,
        lock: threading.Lock,
        stop: threading.Event,
    ) -> None:
        """`rate` is in reviews a second. `lock` keeps readers off the model while it changes."""
        self._say("  reviews  rolling error")
        size = math.ceil(min(rate / BATCHES_PER_S, 100))
        # A small dump must not be over before its first star.
        delay = StarDelay(min(STAR_DELAY_REVIEWS, (count or 0) // 20))
        numbered = enumerate(reviews)
        due_s = time.monotonic()
        while not stop.is_set() and (some := list(itertools.islice(numbered, size))):
            events: list[Event] = []
            for number, review in some:
                events += [*(star for _, star in delay.due(number)), delay.hold(review, number)]
            self._learn(events, lock)
            due_s = max(due_s + len(some) / rate, time.monotonic())
            while (wait_s := due_s - time.monotonic()) > 0 and not stop.wait(min(wait_s, 1)):
                self._pulse.beat("learning")
        self._learn([star for _, star in delay.due()], lock)
        self._say("")

    def finish(self) -> None:
        """With no stream left, the want of a worker is no problem."""
        self.observer.heartbeats = None

    def compare_reviewers(self) -> None:
        """Of the synthetic stream."""
        self._say(f'The same words, "{_SAMPLE}", from')
        for writer, reviewer_id in _WRITERS.items():
            (prediction,) = self._engine.predict([Review("", reviewer_id, text=_SAMPLE)])
            history = f"{prediction.reviewer_history} stars learned"
            self._say(f"  {writer:<27} {prediction.predicted_rating:.2f}  ({history})")
        self._say("")

    def _learn(self, events: Sequence[Event], lock: threading.Lock) -> None:
        engine, began_s = self._engine, time.monotonic()
        batch = engine.prepare(events, [0.0] * len(events))
        with lock:
            result = engine.process(batch)
            news = self._recorder.note(result, time.time())
            engine.commit(result.commit)
        self._pulse.count_batch(time.monotonic() - began_s)
        self._pulse.beat("learning")
        for alarm in news.alarms:
            self._say(f"{alarm.model_version:>9,}  {alarm.kind} alarm: {alarm.message}")
        # Each line doubles the total, as the model learns fastest at first.
        if (reviews := engine.tally.reviews) >= self._next_told:
            self._next_told = reviews + min(reviews, 50_000)
            self._say(f"{reviews:>9,}  {engine.summary().rolling_error()}")

    def _heartbeats(self) -> dict[str, Heartbeat]:
        return {"demo": self._pulse.heartbeat(holds_lease=True)}
