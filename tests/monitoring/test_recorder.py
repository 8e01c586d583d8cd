"""What the monitor notices, on synthetic streams in memory."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model_store.heartbeats import Heartbeat
from producers.events import Review, Star
from producers.scale import Scale
from producers.synthetic import eventful_reviews, synthetic_reviews
from tests.driving import feed, new_engine
from tests.monitoring.watching import LEARNER, PRAISE, watch
from worker.engine import Engine
from worker.monitor.drift import MAX_BLOCKS, DriftDetector
from worker.monitor.state import DriftState
from worker.monitor.status import Observer
from worker.tally import OUTCOME


def status_of(engine, heartbeats=LEARNER):
    return Observer(engine.store, heartbeats.copy, 3600).read().status


def outcomes_with(*stretches):
    """Each stretch is a count of stars and their mean error."""
    rng = np.random.default_rng(1)
    errors = np.concatenate([rng.exponential(mean, count) for count, mean in stretches])
    outcomes = np.zeros(len(errors), OUTCOME)
    outcomes["predicted_rating"] = errors
    return outcomes


@pytest.mark.parametrize("scale", ["1:5", "0:100", "0:0.004:0.001"])
def test_drift_is_a_rise_in_the_error_and_neither_a_fall_nor_noise(scale):
    scale, state = Scale.parse(scale), DriftState()
    unit = (scale.high - scale.low) / 4
    outcomes = outcomes_with((5000, 0.8 * unit), (100_000, 0.5 * unit), (5000, 0.75 * unit))
    ((at, before, after),) = DriftDetector(state, scale).rises(outcomes)
    assert 105_000 < at < 105_600
    assert (before / unit, after / unit) == pytest.approx((0.5, 0.75), rel=0.2)
    assert len(state.blocks) < MAX_BLOCKS


@settings(max_examples=20)
@given(st.lists(st.integers(0, 33_000), max_size=12))
def test_a_detector_that_is_rebuilt_anywhere_raises_the_same_alarms(cuts):
    outcomes = outcomes_with((14_000, 0.5), (2000, 0.7), (15_000, 0.4), (2000, 0.6))
    whole, pieces, cuts = DriftState(), DriftState(), sorted(cuts)
    expected = list(DriftDetector(whole, Scale()).rises(outcomes))
    found = [
        rise._replace(outcome=first + rise.outcome)
        for first, part in zip([0, *cuts], np.split(outcomes, cuts), strict=True)
        for rise in DriftDetector(pieces, Scale()).rises(part)
    ]
    assert (len(found), found, pieces) == (2, expected, whole)


def test_the_demos_broken_widget_and_bombing_are_alarms_whatever_the_batches_and_restarts():
    reviews = list(eventful_reviews(22_000))
    whole, pieces = new_engine(), new_engine()
    news = watch(whole, reviews, 8000, now_s=1)
    assert [alarm.kind for alarm in news.alarms if alarm.model_version < 20_000] == ["drift"]
    assert 10_000 < news.alarms[0].model_version < 10_500
    assert [alarm.product_id for alarm in news.alarms if alarm.kind == "bombing"] == ["product-7"]

    for start in range(0, len(reviews), 3370):
        watch(Engine(pieces.store), reviews[start : start + 3370], 777, now_s=1)
    assert (
        pieces.store.journals("alarms", "mismatches")[1]
        == (whole.store.journals("alarms", "mismatches")[1])
    )
    status = status_of(pieces)
    assert status.latest_alarms == news.alarms[::-1]
    assert (status.drift_alarms + status.bombing_alarms, status.bombing_alarms) == (
        len(news.alarms),
        1,
    )
    assert status.mismatches == len(news.mismatches)


def test_a_mismatch_is_an_unlikely_star_by_the_prediction_that_was_published():
    engine = new_engine()
    watch(engine, [Review("early", text=PRAISE), *synthetic_reviews(3000)])
    (published,) = feed(engine, [Review("slip", "ann", title="Superb", text=PRAISE)])
    watch(engine, synthetic_reviews(200, seed=1))
    stars = [
        Star("early", 1),  # It was predicted by a model that knew nothing.
        Review("honest", text=PRAISE, rating=5),
        Review("near", text=PRAISE, rating=4),
        Review("wordless", "reviewer-399", rating=1),
        Star("slip", 1),
    ]
    (mismatch,) = watch(engine, stars).mismatches
    assert (mismatch.review_id, mismatch.reviewer_id, mismatch.product_id) == ("slip", "ann", None)
    assert mismatch.probability == published.probabilities[0] < 0.01
    assert (mismatch.predicted_rating, mismatch.model_version) == (published.predicted_rating, 3000)
    assert status_of(engine).latest_mismatches[0].excerpt == f"Superb — {PRAISE}"


def test_stars_leave_the_hour_and_the_day_with_no_commit_to_push_them_out(monkeypatch):
    engine, reviews, now_s = new_engine(), synthetic_reviews(1111), 1e9 + 50
    for count, ago_s in (1000, 86_500), (100, 3700), (10, 3500), (1, 5):
        watch(engine, [next(reviews) for _ in range(count)], 7, now_s - ago_s)

    for later_s, expected in (0, [11, 111]), (200, [1, 111]), (3700, [0, 111]), (86_400, [0, 0]):
        monkeypatch.setattr(time, "time", lambda later_s=later_s: now_s + later_s)
        windows = status_of(engine).windows
        assert [window.rated for window in windows.values()] == [1000, *expected]
    assert (windows["last_day"].rmse, windows["last_day"].running_mean.mae) == (None, None)


def test_a_clock_that_is_far_ahead_is_a_problem_and_leaves_no_trace_in_the_windows():
    engine = new_engine()
    watch(engine, synthetic_reviews(100), now_s=time.time() + 86_400)
    assert "clock was 24 h ahead" in status_of(engine).problems[0]
    watch(engine, synthetic_reviews(7, seed=1), now_s=time.time() - 30)
    status = status_of(engine)
    assert (status.problems, status.windows["last_day"].rated) == ([], 7)
    assert status.stars_per_s == pytest.approx(7 / 30, rel=0.3)


@pytest.mark.parametrize(
    ("heartbeats", "star_age_s", "problem"),
    [
        (LEARNER, 3000, None),
        (LEARNER, 4000, "no star has been learned for 67 min"),
        ({}, 1, "no worker is learning: none is running"),
        ({"w": LEARNER["host:1"]._replace(age_s=40)}, 1, "the last heartbeat was 40 s ago"),
        ({"w": LEARNER["host:1"]._replace(holds_lease=False)}, 1, "no worker is learning"),
        ({"w": Heartbeat(0, False, b'{"role": "standby"}')}, 1, "no worker is learning"),
        ({"w": Heartbeat(0, True, b'{"role": "waiting", "reason": "full"}')}, 1, "learning: full"),
        ({"w": Heartbeat(9, False, b'{"role": "failed", "reason": "bad"}')}, 1, "and said: bad"),
    ],
)
def test_only_a_fresh_learner_with_a_fresh_star_is_healthy(heartbeats, star_age_s, problem):
    engine = new_engine()
    watch(engine, synthetic_reviews(1), now_s=time.time() - star_age_s)
    watch(engine, [Review("no star", text="so far")])
    problems = status_of(engine, heartbeats).problems
    assert [problem in each for each in problems] == [True] * bool(problem)


def test_a_model_that_never_got_a_star_is_not_healthy_for_ever():
    engine = new_engine()
    watch(engine, [Review("no star", text="so far")], now_s=time.time() - 7200)
    status = status_of(engine)
    assert (status.last_star_age_s, status.problems) == (
        None,
        ["no star has been learned for 2.0 h"],
    )
