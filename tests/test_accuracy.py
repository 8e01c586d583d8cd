"""Error on the real streams, each review predicted before its star is learned."""

import pytest

from benchmarks.measure import read_reviews
from producers.events import Review
from tests.driving import feed, in_process_json, new_engine

# RMSE and star MAE to stay within 0.5% of (adaptive), and 2% of (paper).
REFERENCE = {
    "instruments": ("1:5", (0.637, 0.336), (0.751, 0.465)),
    "shoppers": ("1:5", (0.706, 0.429), (0.808, 0.551)),
    "beers": ("1:20", (2.645, 1.801), (3.096, 2.253)),
    "movies": ("1:10", (1.240, 0.826), (1.562, 1.148)),
}


@pytest.mark.parametrize("stream", REFERENCE)
def test_both_learners_reach_their_reference_error(data, stream):
    scale, adaptive, paper = REFERENCE[stream]
    replay = [
        "replay",
        data / f"{stream}.jsonl.gz",
    ]
    for options, reference, margin in [([], adaptive, 1.005), (["--learner=paper"], paper, 1.02)]:
        summary = in_process_json(*replay, *options)
        assert summary["scale"] == scale
        assert summary["rejected"] == summary["pending"] == 0
        assert summary["rmse"] <= reference[0] * margin
        assert summary["star_mae"] <= reference[1] * margin


def test_many_factors_cost_little(data):
    reviews = [Review(**each) for each in read_reviews(data / "beers.jsonl.gz")[:2000]]
    few, many = (new_engine(scale="1:20", dimensions=d) for d in (3, 64))
    for engine in few, many:
        feed(engine, reviews)
    assert many.summary().rmse < 1.04 * few.summary().rmse
