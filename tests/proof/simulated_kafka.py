"""Topics in memory, behind as much of kafka-python's clients as a worker uses.

A real broker cannot be stopped between two steps, or replayed from a seed. The chaos run has one.
"""

from collections import defaultdict, namedtuple
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace

from kafka import OffsetSpec, errors
from kafka.future import Future

from producers.cluster import Cluster

Record = namedtuple("Record", "topic partition offset leader_epoch timestamp key value headers")


class Broker:
    def __init__(self, topics):
        self.partitions = {topic: [[]] for topic in topics}
        self.groups = defaultdict(dict)

    def append(self, topic, value, key=None, headers=None, partition=0, timestamp=0):
        partition %= len(self.partitions[topic])
        log = self.partitions[topic][partition]
        log.append(Record(topic, partition, len(log), 0, timestamp, key, value, headers or []))

    def log(self, partition):
        return self.partitions[partition.topic][partition.partition]

    def records(self, topic):
        return [record for log in self.partitions[topic] for record in log]


class SimulatedCluster(Cluster):
    def __init__(self, broker, process):
        super().__init__("simulated")
        self._broker, self._process = broker, process

    def _connect(self, kind, **overrides):
        return _Client(self._broker, self._process)


class _Client(AbstractContextManager):
    """Admin client, consumer and producer in one."""

    def __init__(self, broker, process):
        self._broker, self._process = broker, process
        self._fetcher = SimpleNamespace(PartitionRecords=object)
        self._manager = SimpleNamespace(cluster=SimpleNamespace(_coordinators={}))
        self._positions, self._paused = {}, set()

    def __exit__(self, *_):
        pass

    def close_within(self, timeout_s):
        pass

    def describe_topics(self, names):
        logs = self._broker.partitions
        return [{"name": n, "topic_id": n, "partitions": logs[n], "error_code": 0} for n in names]

    def list_partition_offsets(self, specs, isolation):
        return {
            each: SimpleNamespace(offset=len(self._broker.log(each)) * (spec == OffsetSpec.LATEST))
            for each, spec in specs.items()
        }

    def list_group_offsets(self, names):
        if self._process.pause("group"):
            raise errors.KafkaConnectionError()
        return {name: self._broker.groups[name] for name in names}

    def alter_group_offsets(self, name, offsets):
        self._broker.groups[name] |= offsets
        return {}

    def assign(self, partitions):
        self._positions = dict.fromkeys(partitions, 0)

    def seek(self, partition, offset):
        self._positions[partition] = offset

    def position(self, partition, timeout_ms):
        return self._positions[partition]

    def pause(self, *partitions):
        self._paused.update(partitions)

    def resume(self, *partitions):
        self._paused.difference_update(partitions)

    def poll(self, timeout_ms, max_records):
        if self._process.pause("fetch"):
            raise errors.KafkaConnectionError()
        fetched = {}
        for partition, at in self._positions.items():
            if partition not in self._paused and (more := self._broker.log(partition)[at : at + 2]):
                fetched[partition] = more
                self._positions[partition] += len(more)
        return fetched

    def burst(self):
        return nullcontext()

    def send(self, topic, value, key, headers):
        fault, future = self._process.pause("send"), Future()

        def deliver():
            self._broker.append(topic, value, key, headers)
            if fault == "reply lost":
                future.failure(errors.KafkaTimeoutError())
            else:
                future.success(None)

        if fault == "request lost":
            future.failure(errors.KafkaTimeoutError())
        elif fault == "request late":
            self._process.unsent.append(deliver)
        else:
            deliver()
        return future
