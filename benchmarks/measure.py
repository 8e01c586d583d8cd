"""What the benchmarks share: their input, and the timing of a whole process."""

import json
import subprocess
import sys
from typing import NamedTuple

from xopen import xopen

from benchmarks import watcher
from tests.driving import STARCAST, without_starcast_variables


class Process(NamedTuple):
    printed: str
    seconds: float
    peak_mb: float


def read_reviews(dump):
    with xopen(dump) as lines:
        return list(map(json.loads, lines))


def run(*command, **variables):
    """Run a command to its end, with these added to its environment."""
    command, environment = list(map(str, command)), without_starcast_variables() | variables
    watched = [sys.executable, "-S", watcher.__file__, *command]
    done = subprocess.run(watched, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    printed, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak_kib = map(float, figures.split())
    return Process(printed.rstrip(), seconds, peak_kib * 1024 / 1e6)


def starcast(*arguments, **variables):
    return run(STARCAST, *arguments, **variables)
