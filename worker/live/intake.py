"""Batches of records from every input partition, from the offsets that Redis holds."""

import time
from collections.abc import Mapping, Sequence

from kafka import IsolationLevel, KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition
from kafka.errors import LogTruncationError, OffsetOutOfRangeError

from producers.cluster import Topic, describe
from producers.errors import InputError, KafkaAway
from worker.live.merge import Lane, Record, merge
from worker.live.offsets import Offsets, TopicOffsets

MAX_BATCH_RECORDS = 8000
MAX_BATCH_BYTES = 8 << 20
POLL_MS = 100
LOOK_EVERY_S = 1.0


class LostPlace(InputError):
    """Kafka no longer has the place that the model had read to."""


class Intake:
    def __init__(
        self, consumer: KafkaConsumer, admin: KafkaAdminClient, names: Sequence[str], start: Offsets
    ) -> None:
        """On a tie, records of the earlier of `names` come first."""
        self._consumer, self._admin, self._names = consumer, admin, names
        self._ids = {name: topic.id for name, topic in start.topics.items() if name in names}
        self._start = start
        self._lanes: dict[TopicPartition, Lane] = {}
        self._look()

    def next_batch(self) -> list[Record]:
        """What is ready, up to a batch. It is empty if nothing comes for a moment."""
        if time.monotonic() - self._looked_s > LOOK_EVERY_S:
            self._look()
        batch: list[Record] = []
        size, lanes = 0, list(self._lanes.values())
        while True:
            for record in merge(lanes):
                batch.append(record)
                size += len(record.value or b"")
                if len(batch) >= MAX_BATCH_RECORDS or size >= MAX_BATCH_BYTES:
                    return batch
            if (batch and self.caught_up) or not self._fetch():
                return batch

    @property
    def caught_up(self) -> bool:
        return not any(lane.records or lane.starved for lane in self._lanes.values())

    def offsets(self) -> Offsets:
        """The place after the last batch."""
        topics = {name: TopicOffsets(id, {}) for name, id in self._ids.items()}
        lag = 0
        for (name, partition), lane in self._lanes.items():
            topics[name].next[partition] = lane.next_offset
            lag += max(lane.end, lane.fetched_to) - lane.next_offset
        # Keep the place in topics that this start does not read, for a start that does.
        return Offsets(self._start.topics | topics, lag)

    def _fetch(self) -> bool:
        """Fetch for the lanes that are empty, which bounds memory. True if any record came."""
        consumer = self._consumer
        consumer.pause(*(partition for partition, lane in self._lanes.items() if lane.records))
        empty = [partition for partition, lane in self._lanes.items() if not lane.records]
        consumer.resume(*empty)
        try:
            fetched = consumer.poll(POLL_MS, max_records=1 << 30)
        except (OffsetOutOfRangeError, LogTruncationError) as error:
            raise LostPlace(f"Kafka no longer has the next message to read ({error})") from None
        for partition in empty:
            lane = self._lanes[partition]
            lane.records.extend(fetched.get(partition, ()))
            # The position also moves past transaction markers and aborted records.
            lane.fetched_to = consumer.position(partition, timeout_ms=0) or lane.fetched_to
        return bool(fetched)

    def _look(self) -> None:
        """Ask Kafka which partitions there are, and where each ends."""
        topics = describe(self._admin, self._names)
        for name in self._names:
            if name not in topics:
                raise KafkaAway(f"topic {name} is not available")
            if self._ids.setdefault(name, topics[name].id) != topics[name].id:
                raise LostPlace(f"topic {name} was recreated since the model last read it")
        self._assign(topics)
        for partition, end in self._ask(list(self._lanes), OffsetSpec.LATEST).items():
            self._lanes[partition].end = end
        self._looked_s = time.monotonic()

    def _assign(self, topics: Mapping[str, Topic]) -> None:
        partitions = [
            TopicPartition(name, number)
            for name in self._names
            for number in range(topics[name].partitions)
        ]
        if not (new := [partition for partition in partitions if partition not in self._lanes]):
            return
        for partition, first in self._ask(new, OffsetSpec.EARLIEST).items():
            stored = self._start.topics.get(partition.topic)
            offset = stored.next.get(partition.partition, first) if stored else first
            self._lanes[partition] = Lane(offset)
        self._lanes = {partition: self._lanes[partition] for partition in partitions}
        self._consumer.assign(partitions)
        for partition, lane in self._lanes.items():
            self._consumer.seek(partition, lane.fetched_to)

    def _ask(self, partitions: list[TopicPartition], spec: OffsetSpec) -> dict[TopicPartition, int]:
        # On the admin's connection, as the consumer's is busy with a fetch that waits for records.
        found = self._admin.list_partition_offsets(
            dict.fromkeys(partitions, spec), IsolationLevel.READ_COMMITTED
        )
        return {partition: found[partition].offset for partition in partitions}
