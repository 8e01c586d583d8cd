"""The worker's life: stand by, take the lease, work a shift, and on any doubt start over."""

import functools
import logging
import math
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from threading import Event

from kafka import KafkaAdminClient

from model_store.contract import Commit
from model_store.draft import Draft
from model_store.errors import Doubt
from model_store.memory import MemoryStore
from model_store.redis_store import RedisStore
from producers.cluster import Cluster, require
from producers.errors import Away, NoTopic
from worker.encoder.signals import load_ahead
from worker.engine import Engine
from worker.live import record_batches
from worker.live.group import Group
from worker.live.intake import Intake
from worker.live.job import Job
from worker.live.outbox import Outbox
from worker.live.rejections import Paused
from worker.live.seeking import moved
from worker.live.shift import Shift
from worker.monitor.drift import adwin_after
from worker.monitor.pulse import Pulse
from worker.offsets import Offsets
from worker.settings import Choices, Settings

log = logging.getLogger(__name__)

STANDBY_POLL_S = 0.2
POLLS_PER_CHECK = 10
FIRST_BACKOFF_S, MAX_BACKOFF_S = 0.25, 4.0


@dataclass
class Worker:
    cluster: Cluster
    store: RedisStore
    job: Job
    stop: Event
    pulse: Pulse = field(default_factory=Pulse)
    _met_a_model: bool = field(default=False, init=False)

    def run(self) -> None:
        """Work until stopped or drained. A server that is away is an error only at the start."""
        self.job.choices.settle()
        self.store.check_server()
        with self.cluster.admin() as admin:
            self._find_topics(admin)
        backoff_s = FIRST_BACKOFF_S
        while not self.stop.is_set():
            self.pulse.beat("waiting")
            version = self.store.follower.latest_version
            try:
                try:
                    if self._take_a_turn():
                        return
                    log.info("lending the lease to an export, import, forget or seek")
                except Paused as pause:
                    self._wait_for_a_move(pause)
            except (Doubt, Away) as error:
                self.pulse.beat("waiting", str(error).rstrip("."))
                if self.store.follower.latest_version != version:  # Work was done in between.
                    backoff_s = FIRST_BACKOFF_S
                log.warning("%s; trying again in %g s", str(error).rstrip("."), backoff_s)
                self.stop.wait(backoff_s)
                backoff_s = min(2 * backoff_s, MAX_BACKOFF_S)

    def _find_topics(self, admin: KafkaAdminClient) -> None:
        topics = self.job.topics
        if not self.job.needs_ratings:
            try:
                self.cluster.create_missing(admin, [topics.ratings])
            except NoTopic:
                log.warning(
                    f"there is no topic {topics.ratings} for this user, so stars are read from "
                    f"{topics.reviews} alone; --ratings-topic names another, or off"
                )
                self.job = self.job.without_ratings_topic()
        self.cluster.create_missing(admin, self.job.topics.inputs + topics.outputs)

    def _wait_for_a_move(self, pause: Paused) -> None:
        """Without the lease, which `seek` or a worker with other options needs.

        If such a worker has read on, this one's options are the wrong ones, so it stays paused.
        """
        if self.job.drain:
            raise pause
        log.error("%s", pause)
        while not self.stop.wait(STANDBY_POLL_S):
            self.pulse.beat("waiting", str(pause))
            with suppress(Doubt):
                header = self.store.header()
                if not header or Offsets.decode(header.offsets).moves != pause.moves:
                    return

    def _take_a_turn(self) -> bool:
        """False if there is more to do.

        Each turn has new clients and a new engine, so nothing uncommitted outlives it.
        """
        job, store = self.job, self.store
        with self.cluster.explaining(), ExitStack() as cleanup:
            # Connecting and compiling come before the lease, so that a takeover is quick.
            admin = cleanup.enter_context(self.cluster.admin())
            consumer = cleanup.enter_context(self.cluster.consumer())
            record_batches.guard(consumer)
            producer = self.cluster.producer()
            cleanup.callback(producer.close_within, 1)

            cleanup.callback(store.lease.release)
            if not self._wait_for_lease(admin):
                return True
            store.check_server()  # After a failover it is another.
            Draft(store).discard()
            group = Group(admin, job.name, job.group)
            engine = self._load_engine(group)
            inputs, offsets = job.topics.inputs, _own_offsets(engine, admin, job)
            intake = Intake(consumer, admin, inputs, offsets, job.on_loss)
            scale = engine.settings.scale
            log.info(
                "learning %s, scale %s, from %s", store.description, scale, " and ".join(inputs)
            )
            outbox = cleanup.enter_context(closing(Outbox(producer, job.topics, store)))
            return Shift(job, engine, intake, outbox, group, self.pulse).work(
                store.lease, self.stop
            )

    def _wait_for_lease(self, admin: KafkaAdminClient) -> bool:
        """False if stopped first. A worker that could not learn leaves the lease to others."""
        polls = 0
        while not self.stop.is_set():
            if polls % POLLS_PER_CHECK == 0:
                require(admin, self.job.topics.inputs + self.job.topics.outputs)
                settings = self._settle(self._stored_settings())
                _compile(settings.learner)
                load_ahead(settings.encoder)
                if not self.job.drain:
                    adwin_after([])  # Its import need not delay a takeover, or any prediction.
            if self.store.lease.acquire():
                self.pulse.beat("waiting")
                return True
            self.pulse.beat("standby")
            self.store.follower.follow()
            if polls == 0:
                log.info("standing by: another worker holds the lease")
            polls += 1
            self.stop.wait(STANDBY_POLL_S)
        return False

    def _load_engine(self, group: Group) -> Engine:
        existed = self.store.follower.latest_version or self.store.header() or group.had_a_model()
        # Read last: if this worker has been frozen, another may have just made the model.
        stored = self._stored_settings()
        settings = self._settle(stored)
        if stored:
            return Engine.resume(self.store, settings)
        if existed:
            self.job.on_loss(
                f"{self.store.description} has vanished: check --redis, or restore Redis",
                "learn a new model, on the --scale given, from the messages that Kafka still has",
            )
        engine = Engine.create(self.store, settings)
        self._met_a_model = True
        return engine

    def _settle(self, stored: Settings | None) -> Settings:
        """The options must fit the first model that this worker meets. An import may change it."""
        choices = self.job.choices
        if stored and self._met_a_model:
            choices = Choices(encoder=choices.encoder)
        settings = choices.settle(stored)
        self._met_a_model |= bool(stored)
        return settings

    def _stored_settings(self) -> Settings | None:
        header = self.store.header()
        return Settings.decode(header.settings) if header else None


def _own_offsets(engine: Engine, admin: KafkaAdminClient, job: Job) -> Offsets:
    inputs = require(admin, job.topics.inputs)
    offsets = Offsets.decode(engine.header.offsets)
    if offsets.of_other_topics(inputs):
        log.info("the imported model read other topics; its offsets and waiting halves are dropped")
        engine.store.clear_outbox(engine.store.outbox())
        while engine.expire(math.inf):
            pass
        offsets = Offsets()
    if not offsets.topics and job.start != "earliest":
        offsets = moved(offsets, admin, inputs, job.start)
        # At once, as "latest" will be another place after a crash.
        engine.commit(Commit(engine.header._replace(offsets=offsets.encode())))
    return offsets


@functools.cache
def _compile(learner: str) -> None:
    engine = Engine.create(MemoryStore(), Settings(learner=learner))
    engine.process(engine.prepare([], [])).commit.changed_terms()
