"""Carries a worker's pulse to Redis, from a thread, so that learning never waits for it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from model_store.errors import StoreError
from model_store.redis_store import RedisStore
from producers.errors import InputError
from worker.monitor.pulse import Pulse

log = logging.getLogger(__name__)

EVERY_S = 0.5
HUNG_S = 60.0  # far above the slowest batch, and above each wait for Kafka or Redis


@contextmanager
def heartbeat(store: RedisStore, pulse: Pulse) -> Iterator[None]:
    """Only a worker that stops cleanly leaves no heartbeat behind."""
    ended = threading.Event()

    def send() -> None:
        while not ended.wait(EVERY_S):
            _send(store, pulse)
        if pulse.role == "failed":
            _send(store, pulse)
        elif pulse.role != "starting":
            with suppress(StoreError):
                store.heartbeats.forget(pulse.worker)

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    try:
        yield
    except Exception as error:
        if pulse.role != "starting":
            ours = isinstance(error, InputError | StoreError)  # Another's text may hold anything.
            pulse.beat("failed", str(error) if ours else type(error).__name__)
        raise
    finally:
        ended.set()
        thread.join(timeout=2)  # Redis may be away.


def _send(store: RedisStore, pulse: Pulse) -> None:
    age_s, holds_lease, value = pulse.heartbeat(store.lease.held)
    if age_s > HUNG_S and holds_lease:
        log.error("this worker has hung for %.0f s, and gives up the lease", age_s)
        store.lease.release()
    if pulse.role != "starting":  # It may yet find that this is the wrong Redis.
        with suppress(StoreError):
            store.heartbeats.send(pulse.worker, value, age_s)
