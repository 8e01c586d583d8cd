"""Merges fetched partitions into one stream, by Kafka's record timestamps.

Without this, a worker with a backlog would predict a whole topic before it learned any star.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol


class Record(Protocol):
    """What is used of kafka-python's `ConsumerRecord`."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


@dataclass
class Lane:
    """One partition."""

    fetched_to: int  # the offset that the next fetch starts from
    end: int = 0  # the partition's end when it was last asked for
    records: deque[Record] = field(default_factory=deque)

    @property
    def next_offset(self) -> int:
        return self.records[0].offset if self.records else self.fetched_to

    @property
    def starved(self) -> bool:
        """It has records in Kafka and none here, and they may be the oldest of all."""
        return not self.records and self.fetched_to < self.end


def merge(lanes: Sequence[Lane]) -> Iterator[Record]:
    """Take records, oldest first, until a lane is starved. On a tie the earlier lane goes first."""
    if any(lane.starved for lane in lanes):
        return
    heads = [(lane.records[0].timestamp, at) for at, lane in enumerate(lanes) if lane.records]
    heapq.heapify(heads)
    while heads:
        at = heads[0][1]
        lane = lanes[at]
        yield lane.records.popleft()
        if lane.records:
            heapq.heapreplace(heads, (lane.records[0].timestamp, at))
        elif lane.starved:
            return
        else:
            heapq.heappop(heads)
