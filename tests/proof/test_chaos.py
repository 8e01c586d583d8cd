"""`make chaos` in short: three kills, each other fault once, and a lease of one second."""

import os
import re
import subprocess
import sys

import pytest

from producers.events import encode
from producers.synthetic import synthetic_reviews


@pytest.fixture
def dump(tmp_path, redis_server, kafka_server):
    """Real reviews if there are any. The fixtures skip the test where no server can be had."""
    if data := os.environ.get("STARCAST_DATA"):
        return f"{data}/instruments.jsonl.gz"
    path = tmp_path / "synthetic.jsonl"
    path.write_bytes(b"\n".join(map(encode, synthetic_reviews(5000))))
    return path


def chaos(*arguments):
    short = ["--kills=3", "--others=1", "--lease-ms=1000"]
    command = [sys.executable, "-m", "tests.proof", *short, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    counts = re.findall(r"^ *([\d,]+)  (.+)", done.stdout, re.MULTILINE)
    assert counts, done.stderr
    return done.returncode, {name: int(count.replace(",", "")) for count, name in counts}


def test_no_fault_loses_a_star_or_learns_one_twice(dump, tmp_path):
    code, counts = chaos(dump, f"--folder={tmp_path}")
    zeros = ["stars lost", "stars learned twice", "predictions missing", "rows that differ"]
    assert (code, [counts[name] for name in zeros]) == (0, [0, 0, 0, 0]), counts
    assert counts["kill the learner"] == 3
    assert counts["stars learned"] > 500


def test_without_the_commits_checks_the_run_fails(dump, tmp_path):
    code, counts = chaos(dump, "--unchecked", f"--folder={tmp_path}")
    assert code == 1
    assert counts["stars learned twice"]
    assert counts["rows that differ"]
