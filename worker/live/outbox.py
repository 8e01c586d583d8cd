"""Sends committed messages, and clears them from the store once Kafka confirms them."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from kafka import KafkaProducer

from model_store.contract import Store
from producers.topics import Topics
from worker.live.messages import Message

MAX_UNCONFIRMED_BYTES = 8 << 20

_DECODER = msgspec.msgpack.Decoder(list[Message])


def pack(messages: Sequence[Message]) -> bytes:
    return msgspec.msgpack.encode(messages) if messages else b""


class _InFlight(NamedTuple):
    version: str
    size: int
    futures: deque[Any]


class Outbox:
    def __init__(self, producer: KafkaProducer, topics: Topics, store: Store) -> None:
        self._producer, self._topics, self._store = producer, topics, store
        self._in_flight: deque[_InFlight] = deque()
        self._bytes = 0

    @property
    def empty(self) -> bool:
        return not self._in_flight

    @property
    def full(self) -> bool:
        return self._bytes > MAX_UNCONFIRMED_BYTES

    def send_leftovers(self) -> None:
        """Send what an earlier holder of the lease committed and did not see confirmed."""
        for version, packed in self._store.outbox().items():
            self.send(version, packed)

    def send(self, version: str, packed: bytes) -> None:
        if not packed:
            return
        futures = deque(
            self._producer.send(getattr(self._topics, m.topic), m.value, m.key, m.headers)
            for m in _DECODER.decode(packed)
        )
        self._in_flight.append(_InFlight(version, len(packed), futures))
        self._bytes += len(packed)

    def settle(self) -> None:
        """Clear the commits whose messages are all confirmed. A failed send raises, and stays."""
        confirmed = []
        while self._in_flight:
            version, size, futures = self._in_flight[0]
            while futures and futures[0].is_done:
                if futures[0].failed():
                    raise futures[0].exception
                futures.popleft()
            if futures:
                break
            self._in_flight.popleft()
            self._bytes -= size
            confirmed.append(version)
        self._store.clear_outbox(confirmed)
