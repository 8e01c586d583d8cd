"""One model's topics and workers on the real servers, as the live tests see them."""

import json
import subprocess
import time
from contextlib import ExitStack

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from producers.topics import Topics
from tests.driving import STARCAST, starcast_json
from worker.tally import Tally


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


class Deployment(ExitStack):
    def __init__(self, address, name, store, folder):
        super().__init__()
        self.address, self.topics, self.store = address, Topics.of(name), store
        self.admin = self.enter_context(KafkaAdminClient(bootstrap_servers=address))
        self.log = folder / "workers.log"

    def create_topics(self, partitions=1, **configs):
        topics = {
            topic: {"num_partitions": partitions, "configs": configs.get(role, {})}
            for role, topic in self.topics._asdict().items()
        }
        self.admin.create_topics(topics, wait_for_metadata=True)

    def producer(self, **settings):
        return KafkaProducer(bootstrap_servers=self.address, max_request_size=2 << 20, **settings)

    def start(self, *arguments):
        log = self.enter_context(self.log.open("a"))
        process = self.enter_context(subprocess.Popen([STARCAST, *map(str, arguments)], stderr=log))
        self.callback(process.kill)
        return process

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log.read_text())

    def drain(self, *options):
        return starcast_json("run", "--drain", *options)

    def tally(self):
        header = self.store.header()
        return Tally.decode(header.tally) if header else Tally()

    def records(self, topic):
        with KafkaConsumer(bootstrap_servers=self.address, fetch_max_wait_ms=10) as consumer:
            partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
            count = sum(consumer.end_offsets(partitions).values())
            consumer.assign(partitions)
            consumer.seek_to_beginning()
            return [next(consumer) for _ in range(count)]

    def predictions(self):
        return [json.loads(record.value) for record in self.records(self.topics.predictions)]
