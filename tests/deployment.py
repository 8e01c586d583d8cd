"""One model's topics and workers on the real servers, as the live tests see them."""

import json
import re
import subprocess
from contextlib import ExitStack, suppress
from functools import cached_property

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from model_store.errors import Doubt
from producers.topics import Topics
from tests.driving import STARCAST, starcast_json
from tests.servers.launch import wait_until
from worker.offsets import Offsets
from worker.tally import Tally


def messages_read(stored_offsets):
    topics = Offsets.decode(stored_offsets).topics.values()
    return sum(place.next for topic in topics for place in topic.places.values())


class Deployment(ExitStack):
    def __init__(self, address, name, store, folder):
        super().__init__()
        self.address, self.topics, self.store = address, Topics.of(name), store
        self.log = folder / "workers.log"

    @cached_property
    def admin(self):
        return self.enter_context(KafkaAdminClient(bootstrap_servers=self.address))

    def create_topics(self, partitions=1, **configs):
        topics = {
            topic: {"num_partitions": partitions, "configs": configs.get(role, {})}
            for role, topic in self.topics._asdict().items()
        }
        self.admin.create_topics(topics, wait_for_metadata=True)

    def producer(self, **settings):
        settings = {"max_request_size": 2 << 20} | settings
        return KafkaProducer(bootstrap_servers=self.address, **settings)

    def send(self, topic, *messages):
        """Each is a value or a (key, value). Bytes and None go as they are, the rest as JSON."""
        with self.producer() as producer:
            for message in messages:
                pair = message if isinstance(message, tuple) else (None, message)
                key, value = (
                    each if isinstance(each, bytes | None) else json.dumps(each).encode()
                    for each in pair
                )
                producer.send(topic, value, key)

    def create(self, *topics):
        self.admin.create_topics(list(topics), wait_for_metadata=True)

    def start(self, *arguments):
        log = self.enter_context(self.log.open("a"))
        process = self.enter_context(subprocess.Popen([STARCAST, *map(str, arguments)], stderr=log))
        self.callback(process.kill)
        return process

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log.read_text())

    def wait_for_url(self, saying):
        return wait_until(lambda: re.search(f"{saying}.* on (http\\S+)", self.log.read_text()))[1]

    def drain(self, *options):
        return starcast_json("run", "--drain", *options)

    def tally(self):
        header = self.store.header()
        return Tally.decode(header.tally) if header else Tally()

    def wait_for_stars(self, more=1):
        """Through any outage of Redis."""

        def rated():
            with suppress(Doubt):
                return self.tally().rated
            return 0

        start = wait_until(rated)
        wait_until(lambda: rated() >= start + more)

    def at_rest(self):
        """Whether every message is committed, and every prediction confirmed."""
        read = messages_read(self.store.header().offsets)
        return read == sum(map(self.count, self.topics[:2])) and not self.store.outbox()

    def count(self, topic):
        with self._reader(topic) as consumer:
            return sum(consumer.end_offsets(list(consumer.assignment())).values())

    def records(self, topic):
        with self._reader(topic) as consumer:
            return [next(consumer) for _ in range(self.count(topic))]

    def predictions(self):
        return [json.loads(record.value) for record in self.records(self.topics.predictions)]

    def _reader(self, topic):
        consumer = KafkaConsumer(bootstrap_servers=self.address, fetch_max_wait_ms=10)
        consumer.assign([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
        consumer.seek_to_beginning()
        return consumer
