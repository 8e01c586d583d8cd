"""A worker's signs of life. Its main loop gives them, so one that hangs falls silent."""

import os
import socket
import time
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from model_store.heartbeats import Heartbeat

STALE_S = 15.0
LEASE_NEWS_S = 3.0  # A live worker that loses the lease has said so by then.

Role = Literal["starting", "learning", "standby", "waiting", "failed"]


class Doing(msgspec.Struct, frozen=True):
    """What a heartbeat says."""

    role: Role = "starting"
    reason: str | None = None  # for which it waits, or has failed
    last_batch_s: float | None = None  # from its records to its commit
    batches: int = 0
    batches_s: float = 0.0


class WorkerState(Doing, frozen=True, kw_only=True):
    worker: str
    heartbeat_age_s: float
    alive: bool

    @property
    def shown_role(self) -> str:
        return self.role if self.alive or self.role == "failed" else "dead"

    @classmethod
    def of(cls, worker: str, heartbeat: Heartbeat) -> WorkerState:
        doing = msgspec.json.decode(heartbeat.value, type=Doing)
        age_s, stale_s = heartbeat.age_s, STALE_S
        if doing.role == "learning" and not heartbeat.holds_lease:
            doing, stale_s = replace(doing, role="waiting"), LEASE_NEWS_S
        alive = age_s < stale_s and doing.role != "failed"
        return cls(**asdict(doing), worker=worker, heartbeat_age_s=age_s, alive=alive)


class Pulse:
    """The main loop writes it, and other threads read it."""

    def __init__(self) -> None:
        self.worker = f"{socket.gethostname()}:{os.getpid()}"
        self._doing, self._beat_s = Doing(), time.monotonic()

    @property
    def role(self) -> Role:
        return self._doing.role

    def beat(self, role: Role, reason: str | None = None) -> None:
        """A reason stands for as long as the role does."""
        if reason or role != self.role:
            self._doing = replace(self._doing, role=role, reason=reason)
        self._beat_s = time.monotonic()

    def count_batch(self, took_s: float) -> None:
        count, total_s = self._doing.batches + 1, self._doing.batches_s + took_s
        self._doing = replace(self._doing, last_batch_s=took_s, batches=count, batches_s=total_s)

    def heartbeat(self, holds_lease: bool) -> Heartbeat:
        age_s = time.monotonic() - self._beat_s
        return Heartbeat(age_s, holds_lease, msgspec.json.encode(self._doing))

    def state(self, holds_lease: bool) -> WorkerState:
        return WorkerState.of(self.worker, self.heartbeat(holds_lease))
