"""kafka-python's producer, mended where that has no setting for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from kafka import KafkaProducer, errors

BURST_LINGER_MS = 50


class Producer(KafkaProducer):  # type: ignore[misc]
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._accumulator.append = partial(_append_quietly, self._accumulator.append)

    @contextmanager
    def burst(self) -> Iterator[None]:
        """What is sent in this block goes in few requests, and none of it waits beyond the end."""
        settings = self._accumulator.config
        usual_ms, settings["linger_ms"] = settings["linger_ms"], BURST_LINGER_MS
        try:
            yield
        finally:
            settings["linger_ms"] = usual_ms
            self._sender.wakeup()

    def close_within(self, timeout_s: float) -> None:
        try:
            self.close(timeout_s)
        except errors.KafkaTimeoutError:
            # kafka-python gives up when its flush times out, and leaves its thread running.
            self._sender.force_close()
            self._closed = True


def _append_quietly(append: Any, *record: Any, **how: Any) -> tuple[Any, bool, bool, bool]:
    """Wake the sender only for a new batch. While a full one waits, every record would."""
    future, _is_full, is_new, aborted = append(*record, **how)
    return future, False, is_new, aborted
