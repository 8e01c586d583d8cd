"""Short ways for tests to drive the engine and the command line."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from model_store.memory import MemoryStore
from producers.events import encode
from producers.scale import Scale
from worker.cli.main import main
from worker.engine import Engine
from worker.settings import Settings

STARCAST = str(Path(sys.executable).with_name("starcast"))
LEARNERS = ["adaptive", "paper"]


def new_engine(learner="adaptive", scale="1:5", dimensions=3, store=None):
    return Engine.create(store or MemoryStore(), Settings(Scale.parse(scale), learner, dimensions))


def feed(engine, events, batch_size=1000, times_s=None, horizon_s=math.inf):
    """Process and commit the events, and return their predictions."""
    events, predictions = list(events), []
    times_s = times_s or [0.0] * len(events)
    for start in range(0, len(events), batch_size):
        part = slice(start, start + batch_size)
        result = engine.process(engine.prepare(events[part], times_s[part]), horizon_s)
        engine.commit(result.commit)
        predictions += result.predictions()
    return predictions


def without_starcast_variables():
    """An environment in which a command cannot reach the servers that a developer's own names."""
    return {key: text for key, text in os.environ.items() if not key.startswith("STARCAST_")}


def starcast(*arguments, **options):
    command = [STARCAST, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def in_process(*arguments, fails=False):
    """A command without a process's start: what it prints, or else its error."""
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(done.exit_code) == fails, done.stderr
    return done.stderr if fails else done.stdout


def in_process_json(*arguments):
    return json.loads(in_process(*arguments, "--json"))


def write_dump(path, reviews):
    path.write_bytes(b"\n".join(map(encode, reviews)))
    return path


def starcast_json(*arguments, **options):
    done = starcast(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def error_of(done):
    """The one line with which a command failed."""
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr.splitlines()[-1]
