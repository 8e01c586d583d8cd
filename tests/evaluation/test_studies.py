"""Scores, groups, densities and verdicts, on synthetic reviews."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.events import Review
from worker.evaluation import findings
from worker.evaluation.methods import METHODS
from worker.evaluation.results import Point, Score, Studies
from worker.evaluation.studies import GROUPS, group_starts, study
from worker.scoreboard import Errors, group_of


def score(*maes):
    return Score.of([Errors(1, mae, mae, mae) for mae in maes], [])


def test_a_score_is_the_mean_and_spread_of_its_folds_in_the_scales_own_stars(validation):
    rows = [Review(n, text="x", rating=4.5 if n % 3 else 0.5 + n % 4) for n in range(100)]
    crossed = validation(rows, "0.5:5:0.5")
    found = crossed.run("", {"Majority": METHODS["Majority"]}).scores()["Majority"]
    errors = (0.5 + crossed.stars / 2 - 4.5).reshape(-1, 5)
    maes, rmses = abs(errors).mean(axis=0), np.sqrt((errors**2).mean(axis=0))
    assert [fold.mae for fold in found.folds] == pytest.approx(maes)
    assert (found.mae, found.mae_sd) == pytest.approx((maes.mean(), maes.std(ddof=1)))
    assert (found.rmse, found.rmse_sd) == pytest.approx((rmses.mean(), rmses.std(ddof=1)))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=200))
def test_there_are_six_groups_if_the_counts_allow_and_none_is_empty(counts):
    starts = group_starts(np.array(counts))
    assert len(starts) == min(GROUPS, len(set(counts)))
    assert set(group_of(np.array(counts), starts)) == set(range(len(starts)))


def test_groups_and_densities_are_those_counted_by_hand(validation):
    rng = np.random.default_rng(0)
    owners = [(f"u{rng.geometric(0.02)}", f"p{rng.geometric(0.05)}") for _ in range(2000)]
    rows = [Review(n, *ids, text="x", rating=1 + n % 5) for n, ids in enumerate(owners)]
    crossed = validation([*rows, Review("anonymous", text="x", rating=1)])
    studies = study(crossed, crossed.run("", {"Reg": METHODS["Reg"]}))

    reviewers, products = map(Counter, zip(*owners, strict=True))
    for points, counts in (studies.popularity, products), (studies.activity, reviewers):
        assert len(points) == 6
        assert sum(point.reviews for point in points) == 2000
        most = int(points[-1].label.removesuffix("+"))
        assert points[-1].reviews == sum(count for count in counts.values() if count >= most)
        assert points[-1].reviews == sum(fold.rated for fold in points[-1].methods["Reg"].folds)
    assert len(studies.density) > 3
    for point in studies.density:
        kept = [(i, j) for i, j in owners if min(reviewers[i], products[j]) >= int(point.label)]
        left = [len(set(ids)) for ids in zip(*kept, strict=True)]
        assert point.density == len(kept) / (left[0] * left[1])
        assert len(kept) == sum(fold.rated for fold in point.methods["Reg"].folds)


def test_each_claim_can_hold_fail_or_be_unclear():
    table = {
        "Majority": score(1, 5, 1, 5, 4),
        "MF": score(2, 2, 2, 2, 2),
        "Reg": score(3, 3, 3, 3, 3),
        "Tensor": score(1, 1, 1, 1, 1),
        "starcast": score(2, 2, 2, 2, 2),
    }
    better = table | {"Reg": score(4, 4, 4, 4, 4), "MF": table["Tensor"]}
    points = [Point("1", 5, table), Point("2+", 5, better)]
    by_d = [Point(d, 5, {"Tensor": table["MF"]}) for d in "034"] + [Point("6", 5, table)]
    found = [
        *findings.of_table(table, {}, has_ids=True),
        *findings.of_studies(Studies(points, [], [], by_d, {})),
    ]
    assert {
        each.claim: (each.verdict, each.evidence) for each in found if "in RMSE" not in each.claim
    } == {
        "Tensor beats Reg in MAE": ("holds", "1.000 against 3.000"),
        "Reg beats MF in MAE": ("fails", "3.000 against 2.000"),
        "MF beats Majority in MAE": ("unclear", "2.000 against 3.200"),
        "starcast has the lowest RMSE": ("fails", "2.000 against 1.000 for Tensor"),
        "Tensor's gain over Reg is larger on unpopular products": ("fails", "66.7% against 75.0%"),
        "Tensor's gain over MF is larger on unpopular products": ("holds", "50.0% against 0.0%"),
        "Tensor beats itself with no factors in MAE": ("unclear", "2.000 against 2.000"),
        "D = 4 is enough for Tensor's MAE, to within 1%": (
            "fails",
            "2.000 against 1.000 for D = 6",
        ),
    }
