"""Merges fetched partitions into one stream, by Kafka's record timestamps.

Without this, a worker with a backlog would predict a whole topic before it learned any star.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Protocol

from worker.offsets import Mark, Offsets, Place


class Record(Protocol):
    """What is used of kafka-python's `ConsumerRecord`."""

    topic: str
    partition: int
    offset: int
    leader_epoch: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


class Lane:
    """One partition. It fetches the last record read again, to see that Kafka still has it."""

    def __init__(self, start: Place, end: int) -> None:
        self._start = start
        self.fetched_to = start.last_read.offset if start.last_read else start.next
        self.end = end  # the partition's, when it was last asked for
        self.records: deque[Record] = deque()
        self.taken: Record | None = None  # the latest

    def fill(self, records: Sequence[Record], fetched_to: int) -> bool:
        """False if the first records show that Kafka has other ones where those read were."""
        if records and records[0].offset < self._start.next:
            if _mark(records[0]) != self._start.last_read:
                return False
            records = records[1:]
        self.records.extend(records)
        self.fetched_to = fetched_to
        return True

    @property
    def place(self) -> Place:
        next_offset = self.records[0].offset if self.records else self.fetched_to
        last_read = _mark(self.taken) if self.taken else self._start.last_read
        return Place(max(next_offset, self._start.next), last_read)

    @property
    def starved(self) -> bool:
        """It has records in Kafka and none here, and they may be the oldest of all."""
        return not self.records and self.fetched_to < self.end


def merge(lanes: Sequence[Lane], now_ms: float) -> Iterator[Record]:
    """Take records, oldest first, until a lane is starved. On a tie the earlier lane goes first."""

    def head(at: int) -> tuple[int, int]:
        # One stamped in the future would hold up its partition for as long as any other is busy.
        timestamp = lanes[at].records[0].timestamp
        return timestamp if timestamp <= now_ms else 0, at

    if any(lane.starved for lane in lanes):
        return
    heads = sorted(head(at) for at, lane in enumerate(lanes) if lane.records)
    while heads:
        at = heads[0][1]
        lane = lanes[at]
        lane.taken = lane.records.popleft()
        yield lane.taken
        if lane.records:
            heapq.heapreplace(heads, head(at))
        elif lane.starved:
            return
        else:
            heapq.heappop(heads)


def offsets_after(start: Offsets, records: Sequence[Record], lag: int) -> Offsets:
    """Once these, the next ones from `start`, are read too."""
    later = Offsets.decode(start.encode())
    for record in records:
        place = Place(record.offset + 1, _mark(record))
        later.topics[record.topic].places[record.partition] = place
    later.lag = lag
    return later


def _mark(record: Record) -> Mark:
    return Mark(record.offset, record.leader_epoch)
