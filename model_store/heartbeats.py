"""What each worker last said of itself. Ages are by Redis's clock, so no worker's can be wrong."""

from typing import NamedTuple

import msgspec

from model_store.connection import Connection
from model_store.lease import Lease
from model_store.redis_keys import Keys

# Only a live worker forgets others. One that crashes again and again would fill the list.
FORGET_AFTER_S = 3600
OLD_AFTER_S, MAX_OLD = 30, 5


class Heartbeat(NamedTuple):
    age_s: float
    holds_lease: bool
    value: bytes


class _Stored(NamedTuple):
    time_s: float
    lease_token: str
    value: bytes


class Heartbeats:
    def __init__(self, connection: Connection, keys: Keys, lease: Lease) -> None:
        self._connection, self._keys, self._lease = connection, keys, lease

    def read(self) -> dict[str, Heartbeat]:
        """By worker."""
        return self._read()[1]

    def send(self, worker: str, value: bytes, age_s: float) -> None:
        now_s, heartbeats = self._read()
        stored = msgspec.msgpack.encode(_Stored(now_s - age_s, self._lease.token, value))
        old = sorted(
            (beat.age_s, name) for name, beat in heartbeats.items() if beat.age_s > OLD_AFTER_S
        )
        self.forget(
            *(name for at, (age, name) in enumerate(old) if at >= MAX_OLD or age > FORGET_AFTER_S)
        )
        with self._connection.use() as client:
            client.hset(self._keys.heartbeats, worker, stored)

    def forget(self, *workers: str) -> None:
        if workers:
            with self._connection.use() as client:
                client.hdel(self._keys.heartbeats, *workers)

    def _read(self) -> tuple[float, dict[str, Heartbeat]]:
        (seconds, microseconds), holder, fields = self._connection.together(
            ("TIME",), ("GET", self._keys.lease), ("HGETALL", self._keys.heartbeats)
        )
        now_s, heartbeats = seconds + microseconds / 1e6, {}
        for worker, packed in sorted(fields.items()):
            time_s, token, value = msgspec.msgpack.decode(packed, type=_Stored)
            age_s = max(now_s - time_s, 0.0)
            heartbeats[worker.decode()] = Heartbeat(age_s, token.encode() == holder, value)
        return now_s, heartbeats
