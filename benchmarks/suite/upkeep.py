"""The other commands, small and at ten times the size: the time and peak memory of one run each.

The models are synthetic. Each reviewer has five learned reviews, and one in twenty a waiting one.
"""

from contextlib import closing

import numpy as np

from benchmarks.measure import starcast
from benchmarks.streams import print_row
from benchmarks.suite.inputs import Input
from benchmarks.suite.tables import print_head
from model_store.contract import PAGE_ENTRIES, fingerprint
from model_store.model_file import Part
from model_store.redis_store import RedisStore
from producers.synthetic import synthetic_reviews
from producers.timeline import StarDelay
from tests.driving import feed, new_engine
from worker.row_set import as_bytes

REVIEWERS = 100_000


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


def on_a_dump(session, reviews):
    dump, folder = (reviews.jsonl, *reviews.streamed), session.folder
    commands = {
        "`publish`": ["publish", *dump, "--kafka", session.kafka, "--name", session.new_name()],
        "`replay --report`": ["replay", *dump, "--report", folder / "report.html"],
        "`replay --predictions`": ["replay", *dump, "--predictions", folder / "predictions.jsonl"],
        "`replay --delay 3d`, by time": ["replay", reviews.jsonl, "--delay", "3d"],
    }
    return {work: _cell(starcast(*command)) for work, command in commands.items()}


def on_a_model(session, reviewers):
    session.empty_redis()
    name, file = session.new_name(), session.folder / "model"
    with closing(RedisStore(session.redis, name)) as store, store.lease.borrowed():
        fill(store, reviewers)
    commands = {
        "`status`": ["status"],
        "`export`": ["export", file],
        "`import --replace`": ["import", file, "--replace"],
        "`forget`": ["forget", "reviewer-7"],
        "A worker's start and stop": ["run", "--drain", "--kafka", session.kafka],
    }
    where = "--redis", session.redis, "--name", name
    cells = {work: _cell(starcast(*command, *where)) for work, command in commands.items()}
    return cells | {"The model file": f"{file.stat().st_size / 1e6:.0f} MB"}


def _cell(process):
    return f"{process.seconds:.1f} s, {process.peak_mb:,.0f} MB"


def _print_table(columns):
    print_head("Work", *columns)
    for work in next(iter(columns.values())):
        print_row(work, *(column[work] for column in columns.values()))


def measure(session):
    dumps = (Input("movies", copies) for copies in (1, session.copies))
    _print_table({reviews.name: on_a_dump(session, reviews) for reviews in dumps})
    sizes = REVIEWERS, REVIEWERS * session.copies
    _print_table({f"{size:,} reviewers": on_a_model(session, size) for size in sizes})
