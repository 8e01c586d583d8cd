"""What `starcast replay` prints and writes. The reviews are synthetic."""

import csv
import json
import os
import pty
import subprocess
import termios
from contextlib import suppress

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from producers.events import Review, encode
from producers.synthetic import synthetic_reviews
from tests.driving import STARCAST, error_of, in_process_json, starcast

HOUR_S = 3600
REVIEWS = [
    replace(review, timestamp=1e9 + n * HOUR_S, rating=review.rating if n % 50 else None)
    for n, review in enumerate(synthetic_reviews(9000))
]


@pytest.fixture
def dump(tmp_path):
    def dump(reviews):
        path = tmp_path / "reviews.jsonl"
        path.write_bytes(b"\n".join(map(encode, reviews)))
        return path

    return dump


def replayed(path, *options):
    predictions = path.with_name("predictions.jsonl")
    summary = in_process_json("replay", path, "--predictions", predictions, *options)
    return summary, list(map(json.loads, predictions.read_bytes().splitlines()))


def rmse(rows, predicted):
    return pytest.approx(np.sqrt(np.mean([(row[predicted] - row["rating"]) ** 2 for row in rows])))


@pytest.mark.parametrize("delay_hours", [0, 72])
def test_the_summary_agrees_with_a_recount_of_the_predictions(dump, delay_hours):
    summary, rows = replayed(dump(REVIEWS[::-1]), "--delay", f"{delay_hours}h")
    assert [(row["review_id"], row["rating"]) for row in rows] == [
        (review.review_id, review.rating) for review in REVIEWS
    ]
    stars, histories = [], {}
    for n, row in enumerate(rows):
        if (earlier := n - max(delay_hours, 1)) >= 0 and rows[earlier]["rating"]:
            stars.append(rows[earlier]["rating"])
            histories.setdefault(rows[earlier]["reviewer_id"], []).append(earlier)
        assert row["model_version"] == len(stars)
        assert row["reviewer_history"] == len(histories.get(row["reviewer_id"], []))
        row["mean"] = sum(stars) / len(stars) if stars else 3

    rated = [row for row in rows if row["rating"]]
    spans = {"0": (0, 0), "1": (1, 1), "2-4": (2, 4), "5-19": (5, 19), "20+": (20, 999)}
    assert [group["history"] for group in summary["by_history"]] == list(spans)
    groups = zip([summary, *summary["by_history"]], [(0, 999), *spans.values()], strict=True)
    for group, (least, most) in groups:
        own = [row for row in rated if least <= row["reviewer_history"] <= most]
        assert (group["rated"], group["rmse"]) == (len(own), rmse(own, "predicted_rating"))
        assert group["running_mean"]["rmse"] == rmse(own, "mean")


def test_a_delay_past_the_horizon_loses_the_stars_as_it_would_live(dump):
    done = starcast("replay", dump(REVIEWS[:100]), "--delay", "2d", "--horizon", "1d", "--json")
    assert json.loads(done.stdout)["rated"] == 0
    assert "past the --horizon" in done.stderr


def test_a_delay_in_a_file_order_that_is_not_time_order_gets_a_warning(dump):
    done = starcast("replay", dump(REVIEWS[99::-1]), "--delay", "2d", "--order", "file")
    assert "not in time order" in done.stderr


def test_content_only_is_the_model_of_a_dump_without_ids_but_still_knows_the_history(dump):
    personal, _ = replayed(dump(REVIEWS))
    plain, rows = replayed(dump(REVIEWS), "--content-only")
    _, anonymous = replayed(dump(replace(r, reviewer_id=None, product_id=None) for r in REVIEWS))
    assert [row["probabilities"] for row in rows] == [row["probabilities"] for row in anonymous]
    assert [g["rated"] for g in plain["by_history"]] == [g["rated"] for g in personal["by_history"]]
    assert personal["rmse"] < plain["rmse"]


def test_copies_are_learned_once_scored_once_and_counted(dump):
    copies = [replace(r, review_id=f"copy-{r.review_id}", product_id="blue") for r in REVIEWS[:99]]
    clean = in_process_json("replay", dump(REVIEWS[:99]))
    assert in_process_json("replay", dump(REVIEWS[:99] + copies)) == clean | {"copies": 99}


def test_predictions_are_the_same_in_each_format_and_no_spreadsheet_runs_them(dump, tmp_path):
    path = dump(
        [Review("=1+1", "@me", "007", "-2+3", 'a;=cmd\n"b"', rating=4), Review("r", text="x")]
    )
    _, rows = replayed(path)
    for name in ("out.csv", "out.parquet"):
        in_process_json("replay", path, "--predictions", tmp_path / name)
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == rows
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        first, second = csv.DictReader(file)
    assert list(first) == list(rows[0])
    texts = [first[key] for key in ("review_id", "reviewer_id", "product_id", "title", "text")]
    assert texts == ["'=1+1", "'@me", "007", "'-2+3", 'a;=cmd\n"b"']
    assert float(first["predicted_rating"]) == rows[0]["predicted_rating"]
    assert (first["rating"], second["rating"]) == ("4.0", "")


def test_a_failed_replay_keeps_its_rejects_and_the_earlier_predictions(tmp_path):
    (tmp_path / "in.csv").write_text("text,rating\nfine,4\nodd,good\nodder,bad\n")
    (tmp_path / "out.csv").write_text("earlier")
    files = ["--rejects", "bad.jsonl", "--predictions", "out.csv"]
    done = starcast("replay", "in.csv", *files, cwd=tmp_path)
    assert "2 of the 3 rows" in error_of(done)
    assert "rejected in.csv line 3: rating 'good' is not a number" in done.stderr
    assert json.loads((tmp_path / "bad.jsonl").read_text().splitlines()[1]) == {
        "file": "in.csv",
        "line": 4,
        "reason": "rating 'bad' is not a number",
        "row": '{"text":"odder","rating":"bad"}',
    }
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "in.csv", "out.csv"]


@pytest.mark.parametrize(
    "arguments",
    [["reviews.jsonl", "--rejects", "./reviews.jsonl"], [".", "--predictions", "p.csv"]],
)
def test_no_output_replaces_the_input_or_joins_it(dump, arguments):
    path = dump(REVIEWS[:5])
    assert "part of the input" in error_of(starcast("replay", *arguments, cwd=path.parent))


def test_a_progress_bar_shows_on_a_terminal_and_nowhere_else(dump):
    path = dump(REVIEWS[:100])
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [STARCAST, "replay", path]
    printed = subprocess.check_output(command, stderr=theirs, text=True)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    assert b"replaying:   0%|" in shown
    assert "replaying" not in starcast("replay", path).stderr
    groups = [line.split()[0] for line in printed.splitlines()[-6:]]
    assert groups == ["0", "1", "2-4", "5-19", "20+", "all"]
