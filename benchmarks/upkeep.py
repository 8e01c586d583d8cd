"""Time export, import and forget on a real Redis: python -m benchmarks.upkeep

The models are synthetic. Each reviewer has five learned reviews, and one in twenty a waiting one.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.measure import starcast
from benchmarks.streams import print_row
from model_store.contract import PAGE_ENTRIES, fingerprint
from model_store.model_file import Part
from model_store.redis_store import RedisStore
from producers.synthetic import synthetic_reviews
from producers.timeline import StarDelay
from tests.driving import feed, new_engine
from tests.servers.redis_server import start_redis
from worker.row_set import as_bytes

REVIEWERS = 10_000, 100_000, 1_000_000


def fill(store, reviewers):
    engine, rng = new_engine(store=store), np.random.default_rng(0)
    engine.table[:] = rng.random(engine.table.shape)  # as hard to pack as a table can be
    commit = engine.process(engine.prepare([], [])).commit
    commit.changed_terms = lambda: np.arange(len(engine.table), dtype=np.uint32)
    engine.commit(commit)
    feed(engine, (StarDelay(0).hold(each, 0) for each in synthetic_reviews(reviewers // 20)))
    for first in range(0, reviewers, PAGE_ENTRIES):
        ids = [f"reviewer-{number}" for number in range(first, first + PAGE_ENTRIES)]
        rows = as_bytes(rng.random((len(ids), len(engine.learner.new_reviewer)), np.float32))
        learned = [fingerprint(f"{each}-{number}") for each in ids for number in range(5)]
        part = Part(rows={"reviewers": dict(zip(ids, rows, strict=True))}, learned=learned)
        part.add_to(store, engine.header)


def main():
    print_row("Reviewers", "File", "`export`", "`import`", "`forget`")
    with tempfile.TemporaryDirectory() as folder, start_redis(Path(folder)) as redis:
        for reviewers in REVIEWERS:
            name, file = f"model-{reviewers}", Path(folder, "model")
            with closing(RedisStore(redis.url, name)) as store, store.lease.borrowed():
                fill(store, reviewers)
            commands = ["export", file], ["import", file, "--replace"], ["forget", "reviewer-7"]
            runs = [starcast(*each, "--redis", redis.url, "--name", name) for each in commands]
            cells = (f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in runs)
            print_row(f"{reviewers:,}", f"{file.stat().st_size / 1e6:.0f} MB", *cells)


if __name__ == "__main__":
    main()
