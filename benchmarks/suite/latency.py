"""From sending a review to receiving its prediction, at a steady rate, against the bare loop."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import numpy as np

from benchmarks.suite.inputs import Input
from benchmarks.suite.live import BARE_LOOP
from benchmarks.suite.peers.bare_loop import reading
from benchmarks.suite.session import in_background, peak_mb
from benchmarks.suite.tables import (
    MILLISECONDS,
    Sample,
    in_turn,
    print_comparison,
    print_comparison_head,
)
from producers.cluster import Cluster
from producers.events import Review, encode
from producers.timeline import paced
from producers.topics import Topics
from tests.driving import STARCAST

RATE = 500
WARM_UP, MEASURED = 1000, 4000
STAR_DELAY_S = 1
MAX_SILENCE_S = 60


def worker(session, name, reviews):
    session.empty_redis()
    where = "--kafka", session.kafka, "--redis", session.redis
    return STARCAST, "run", "--name", name, "--scale", reviews.scale, *where


def bare_loop(session, name, reviews):
    never = reviews.count + 1  # It is stopped from outside, like the worker.
    return *BARE_LOOP, session.kafka, name, Topics.of(name).predictions, never


def p99(session, reviews, command_of):
    name, cluster = session.new_name(), Cluster(session.kafka)
    topics = Topics.of(name)
    with cluster.admin() as admin:
        cluster.create_missing(admin, topics)
    first, *rest = msgspec.convert(reviews.originals, list[Review])
    with (
        in_background(*command_of(session, name, reviews), stderr=subprocess.DEVNULL) as child,
        reading(cluster, topics.predictions) as consumer,
        cluster.producer() as producer,
        ThreadPoolExecutor(1) as receiver,
    ):
        _send(producer, topics, paced([first]))
        _receive(consumer, 1)  # The other side has started.
        receiving = receiver.submit(_receive, consumer, len(rest))
        sent_s = _send(producer, topics, paced(rest, RATE, STAR_DELAY_S))
        received_s = receiving.result()
        times_s = [received_s[key] - sent_s[key] for key in sent_s]
        return Sample(1000 * np.percentile(times_s[-MEASURED:], 99), peak_mb(child))


def _send(producer, topics, events):
    """When each review was sent, by its key."""
    sent_s = {}
    for event in events:
        key, is_review = event.review_id.encode(), isinstance(event, Review)
        if is_review:
            sent_s[key] = time.perf_counter()
        producer.send(topics.reviews if is_review else topics.ratings, encode(event), key=key)
    return sent_s


def _receive(consumer, count):
    received_s = {}
    while len(received_s) < count:
        if not (fetched := consumer.poll(1000 * MAX_SILENCE_S)):
            raise RuntimeError(f"only {len(received_s):,} of {count:,} predictions came")
        now_s = time.perf_counter()
        received_s.update((record.key, now_s) for some in fetched.values() for record in some)
    return received_s


def measure(session):
    print_comparison_head()
    reviews = Input("movies", first=WARM_UP + MEASURED)
    sides = {each: partial(p99, session, reviews, each) for each in (worker, bare_loop)}
    ours, bare = in_turn(session.runs, sides).values()
    work = f"Review in to prediction out, p99, at {RATE} a second"
    print_comparison(work, ours, "The bare loop", bare, 3, MILLISECONDS)
