"""Sends committed messages, and clears them from the store once Kafka confirms them."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import msgspec
from kafka import errors
from kafka.future import Future as KafkaFuture

from model_store.contract import Store
from producers.cluster import may_pass
from producers.errors import InputError
from producers.kafka_producer import Producer
from producers.topics import Topics
from worker.live.messages import Message, stub

log = logging.getLogger(__name__)

MAX_UNCONFIRMED_BYTES = 8 << 20
COMPLAIN_EVERY_S = 10.0
MAX_PUT_OFF_S = 0.5

_DECODER = msgspec.msgpack.Decoder(list[Message])
_REFUSALS = (
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.InvalidRecordError,
)


def pack(messages: Sequence[Message]) -> bytes:
    return msgspec.msgpack.encode(messages) if messages else b""


def unpack(packed: bytes) -> list[Message]:
    return _DECODER.decode(packed)


_Sends = deque[tuple[Any, Message]]  # each with kafka-python's future


class _InFlight(NamedTuple):
    version: str
    size: int
    sends: Future[_Sends]


class Outbox:
    def __init__(self, producer: Producer, topics: Topics, store: Store) -> None:
        self._producer, self._topics, self._store = producer, topics, store
        self._thread, self._good_moment = ThreadPoolExecutor(1), Event()
        self._in_flight: deque[_InFlight] = deque()
        self._bytes = 0
        self._leftovers: set[str] = set()
        self._moved_s = time.monotonic()
        self.stuck = False  # Kafka has confirmed nothing for a while.

    @property
    def empty(self) -> bool:
        return not self._in_flight

    @property
    def full(self) -> bool:
        """Leftovers count as full, or each try at a commit that fails would send them again."""
        return self._bytes > MAX_UNCONFIRMED_BYTES or bool(self._leftovers)

    def send_leftovers(self) -> None:
        """Send what an earlier holder of the lease committed and did not see confirmed."""
        if self._in_flight:
            return
        for version, packed in self._store.outbox().items():
            self.send(version, packed)
            self._leftovers.add(version)

    def send(self, version: str, packed: bytes, *, at_leisure: bool = False) -> None:
        """On a thread. `at_leisure`, that waits for `make_room`."""
        if not packed:
            return
        self._good_moment.clear()
        sends = self._thread.submit(self._send_all, packed, MAX_PUT_OFF_S * at_leisure)
        if self.empty:
            self._moved_s = time.monotonic()
        self._in_flight.append(_InFlight(version, len(packed), sends))
        self._bytes += len(packed)

    def make_room(self) -> None:
        """The caller is about to do without the GIL for a while, which sending needs all of."""
        self._good_moment.set()

    def settle(self) -> None:
        """Clear the commits whose messages are all confirmed. A failed send raises, and stays."""
        confirmed = []
        while self._in_flight and (sends := self._in_flight[0].sends).done():
            if not self._all_confirmed(sends.result()):
                break
            version, size, _ = self._in_flight.popleft()
            self._bytes -= size
            self._moved_s, self.stuck = time.monotonic(), False
            confirmed.append(version)
        self._store.clear_outbox(confirmed)
        self._leftovers.difference_update(confirmed)
        if self._in_flight and time.monotonic() - self._moved_s > COMPLAIN_EVERY_S:
            log.warning(
                "waiting for Kafka to confirm the messages of %d commits", len(self._in_flight)
            )
            self._moved_s, self.stuck = time.monotonic(), True

    def close(self) -> None:
        """What is not yet sent stays in the store, for the next holder of the lease."""
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _send_all(self, packed: bytes, put_off_s: float) -> _Sends:
        self._good_moment.wait(put_off_s)
        with self._producer.burst():
            return deque((self._send(message), message) for message in unpack(packed))

    def _all_confirmed(self, sends: _Sends) -> bool:
        while sends and sends[0][0].is_done:
            future, message = sends.popleft()
            if future.failed() and (smaller := self._in_place_of(message, future.exception)):
                sends.append((self._send(smaller), smaller))
        return not sends

    def _send(self, message: Message) -> Any:
        if not (topic := getattr(self._topics, message.topic)):
            return KafkaFuture().success(None)  # It was left by a worker that had the topic on.
        try:
            return self._producer.send(topic, message.value, message.key, message.headers)
        except errors.MessageSizeTooLargeError as error:  # for the client's `max_request_size`
            return KafkaFuture().failure(error)

    def _in_place_of(self, message: Message, error: Exception) -> Message | None:
        """No bad message may hold up the stream, even as a dead letter. Other failures raise."""
        if may_pass(error):
            raise error
        refusal = f"{getattr(self._topics, message.topic)} ({type(error).__name__})"
        if message.topic != "dead_letters" or not isinstance(error, _REFUSALS):
            raise InputError(
                f"Kafka refused a message for {refusal}; "
                "fix the topic or its permissions, and start again"
            )
        if (smaller := stub(message)) != message:
            return smaller
        log.warning("no dead letter fits %s; its headers were %s", refusal, message.headers)
        return None
