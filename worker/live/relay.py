"""`starcast encode`: one member of a consumer group that copies a topic, adding signals.

An offset is committed only once Kafka has confirmed the copy. So a member's death loses nothing,
and the few messages that are then copied twice are repeats to the worker.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition, errors

from producers.cluster import Cluster, may_pass, require
from producers.errors import Away, BadMessage, InputError
from producers.events import Decoder, Review, decode_json
from worker.encoder.signals import BATCH_REVIEWS, Encoder
from worker.live import record_batches
from worker.live.messages import MAX_DEAD_KEY_BYTES, MAX_DEAD_VALUE_BYTES

log = logging.getLogger(__name__)

POLL_MS, RETRY_S, REPORT_EVERY_S = 200, 2.0, 10.0
COMMIT_TIMEOUT_MS = 10_000

_REVIEW = Decoder(Review)
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


@dataclass
class Relay:
    cluster: Cluster
    encoder: Encoder
    source: str
    target: str
    drain: bool
    stop: Event
    copied: int = 0
    scored: int = 0

    def run(self) -> None:
        """Until stopped or drained. A Kafka that is away is an error only at the start."""
        with self.cluster.admin() as admin:
            self.cluster.create_missing(admin, [self.source, self.target])
        _ = self.encoder.classifier
        while not self.stop.is_set():
            try:
                return self._be_a_member()
            except Away as error:
                log.warning("%s; trying again in %g s", str(error).rstrip("."), RETRY_S)
                self.stop.wait(RETRY_S)
        return None

    def _be_a_member(self) -> None:
        with self.cluster.explaining(), ExitStack() as cleanup:
            with self.cluster.admin() as admin:
                target = require(admin, [self.target])[self.target]
            # With the id in its name, an output that is made anew gets all of the input.
            consumer = cleanup.enter_context(self.cluster.member(f"{self.target}.{target.id}"))
            record_batches.guard(consumer)
            producer = self.cluster.producer()
            cleanup.callback(producer.close_within, 1)
            consumer.subscribe([self.source])
            log.info("encoding %s into %s", self.source, self.target)

            reported = time.monotonic(), self.copied
            while not self.stop.is_set():
                records = _poll(consumer)
                self._copy(records, producer, target.partitions)
                if records or self.drain:
                    # After a rebalance the new owner starts from the commit before.
                    with suppress(errors.CommitFailedError, errors.RebalanceInProgressError):
                        consumer.commit(timeout_ms=COMMIT_TIMEOUT_MS)
                if self.drain and not records and self._group_has_caught_up(consumer):
                    return
                if time.monotonic() > reported[0] + REPORT_EVERY_S and self.copied > reported[1]:
                    log.info(f"{self.copied:,} copied, {self.scored:,} scored")
                    reported = time.monotonic(), self.copied

    def _copy(self, records: Sequence[Any], producer: KafkaProducer, partitions: int) -> None:
        """A partition's order, and the times by which the worker merges, are kept."""
        values = self._with_signals([record.value for record in records])
        sends = [
            producer.send(
                self.target,
                _to_send(value, record),
                record.key and record.key[:MAX_DEAD_KEY_BYTES],
                partition=record.partition % partitions,
                timestamp_ms=record.timestamp if record.timestamp >= 0 else None,
            )
            for record, value in zip(records, values, strict=True)
        ]
        for record, sent in zip(records, sends, strict=True):
            try:
                sent.get()
            except errors.KafkaError as error:
                if may_pass(error):
                    raise
                raise InputError(
                    f"Kafka refused the copy of offset {record.offset} of partition "
                    f"{record.partition} for {self.target} ({type(error).__name__}); "
                    "fix the topic's limits or permissions, and start again"
                ) from None
        self.copied += len(records)

    def _with_signals(self, messages: Sequence[bytes | None]) -> list[bytes | None]:
        """All other fields stay as they are, and so does a message that is no review."""
        values, reviews = list(messages), {}
        for number, value in enumerate(messages):
            with suppress(BadMessage):
                reviews[number] = _REVIEW.decode(value or b"")
        for number, review in zip(reviews, self.encoder.encode([*reviews.values()]), strict=True):
            if review is not reviews[number]:
                values[number] = _rewritten(values[number] or b"", review)
                self.scored += 1
        return values

    def _group_has_caught_up(self, consumer: KafkaConsumer) -> bool:
        every = [TopicPartition(self.source, n) for n in consumer.partitions_for_topic(self.source)]
        firsts, ends = consumer.beginning_offsets(every), consumer.end_offsets(every)
        return bool(every) and all(
            max(consumer.committed(each) or 0, firsts[each]) >= ends[each] for each in every
        )


def _to_send(value: bytes | None, record: Any) -> bytes | None:
    """A tombstone stays one. What is cut, or emptied, would have been a dead letter anyway."""
    if value is None:
        return None if record.key else b""
    return value[:MAX_DEAD_VALUE_BYTES]


def _rewritten(message: bytes, review: Review) -> bytes:
    try:
        return msgspec.json.encode({**decode_json(_FIELDS, message), "signals": review.signals})
    except BadMessage:  # A field that starcast ignores has a name that is not UTF-8.
        return msgspec.json.encode(review)


def _poll(consumer: KafkaConsumer) -> list[Any]:
    """A new group starts at the oldest messages. None is passed over in silence."""
    # kafka-python forgets a join that new metadata began, if it outlasts one poll, and then hangs.
    if consumer._coordinator.rejoining:
        consumer._coordinator.request_rejoin()
    try:
        fetched = consumer.poll(POLL_MS, max_records=2 * BATCH_REVIEWS)
    except errors.NoOffsetForPartitionError as error:
        consumer.seek_to_beginning(*error.args[0])
        return []
    except (errors.OffsetOutOfRangeError, errors.LogTruncationError) as error:
        partitions = getattr(error, "divergent_offsets", error.args[0])
        for topic, number in partitions:
            log.warning("%s has lost messages of partition %d; reading what is left", topic, number)
        consumer.seek_to_beginning(*partitions)
        return []
    return [record for records in fetched.values() for record in records]
