"""A worker's signs of life. Its main loop gives them, so one that hangs falls silent."""

import os
import socket
import time
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from model_store.heartbeats import Heartbeat

STALE_S = 15.0

Role = Literal["starting", "learning", "standby", "waiting"]  # the last, for Kafka or Redis


class Doing(msgspec.Struct, frozen=True):
    """What a heartbeat says."""

    role: Role = "starting"
    last_batch_s: float | None = None  # from its records to its commit
    batches: int = 0
    batches_s: float = 0.0


class WorkerState(Doing, frozen=True, kw_only=True):
    worker: str
    heartbeat_age_s: float
    alive: bool

    @classmethod
    def of(cls, worker: str, heartbeat: Heartbeat) -> "WorkerState":
        doing = msgspec.json.decode(heartbeat.value, type=Doing)
        if doing.role == "learning" and not heartbeat.holds_lease:
            doing = replace(doing, role="waiting")
        age_s = heartbeat.age_s
        return cls(**asdict(doing), worker=worker, heartbeat_age_s=age_s, alive=age_s < STALE_S)


class Pulse:
    """The main loop writes it, and other threads read it."""

    def __init__(self) -> None:
        self.worker = f"{socket.gethostname()}:{os.getpid()}"
        self._doing, self._beat_s = Doing(), time.monotonic()

    @property
    def role(self) -> Role:
        return self._doing.role

    def beat(self, role: Role) -> None:
        self._doing, self._beat_s = replace(self._doing, role=role), time.monotonic()

    def count_batch(self, took_s: float) -> None:
        doing = self._doing
        self._doing = Doing(doing.role, took_s, doing.batches + 1, doing.batches_s + took_s)

    def heartbeat(self, holds_lease: bool) -> Heartbeat:
        age_s = time.monotonic() - self._beat_s
        return Heartbeat(age_s, holds_lease, msgspec.json.encode(self._doing))

    def state(self, holds_lease: bool) -> WorkerState:
        return WorkerState.of(self.worker, self.heartbeat(holds_lease))
