"""`run --drain` on a backlog, against a bare kafka-python loop and that loop with river."""

import json
import sys
from functools import partial
from typing import NamedTuple

from kafka import TopicPartition

from benchmarks.measure import run, starcast
from benchmarks.suite.inputs import Input
from benchmarks.suite.tables import in_turn, print_comparison, print_comparison_head, rate
from producers.cluster import Cluster
from producers.topics import Topics

BARE_LOOP = sys.executable, "-m", "benchmarks.suite.peers.bare_loop"


class Backlog(NamedTuple):
    name: str
    count: int
    stars: int


def publish(session, reviews):
    name = session.new_name()
    where = "--kafka", session.kafka, "--name", name
    process = starcast("publish", reviews.jsonl, *reviews.streamed, *where, "--json")
    return Backlog(name, json.loads(process.printed)["reviews"], reviews.stars)


def drain(session, backlog):
    session.empty_redis()
    name, topics = session.new_name(), Topics.of(backlog.name)
    process = starcast(
        *("run", "--drain", "--json", "--name", name, "--scale", f"1:{backlog.stars}"),
        *("--kafka", session.kafka, "--redis", session.redis),
        *("--reviews-topic", topics.reviews, "--ratings-topic", topics.ratings),
    )
    learned = json.loads(process.printed)["rated"]
    return rate(
        process, min(learned, _messages(session, Topics.of(name).predictions)), backlog.count
    )


def bare_loop(session, backlog, with_river=False):
    """River's backlog is short, so its start-up is not counted."""
    output, stars = session.new_name(), [backlog.stars] * with_river
    process = run(*BARE_LOOP, session.kafka, backlog.name, output, backlog.count, *stars)
    loop_s = float(process.printed.split()[1])
    return rate(process, _messages(session, output), backlog.count, loop_s if with_river else None)


def _messages(session, topic):
    with Cluster(session.kafka).consumer() as consumer:
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
        return sum(consumer.end_offsets(partitions).values())


def measure(session):
    print_comparison_head()
    copies = max(session.copies // 5, 1)
    for stream, times, for_river, target in ("movies", 1, 4000, 10), ("beers", 2, 12_000, 2):
        reviews = Input(stream, times * copies)
        backlog, short = publish(session, reviews), publish(session, Input(stream, first=for_river))
        sides = {
            "ours": partial(drain, session, backlog),
            "bare": partial(bare_loop, session, backlog),
            "river": partial(bare_loop, session, short, with_river=True),
        }
        ours, bare, river = in_turn(session.runs, sides).values()
        work = f"`run --drain` of {reviews.name}"
        print_comparison(work, ours, "The bare loop", bare, 1 / 3)
        print_comparison(work, ours, f"With river, on the first {for_river:,}", river, target)
