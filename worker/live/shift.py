"""What a worker does while it holds the lease. `Shift._commit_batch` is a review's whole path."""

import logging
import time
from collections.abc import Callable, Sequence
from threading import Event

import msgspec
from msgspec.structs import replace

from model_store.errors import Doubt
from model_store.lease import Lease
from producers.errors import Away
from producers.site.reader import Reader
from worker.encoder.signals import BATCH_REVIEWS, encoder_of
from worker.engine import Engine
from worker.live import messages, rejections
from worker.live.group import Group
from worker.live.intake import Intake
from worker.live.job import Job
from worker.live.merge import Record, offsets_after
from worker.live.outbox import Outbox, pack
from worker.live.rejections import Paused
from worker.monitor.pulse import Pulse
from worker.monitor.recorder import Recorder
from worker.offsets import Offsets

log = logging.getLogger(__name__)

REPORT_EVERY_S = 10.0
EXPIRE_EVERY_S = 1.0
FAREWELL_S = 5.0  # how long a stopping worker waits for Kafka to confirm its last messages
_PAUSE_S = 0.005


class Shift:
    def __init__(
        self, job: Job, engine: Engine, intake: Intake, outbox: Outbox, group: Group, pulse: Pulse
    ) -> None:
        self._job, self._engine, self._recorder, self._pulse = job, engine, Recorder(engine), pulse
        self._intake, self._outbox, self._group = intake, outbox, group
        self._slowness = _encoding_work(engine.settings.encoder, job.topics.reviews)
        self._reader = Reader(job.site, job.topics, engine.settings.scale)
        self._offsets = intake.offsets()  # from which the next batch goes on
        self._last_rejected = ""  # if there are no dead letters to tell of it
        self._expired_s = 0.0
        self._reported_s, self._reported_tally = time.monotonic(), b""

    def work(self, lease: Lease, stop: Event) -> bool:
        """Return True once stopped or drained, and False to lend the lease. On any doubt, raise."""
        self._outbox.send_leftovers()
        try:
            drained = self._learn(lease, stop)
        except Paused, Away:
            self._leave()  # or the next shift would send the last messages again
            raise
        self._leave()
        return stop.is_set() or drained

    def _learn(self, lease: Lease, stop: Event) -> bool:
        """True if it ends drained."""
        proven = False  # A worker whose every commit fails must not pass for one that learns.
        drained = False
        while not (stop.is_set() or drained or lease.wanted):
            if not lease.held:
                raise Doubt("this worker has lost the lease")
            self._outbox.settle()
            if self._outbox.stuck:
                self._pulse.beat("waiting", "Kafka does not confirm its messages")
            else:
                self._pulse.beat("learning" if proven else "waiting")
            if self._outbox.full:
                self._outbox.make_room()
                time.sleep(_PAUSE_S)
                continue
            records, reached = self._intake.next_batch(self._slowness), self._intake.offsets()
            offsets = replace(self._offsets, topics=reached.topics, lag=reached.lag)
            if records or offsets.encode() != self._engine.header.offsets:
                self._commit_batch(records, offsets)
            proven |= bool(records) or self._intake.caught_up
            self._group.keep_up(self._engine.header.offsets)
            if self._intake.caught_up:
                # Only now: a star in the backlog must not find its review dropped.
                more_to_expire = self._expire()
                drained = self._job.drain and not more_to_expire and self._outbox.empty
            if time.monotonic() - self._reported_s > REPORT_EVERY_S:
                self._report()
                # Redis may have lost a clearing of the outbox, which changes no version.
                self._outbox.send_leftovers()
        return drained

    def _commit_batch(self, records: Sequence[Record], offsets: Offsets) -> None:
        engine, topics = self._engine, self._job.topics
        now_s, began_s = time.time(), time.monotonic()
        events, dead_letters, verdicts = messages.read(records, self._reader)
        offsets.recently_bad, flood = rejections.watch(self._offsets.recently_bad, verdicts)
        if flood and not self._job.accept_loss:
            self._commit_first(records.index(flood.first), records, offsets)
            raise flood.pause(offsets.moves)
        offsets.moves += bool(flood)
        engine.tally.rejected += len(dead_letters)
        engine.tally.skipped += len(records) - len(events) - len(dead_letters)
        self._outbox.make_room()  # Hashing, learning and waiting for Redis all release the GIL.
        result = engine.process(engine.prepare(events, [now_s] * len(events)))
        news = self._recorder.note(result, now_s, offsets.lag, len(dead_letters))

        commit = result.commit
        commit.messages = pack(
            messages.announce("predictions", result.predictions() if topics.predictions else [])
            + messages.announce("mismatches", news.mismatches if topics.mismatches else [])
            + (dead_letters if topics.dead_letters else [])
        )
        commit.header = commit.header._replace(offsets=offsets.encode())
        version, self._offsets = engine.commit(commit), offsets
        if records:
            self._pulse.count_batch(time.monotonic() - began_s)
        for alarm in news.alarms:
            log.warning("%s alarm at star %d: %s", alarm.kind, alarm.model_version, alarm.message)
        if dead_letters and not topics.dead_letters:
            self._last_rejected = messages.describe(dead_letters[-1])
        self._outbox.send(version, commit.messages, at_leisure=not self._intake.caught_up)

    def _commit_first(self, count: int, records: Sequence[Record], offsets: Offsets) -> None:
        """Even of none, so that a new model has offsets for `seek` to move."""
        first, lag = records[:count], offsets.lag + len(records) - count
        self._commit_batch(first, offsets_after(self._offsets, first, lag))

    def _leave(self) -> None:
        self._see_messages_off()
        self._group.keep_up(self._engine.header.offsets, leaving=True)
        self._report()

    def _expire(self) -> bool:
        if time.monotonic() - self._expired_s < EXPIRE_EVERY_S:
            return False
        if self._engine.expire(time.time() - self._job.horizon_s):
            return True
        self._expired_s = time.monotonic()
        return False

    def _see_messages_off(self) -> None:
        self._outbox.make_room()
        deadline_s = time.monotonic() + FAREWELL_S
        while not self._outbox.empty:
            if time.monotonic() > deadline_s:
                log.warning("Kafka has not confirmed every message; the next worker will resend")
                return
            time.sleep(_PAUSE_S)
            self._outbox.settle()

    def _report(self) -> None:
        header, self._reported_s = self._engine.header, time.monotonic()
        if header.tally == self._reported_tally:
            return
        self._reported_tally = header.tally
        summary = self._engine.summary()
        log.info(
            f"{summary.reviews:,} predicted, {summary.rated:,} rated, {summary.pending:,} pending, "
            f"{summary.rejected:,} rejected, {summary.skipped:,} skipped, "
            f"lag {Offsets.decode(header.offsets).lag:,}; rolling error: {summary.rolling_error()}"
        )
        if self._last_rejected:
            log.warning("the latest rejected message is %s", self._last_rejected)
            self._last_rejected = ""


def _encoding_work(encoder: str | None, reviews_topic: str) -> Callable[[Record], float] | None:
    """A full batch would keep an encoder busy for many minutes, and the worker would seem dead."""
    if not encoder:
        return None
    scored = msgspec.json.encode(encoder_of(encoder).main_signal)
    return lambda r: (r.topic == reviews_topic and scored not in (r.value or b"")) / BATCH_REVIEWS
