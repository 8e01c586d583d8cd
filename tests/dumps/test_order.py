import json
import random
from contextlib import closing
from operator import itemgetter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.dump.row import Row
from producers.dump.spool import Spool
from producers.events import encode
from producers.synthetic import synthetic_reviews
from tests.dumps.reading import as_json_lines, read

RECORDS = [json.loads(encode(review)) for review in synthetic_reviews(2000)]


@given(st.lists(st.integers(0, 300), max_size=60), st.randoms(), st.integers(1, 3000))
def test_a_spool_gives_any_rows_in_any_order_however_small_its_runs(lengths, rng, run_bytes):
    rows = [Row(str(number), text="é" * length) for number, length in enumerate(lengths)]
    order = rng.sample(range(len(rows)), rng.randint(0, len(rows)))
    with patch("producers.dump.spool.RUN_BYTES", run_bytes), closing(Spool()) as spool:
        for _ in range(2):
            spool.add(rows[:7])
            spool.add(rows[7:])
            found = [row for chunk in spool.drain(np.array(order, np.int64)) for row in chunk]
            assert found == [rows[number] for number in order]


def test_files_are_merged_by_time_with_ties_in_file_order_and_the_untimed_last(save, monkeypatch):
    monkeypatch.setattr("producers.dump.spool.RUN_BYTES", 20_000)
    rng = random.Random(1)
    records = [r | {"timestamp": rng.choice([None, *range(10**9, 10**9 + 99)])} for r in RECORDS]
    files = save(as_json_lines(records[:900]), "a"), save(as_json_lines(records[900:]), "b")
    expected = sorted(records, key=lambda record: record["timestamp"] or 2e9)
    assert read(*files).column("review_id") == [r["review_id"] for r in expected]
    assert read(*files, by_time=False).column("review_id") == [r["review_id"] for r in records]


def test_with_no_times_an_unsorted_file_keeps_its_order(save):
    assert read(save(as_json_lines(RECORDS))).column("review_id") == [
        r["review_id"] for r in RECORDS
    ]


@pytest.mark.parametrize("time", [{}, {"timestamp": "2021-01-01"}], ids=["none", "all one"])
@pytest.mark.parametrize(
    "key",
    [*map(itemgetter, ["rating", "product_id", "reviewer_id"]), lambda r: r["rating"] > 3],
    ids=["star", "product", "reviewer", "bad then good"],
)
def test_with_no_times_to_go_by_a_sorted_file_is_shuffled(save, key, time):
    found = read(save(as_json_lines(r | time for r in sorted(RECORDS, key=key))))
    assert "shuffled" in found.dump.order
    stars = found.column("rating")
    assert abs(np.corrcoef(stars[1:], stars[:-1])[0, 1]) < 0.07
    for ids in map(np.array, [found.column("product_id"), found.column("reviewer_id")]):
        assert (ids[1:] == ids[:-1]).mean() < 0.02


def test_stars_sorted_within_each_day_are_shuffled_within_it(save):
    records = [r | {"timestamp": f"2021-01-0{1 + n % 9}"} for n, r in enumerate(RECORDS)]
    found = read(save(as_json_lines(sorted(records, key=itemgetter("rating")))))
    stars, times = found.column("rating"), found.column("timestamp")
    assert times == sorted(times)
    assert abs(np.corrcoef(stars[1:], stars[:-1])[0, 1]) < 0.07


def test_times_that_only_repeat_an_order_by_star_get_a_warning(save, caplog):
    by_star = sorted(RECORDS, key=itemgetter("rating"))
    read(save(as_json_lines(r | {"timestamp": 10**9 + n} for n, r in enumerate(by_star))))
    assert "flatters the error" in caplog.text
