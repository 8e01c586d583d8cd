"""Runs history through one or more engines."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from worker.engine import Batch, Engine, Result
from worker.replay.stretches import Stretch

BATCHES_AHEAD = 3

# Is shown each stretch, with each engine's result.
Watcher = Callable[[Stretch, Sequence[Result]], None]


def replay(
    engines: Sequence[Engine], stretches: Iterable[Stretch], horizon_s: float, watcher: Watcher
) -> None:
    """Predict and then learn each event, with the horizon on event time.

    Three batches are under way at once, each on a thread: one is received, one hashed, one learned.
    The engines must have the same learner, as they share the hashing.
    """

    def learn(stretch: Stretch, prepared: Future[Batch]) -> None:
        watcher(stretch, [_learn(engine, prepared.result(), horizon_s) for engine in engines])

    learning: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as hasher, ThreadPoolExecutor(1) as learner:
        for stretch in stretches:
            batch = hasher.submit(engines[0].prepare, stretch.events, stretch.times_s)
            learning.append(learner.submit(learn, stretch, batch))
            if len(learning) > BATCHES_AHEAD:
                learning.popleft().result()
        for learned in learning:
            learned.result()


def _learn(engine: Engine, batch: Batch, horizon_s: float) -> Result:
    result = engine.process(batch, horizon_s)
    engine.commit(result.commit)
    while engine.expire(batch.times_s[-1] - horizon_s):
        pass
    return result
