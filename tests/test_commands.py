"""The commands that need no server, as whole processes."""

import subprocess
import sys

import pytest

from producers.events import Review, encode
from tests.driving import error_of, starcast, starcast_json


def lines(*reviews):
    return "".join(encode(review).decode() + "\n" for review in reviews)


def test_the_demo_is_seeded_and_says_that_it_is_synthetic():
    first, again = (starcast("demo", "--count", 200, "--port", 0).stdout for _ in range(2))
    assert "Synthetic reviews" in first
    assert "200 predicted, 200 rated" in first
    assert first == again != starcast("demo", "--count", 200, "--port", 0, "--seed", 1).stdout


def test_with_no_terminal_the_demo_of_a_dump_ends_by_itself():
    dump = "oops\n" + lines(*(Review(n, text="fine", rating=n % 10 + 1) for n in range(70)))
    summary = starcast_json("demo", "-", "--port", 0, input=dump)
    assert (summary["scale"], summary["rated"], summary["rejected"]) == ("1:10", 70, 1)


def test_replay_counts_every_kind_of_line_with_the_horizon_on_event_time():
    dump = "oops\n" + lines(
        Review("never-rated", text="meh", timestamp="2020-01-01"),
        Review("rated", text="good", timestamp="2020-03-01"),
        Review("rated", rating=5, timestamp="2020-03-01"),
        Review("rated", rating=1, timestamp="2020-03-01"),
        Review("waiting", text="bad", timestamp="2020-03-02"),
    )
    summary = starcast_json("replay", "-", input=dump)
    expected = {"reviews": 3, "rated": 1, "pending": 1, "rejected": 1, "repeats": 1, "expired": 1}
    assert {key: summary[key] for key in expected} == expected
    # An untrained model predicts the middle of the scale.
    assert [summary[key] for key in ("rmse", "mae", "star_mae")] == pytest.approx([2, 2, 2])
    assert starcast_json("replay", "-", "--horizon", "90d", input=dump)["pending"] == 2


def test_options_come_from_variables_and_no_stars_is_no_error(monkeypatch):
    monkeypatch.setenv("STARCAST_SCALE", "0:10:0.5")
    summary = starcast_json("replay", "-", input=lines(Review("r", text="fine")))
    assert (summary["scale"], summary["rmse"], summary["rolling_mae"]) == ("0:10:0.5", None, None)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["missing.jsonl"], "cannot read missing.jsonl: No such file"),
        (["-", "--scale", "1-5"], "LOW:HIGH"),
        (["-", "--scale", "1:3"], "1:3 is not the file's --scale"),
        (["-", "--column", "stars=x"], "is not FIELD=NAME"),
        (["-", "--delay", "1d"], "the reviews have no times"),
        (["-", "--predictions", "out.xlsx"], "end its name in .jsonl"),
        (["-", "--report", "no/such/folder.html"], "cannot write no/such/folder.html"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(arguments, reason):
    dump = lines(*(Review(number, rating=number) for number in range(1, 11)))
    assert reason in error_of(starcast("replay", *arguments, input=dump))


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("worker.cli.main", ["numpy", "kafka", "redis"]),
        ("worker.cli.output, worker.cli.status_view", ["numba", "river.drift"]),
        (
            "worker.replay.trial, worker.api, worker.cli.output",
            ["kafka", "redis", "pyarrow", "httpx", "jinja2", "tqdm", "dateutil", "river.drift"],
        ),
        ("producers.dump.reader, producers.timeline", ["worker", "model_store", "numba"]),
        ("model_store.redis_store, model_store.memory", ["worker", "producers"]),
    ],
)
def test_imports_stay_light_and_run_one_way(modules, unwanted):
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not set(unwanted) & set(loaded)
