"""Reviews a second through each interface: python -m benchmarks.throughput DUMP SCALE [COPIES]

Commands are timed as whole processes, start-up included, on servers that this script starts.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from xopen import xopen

from tests.driving import STARCAST
from tests.servers.kafka_server import start_kafka
from tests.servers.redis_server import start_redis
from worker import Model

RUNS = 3


def write_copies(dump, copies, path):
    """Each copy has fresh review and reviewer ids."""
    with xopen(dump) as lines:
        reviews = list(map(json.loads, lines))
    with path.open("w") as output:
        for copy in range(copies):
            for review in reviews:
                ids = {key: f"{copy}-{review[key]}" for key in ("review_id", "reviewer_id")}
                print(json.dumps(review | ids), file=output)
    return len(reviews) * copies


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def starcast(*arguments):
    clean = {key: text for key, text in os.environ.items() if not key.startswith("STARCAST_")}
    subprocess.run([STARCAST, *map(str, arguments)], env=clean, check=True, capture_output=True)


def in_process(reviews, scale):
    model = Model(scale)
    for review in reviews:
        rest = {key: review.get(key) for key in ("title", "reviewer_id", "product_id")}
        model.predict(review["text"], **rest)
        model.learn(review["text"], review["rating"], **rest)


def report(what, count, times):
    print(f"{what:<26}{count:>10,} reviews {count / statistics.median(times):>9,.0f} a second")


def main(dump, scale, copies, folder):
    path = folder / "reviews.jsonl"
    count = write_copies(dump, copies, path)
    starcast("demo", "--count", 1)  # compiles the model
    times = [seconds(starcast, "replay", path, "--scale", scale) for _ in range(RUNS)]
    report("replay", count, times)

    with path.open() as lines:
        few = list(map(json.loads, islice(lines, 5000)))
    report(
        "Model.predict and learn", len(few), [seconds(in_process, few, scale) for _ in range(RUNS)]
    )

    (folder / "kafka").mkdir()
    (folder / "redis").mkdir()
    with start_kafka(folder / "kafka") as broker, start_redis(folder / "redis") as store:
        publishing, draining = [], []
        for run in range(RUNS):
            where = ["--kafka", broker.address, "--name", f"run-{run}"]
            publishing.append(seconds(starcast, "publish", path, *where))
            drain = ["run", "--drain", "--scale", scale, "--redis", store.url, *where]
            draining.append(seconds(starcast, *drain))
    report("publish", count, publishing)
    report("run --drain", count, draining)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="starcast-") as scratch:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 1, Path(scratch))
