"""Reviews a second through each interface: python -m benchmarks.throughput DUMP SCALE [COPIES]

Commands are timed as whole processes, start-up included, on servers that this script starts.
"""

import json
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.measure import RUNS, starcast, write_copies
from tests.servers.kafka_server import start_kafka
from tests.servers.redis_server import start_redis
from worker import Model


def in_process(reviews, scale):
    began_s, model = time.perf_counter(), Model(scale)
    for review in reviews:
        rest = {key: review.get(key) for key in ("title", "reviewer_id", "product_id")}
        model.predict(review["text"], **rest)
        model.learn(review["text"], review["rating"], **rest)
    return time.perf_counter() - began_s


def report(what, count, times):
    print(f"{what:<26}{count:>10,} reviews {count / statistics.median(times):>9,.0f} a second")


def main(dump, scale, copies, folder):
    path = folder / "reviews.jsonl"
    count = write_copies(dump, copies, path)
    starcast("demo", "--count", 1)  # compiles the model
    streamed = [path, "--order", "file", "--scale", scale]
    times = [starcast("replay", *streamed)[0] for _ in range(RUNS)]
    report("replay", count, times)

    with path.open() as lines:
        few = list(map(json.loads, islice(lines, 5000)))
    report("Model.predict and learn", len(few), [in_process(few, scale) for _ in range(RUNS)])

    (folder / "kafka").mkdir()
    (folder / "redis").mkdir()
    with start_kafka(folder / "kafka") as broker, start_redis(folder / "redis") as store:
        publishing, draining = [], []
        for run in range(RUNS):
            where = ["--kafka", broker.address, "--name", f"run-{run}"]
            publishing.append(starcast("publish", *streamed, *where)[0])
            drain = ["run", "--drain", "--scale", scale, "--redis", store.url, *where]
            draining.append(starcast(*drain)[0])
    report("publish", count, publishing)
    report("run --drain", count, draining)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="starcast-") as scratch:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 1, Path(scratch))
