"""The worker's life: check the servers, take the lease, work a shift, and on any doubt reload."""

import logging
import time
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Event

from kafka import KafkaAdminClient

from model_store.errors import Doubt, StoreError
from model_store.redis_store import RedisStore
from producers.cluster import Cluster, close_producer
from producers.errors import InputError, KafkaAway
from producers.topics import Topics
from worker.engine import Engine
from worker.live.intake import Intake, LostPlace
from worker.live.offsets import Offsets
from worker.live.outbox import Outbox
from worker.live.shift import Shift
from worker.settings import Choices, Settings

log = logging.getLogger(__name__)

STANDBY_POLL_S = 0.25
FIRST_BACKOFF_S, MAX_BACKOFF_S = 0.5, 8.0


@dataclass
class Worker:
    cluster: Cluster
    topics: Topics
    store: RedisStore
    choices: Choices
    horizon_s: float
    drain: bool
    stop: Event
    _has_seen_model: bool = False

    def run(self) -> None:
        """Work until stopped or drained. A server that is away is an error only at the start."""
        self.store.check_server()
        self._settings()
        with self.cluster.admin() as admin:
            self.cluster.create_missing(admin, self.topics)
            backoff_s = FIRST_BACKOFF_S
            while not self.stop.is_set():
                began_s = time.monotonic()
                try:
                    return self._take_a_turn(admin)
                except (Doubt, KafkaAway) as error:
                    if time.monotonic() - began_s > MAX_BACKOFF_S:
                        backoff_s = FIRST_BACKOFF_S
                    log.warning("%s; reloading in %g s", str(error).rstrip("."), backoff_s)
                    self.stop.wait(backoff_s)
                    backoff_s = min(2 * backoff_s, MAX_BACKOFF_S)
                except LostPlace as error:
                    raise InputError(
                        f"{error}. To read on from the oldest messages that Kafka has, run this in "
                        f"Redis and start again: {self.store.offsets_reset_command}"
                    ) from None
        return None

    def _take_a_turn(self, admin: KafkaAdminClient) -> None:
        with self.cluster.explaining(), ExitStack() as cleanup:
            if not self._wait_for_lease():
                return
            cleanup.callback(self.store.lease.release)
            engine = self._load_engine()
            consumer = cleanup.enter_context(self.cluster.consumer())
            predictions = self.cluster.producer()
            cleanup.callback(close_producer, predictions, 1)
            dead_letters = self.cluster.forgiving_producer()
            cleanup.callback(close_producer, dead_letters, 1)

            inputs = [self.topics.reviews, self.topics.ratings]
            intake = Intake(consumer, admin, inputs, Offsets.decode(engine.header.offsets))
            outbox = Outbox(predictions, dead_letters, self.topics, self.store)
            log.info("learning %s from %s and %s", self.store.description, *inputs)
            shift = Shift(engine, intake, outbox, self.topics, self.horizon_s)
            shift.work(self.store.lease, self.stop, self.drain)

    def _wait_for_lease(self) -> bool:
        if self.store.lease.acquire():
            return True
        log.info("standing by: another worker holds the lease")
        while not self.stop.wait(STANDBY_POLL_S):
            if self.store.lease.acquire():
                return True
        return False

    def _load_engine(self) -> Engine:
        settings = self._settings()
        engine = Engine(self.store) if self._has_seen_model else Engine.create(self.store, settings)
        self._has_seen_model = True
        engine.predict([])  # Compiles now, so that the first review does not wait for it.
        return engine

    def _settings(self) -> Settings:
        if header := self.store.header():
            self._has_seen_model = True
            return self.choices.settle(Settings.decode(header.settings))
        if self._has_seen_model:
            raise StoreError(
                f"{self.store.description} has vanished; restore Redis, or start the worker again "
                "to learn anew from what Kafka still has"
            )
        return self.choices.settle()
