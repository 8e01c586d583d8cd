"""Batches of records from every input partition, from the offsets that Redis holds."""

import time
from collections.abc import Callable, Mapping, Sequence

from kafka import IsolationLevel, KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition
from kafka.errors import LogTruncationError, OffsetOutOfRangeError
from msgspec.structs import replace

from producers.cluster import Topic, offsets_at, partitions_of, require
from worker.live.merge import Lane, Record, merge
from worker.live.resume import READ_ON, OnLoss, resume
from worker.offsets import Offsets, Place, TopicOffsets

MAX_BATCH_RECORDS = 16_000
MAX_BATCH_BYTES = 16 << 20
POLL_MS = 100
LOOK_EVERY_S = 1.0


class Intake:
    def __init__(
        self,
        consumer: KafkaConsumer,
        admin: KafkaAdminClient,
        names: Sequence[str],
        start: Offsets,
        on_loss: OnLoss,
    ) -> None:
        """On a tie, records of the earlier of `names` come first.

        Offsets are asked of `admin`, as the consumer's connection is busy waiting for records.
        """
        self._consumer, self._admin, self._names, self._on_loss = consumer, admin, names, on_loss
        self._resume(start)

    def next_batch(self, slowness: Callable[[Record], float] | None = None) -> list[Record]:
        """What is ready, up to a batch. It is empty if nothing comes for a moment.

        A batch also ends once the `slowness` of its records adds up to 1.
        """
        if time.monotonic() - self._looked_s > LOOK_EVERY_S:
            self._look()
        batch: list[Record] = []
        size, slow = 0, 0.0
        while True:
            for record in merge(list(self._lanes.values()), time.time() * 1000):
                batch.append(record)
                size += len(record.value or b"") + len(record.key or b"")
                slow += slowness(record) if slowness else 0
                if len(batch) >= MAX_BATCH_RECORDS or size >= MAX_BATCH_BYTES or slow >= 1:
                    return batch
            if (batch and self.caught_up) or not self._fetch():
                return batch

    @property
    def caught_up(self) -> bool:
        return not any(lane.records or lane.starved for lane in self._lanes.values())

    def offsets(self) -> Offsets:
        """The place after the last record taken."""
        topics = {name: TopicOffsets(topic.id, {}) for name, topic in self._topics.items()}
        lag = 0
        for (name, partition), lane in self._lanes.items():
            topics[name].places[partition] = place = lane.place
            written_to = self._written_to[TopicPartition(name, partition)]
            lag += max(lane.end, lane.fetched_to, written_to) - place.next
        # Keep the place in topics that this start does not read, for a start that does.
        return replace(self._start, topics=self._start.topics | topics, lag=lag, imported=False)

    def _fetch(self) -> bool:
        """Fetch for the lanes that are empty, which bounds memory. True if any record came."""
        consumer = self._consumer
        consumer.pause(*(partition for partition, lane in self._lanes.items() if lane.records))
        empty = [partition for partition, lane in self._lanes.items() if not lane.records]
        consumer.resume(*empty)
        try:
            fetched = consumer.poll(POLL_MS, max_records=1 << 30)
            # A position also moves past transaction markers and aborted records. Asking for one
            # takes time for every partition, so only those are asked for that must have moved.
            silent = [each for each in empty if self._lanes[each].starved and each not in fetched]
            positions = {each: consumer.position(each, timeout_ms=0) for each in silent}
        except OffsetOutOfRangeError, LogTruncationError:
            self._resume(self.offsets())  # which finds out what is missing
            return False
        positions |= {partition: records[-1].offset + 1 for partition, records in fetched.items()}
        for partition, position in positions.items():
            if position and not self._lanes[partition].fill(fetched.get(partition, ()), position):
                self._read_again(partition)
        return bool(fetched)

    def _look(self) -> None:
        """Ask Kafka whether the topics are as they were, and where each partition ends."""
        if require(self._admin, self._names) != self._topics:
            self._resume(self.offsets())
            return
        for partition, end in offsets_at(self._admin, self._lanes, OffsetSpec.LATEST).items():
            self._lanes[partition].end = end
        self._finish_looking()

    def _resume(self, start: Offsets) -> None:
        """Drop what is fetched, and read every partition from its place."""
        self._start = start
        self._topics: Mapping[str, Topic] = require(self._admin, self._names)
        self._lanes: dict[TopicPartition, Lane] = {}
        for name in self._names:
            topic = self._topics[name]
            partitions = partitions_of({name: topic})
            firsts = offsets_at(self._admin, partitions, OffsetSpec.EARLIEST)
            ends = offsets_at(self._admin, partitions, OffsetSpec.LATEST)
            held = {each.partition: range(firsts[each], ends[each]) for each in partitions}
            places = resume(name, topic.id, held, start.topics.get(name), self._on_loss)
            self._lanes |= {each: Lane(places[each.partition], ends[each]) for each in partitions}
        self._consumer.assign(list(self._lanes))
        for partition, lane in self._lanes.items():
            self._consumer.seek(partition, lane.fetched_to)
        self._finish_looking()

    def _finish_looking(self) -> None:
        """What waits behind an open transaction cannot be read, and is lag all the same."""
        everything = IsolationLevel.READ_UNCOMMITTED
        self._written_to = offsets_at(self._admin, self._lanes, OffsetSpec.LATEST, everything)
        self._looked_s = time.monotonic()

    def _read_again(self, partition: TopicPartition) -> None:
        lane = self._lanes[partition]
        self._on_loss(
            f"topic {partition.topic} has lost the end of partition {partition.partition}, and has "
            f"other messages before offset {lane.place.next} than those that the model read",
            READ_ON,
        )
        first = offsets_at(self._admin, [partition], OffsetSpec.EARLIEST)[partition]
        self._lanes[partition] = Lane(Place(first), lane.end)
        self._consumer.seek(partition, first)
