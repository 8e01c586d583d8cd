"""Runs history through the engine with no server."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from producers.events import Event
from producers.timeline import EventClock
from worker.engine import Batch, Engine

# A batch's predictions take memory by the event, however short its lines are.
MAX_BATCH_EVENTS = 8000
BATCHES_AHEAD = 3


def replay(engine: Engine, chunks: Iterable[Sequence[Event]], horizon_s: float) -> None:
    """Predict and then learn each event, with the horizon on event time.

    Three batches are under way at once, each on a thread: one is read, one hashed, one learned.
    """
    clock = EventClock()
    learning: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as hasher, ThreadPoolExecutor(1) as learner:
        for chunk in chunks:
            for start in range(0, len(chunk), MAX_BATCH_EVENTS):
                events = chunk[start : start + MAX_BATCH_EVENTS]
                batch = hasher.submit(engine.prepare, events, clock.times(events))
                learning.append(learner.submit(_learn, engine, batch, horizon_s))
                if len(learning) > BATCHES_AHEAD:
                    learning.popleft().result()
        for learned in learning:
            learned.result()


def _learn(engine: Engine, prepared: Future[Batch], horizon_s: float) -> None:
    batch = prepared.result()
    engine.commit(engine.process(batch, horizon_s).commit)
    while engine.expire(batch.times_s[-1] - horizon_s):
        pass
