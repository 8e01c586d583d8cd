"""Runs history through the engine with no server."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from producers.events import Event
from producers.timeline import EventClock
from worker.engine import Batch, Engine

# A batch's predictions take memory by the event, however short its lines are.
MAX_BATCH_EVENTS = 8000


def replay(engine: Engine, chunks: Iterable[Sequence[Event]], horizon_s: float) -> None:
    """Predict and then learn each event, with the horizon on event time.

    This thread reads and hashes the next batch while another learns the last.
    """
    clock = EventClock()
    with ThreadPoolExecutor(1) as learner:
        learning = learner.submit(lambda: None)
        for chunk in chunks:
            for start in range(0, len(chunk), MAX_BATCH_EVENTS):
                events = chunk[start : start + MAX_BATCH_EVENTS]
                batch = engine.prepare(events, clock.times(events))
                learning.result()
                learning = learner.submit(_learn, engine, batch, horizon_s)
        learning.result()


def _learn(engine: Engine, batch: Batch, horizon_s: float) -> None:
    engine.commit(engine.process(batch, horizon_s).commit)
    while engine.expire(batch.times_s[-1] - horizon_s):
        pass
