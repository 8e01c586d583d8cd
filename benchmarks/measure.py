"""What the benchmarks share: their input, and the timing of a whole process."""

import json
import random
import subprocess
import sys
import time

from xopen import xopen

from tests.driving import STARCAST, without_starcast_variables

RUNS = 3

# A child starts with its parent's peak memory, so a small process in between starts the command.
_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def read_reviews(dump):
    with xopen(dump) as lines:
        return list(map(json.loads, lines))


def write_copies(dump, copies, path, shuffled=False):
    """Each copy has fresh review and reviewer ids."""
    reviews = read_reviews(dump)
    order = [(copy, review) for copy in range(copies) for review in reviews]
    if shuffled:
        random.Random(0).shuffle(order)
    with path.open("w") as output:
        for copy, review in order:
            ids = {key: f"{copy}-{review[key]}" for key in ("review_id", "reviewer_id")}
            print(json.dumps(review | ids), file=output)
    return len(order)


def starcast(*arguments):
    """Run a command. Returns its seconds and its peak memory in MB."""
    return starcast_printing(*arguments)[1:]


def starcast_printing(*arguments):
    """The same, after what it printed."""
    command = [sys.executable, "-S", "-c", _PEAK_KIB, STARCAST, *map(str, arguments)]
    began_s = time.perf_counter()
    output = subprocess.check_output(command, env=without_starcast_variables(), text=True)
    printed, _, peak_kib = output.rstrip().rpartition("\n")
    return printed, time.perf_counter() - began_s, int(peak_kib) * 1024 / 1e6
