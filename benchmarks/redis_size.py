"""Redis's memory for a million of each thing, and the bytes that it writes for a review.

python -m benchmarks.redis_size DUMP SCALE, on JSON Lines in starcast's schema.
"""

import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import msgspec
from xopen import xopen

from benchmarks.measure import starcast
from model_store.contract import Commit, fingerprint
from model_store.redis_store import RedisStore
from producers.events import Review, Star
from producers.publisher import Publisher
from producers.timeline import paced
from tests.deployment import Deployment
from tests.driving import new_engine
from tests.servers.kafka_server import start_kafka
from tests.servers.launch import wait_until
from tests.servers.redis_groups import Node

COUNT, PER_COMMIT = 1_000_000, 5000
WRITTEN_REVIEWS = 20_000


def memory_for_each(folder, scale, commit_of):
    """`commit_of(engine, numbers)` makes the commit that adds those."""
    with Node(folder, 'save ""') as node, closing(RedisStore(node.url, "size")) as store:
        store.lease.acquire()
        engine = new_engine(scale=scale, store=store)
        before = node.info()["used_memory"]
        for first in range(0, COUNT, PER_COMMIT):
            engine.commit(commit_of(engine, range(first, first + PER_COMMIT)))
        store.close()  # which frees Redis's buffers for it
        return (node.info()["used_memory"] - before) / COUNT


def things(reviews):
    def rows(kind, id_of):
        def commit_of(engine, numbers):
            row = getattr(engine.learner, f"new_{kind}").tobytes()
            return Commit(engine.header, rows={f"{kind}s": {id_of(n): row for n in numbers}})

        return commit_of

    def waiting(event_of):
        def commit_of(engine, numbers):
            events = list(map(event_of, numbers))
            return engine.process(engine.prepare(events, [1.8e9 + n for n in numbers])).commit

        return commit_of

    def learned(engine, numbers):
        return Commit(engine.header, learned=[fingerprint(str(n)) for n in numbers])

    def review(number):
        whole = reviews[number % len(reviews)]
        return msgspec.structs.replace(whole, review_id=short(number), rating=None)

    short, long = "{:014}".format, lambda number: str(uuid.UUID(int=number))
    words = sum(len(f"{r.title or ''}{r.text or ''}".encode()) for r in reviews) / len(reviews)
    return {
        "reviewer, 14-character id": rows("reviewer", short),
        "reviewer, UUID": rows("reviewer", long),
        "product, 14-character id": rows("product", short),
        "product, UUID": rows("product", long),
        f"waiting review, {words:,.0f} B of words": waiting(review),
        "waiting star": waiting(lambda number: Star(short(number), 1.0)),
        "learned id": learned,
    }


def written_for_each(folder, kafka, scale, reviews, rate):
    """The growth of the append-only file. With no rate, the worker meets a backlog."""
    name, never_rewritten = f"rate-{rate}", "appendonly yes\nauto-aof-rewrite-percentage 0"
    with (
        Node(folder, f'save ""\n{never_rewritten}') as node,
        closing(RedisStore(node.url, name)) as store,
        Deployment(kafka, name, store, folder) as live,
        Publisher(kafka, name=name) as publisher,
    ):
        run = ["run", "--kafka", kafka, "--redis", node.url, "--name", name, "--scale", scale]
        starcast(*run, "--drain")
        before = node.info()["aof_current_size"]
        if rate:
            live.start(*run)
            live.wait_for_log("learning model")
        publisher.send(paced(reviews, rate or float("inf"), delay_s=1))
        if not rate:
            live.start(*run)
        wait_until(live.at_rest)
        return (node.info()["aof_current_size"] - before) / len(reviews)


def main(dump, scale, folder):
    with xopen(dump, "rb") as lines:
        reviews = [msgspec.json.decode(line, type=Review) for line in lines]
    for thing, commit_of in things(reviews).items():
        size = memory_for_each(folder, scale, commit_of)
        print(f"{size:>8,.0f} B of memory a {thing}", flush=True)
    with start_kafka(folder) as broker:
        for rate in (None, 1000, 100):
            size = written_for_each(folder, broker.address, scale, reviews[:WRITTEN_REVIEWS], rate)
            pace = f"at {rate:,} a second" if rate else "in a backlog"
            print(f"{size:>8,.0f} B written for a review {pace}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="starcast-") as scratch:
        main(sys.argv[1], sys.argv[2], Path(scratch))
