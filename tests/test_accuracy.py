"""Error on the real streams, each review predicted before its star is learned."""

import pytest

from tests.driving import in_process_json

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
