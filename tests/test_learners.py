"""One suite of checks, run against both learners."""

import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from producers.events import Review, Star
from producers.synthetic import synthetic_reviews
from tests.driving import LEARNERS, feed, new_engine
from worker.model.terms import find_terms

pytestmark = pytest.mark.parametrize("learner", LEARNERS)

TEXT = "The sound is good."


def trained(learner, **options):
    engine = new_engine(learner, **options)
    feed(engine, synthetic_reviews(2000))
    return engine


def rmse(predictions, stars):
    return np.sqrt(np.mean((np.array([p.predicted_rating for p in predictions]) - stars) ** 2))


def test_an_unseen_reviewer_and_product_get_exactly_the_text_rating(learner):
    new, anonymous, known = trained(learner).predict(
        [
            Review("a", "new", "new", text=TEXT),
            Review("b", text=TEXT),
            Review("c", "reviewer-0", "product-0", text=TEXT),
        ]
    )
    assert new.predicted_rating == new.text_rating == anonymous.predicted_rating
    assert known.predicted_rating != known.text_rating == new.text_rating


def test_a_harsh_and_a_generous_reviewer_drift_apart_star_by_star(learner):
    engine, gaps = trained(learner), []
    for number in range(8):
        harsh, generous = engine.predict([Review("", who, text=TEXT) for who in ("h", "g")])
        assert harsh.reviewer_history == generous.reviewer_history == number
        gaps.append(generous.predicted_rating - harsh.predicted_rating)
        feed(engine, [Review(f"h{number}", "h", text=TEXT, rating=2)])
        feed(engine, [Review(f"g{number}", "g", text=TEXT, rating=5)])
    assert gaps[0] == 0
    assert all(before < after for before, after in pairwise(gaps))


def test_a_step_changes_only_the_touched_and_global_rows(learner):
    engine = trained(learner)
    header, table = engine.store.load()
    before = table.copy()
    batch = [
        Review("waits", "reviewer-2", "product-2", text="other words entirely"),
        Review("learns", "reviewer-1", "product-1", text=TEXT, rating=1),
    ]
    commit = engine.process(engine.prepare(batch, [0, 0])).commit

    touched = sorted(find_terms([""], [TEXT], phrases=learner == "adaptive").rows)
    assert np.flatnonzero((table != before).any(axis=1)).tolist() == touched
    assert sorted(commit.changed_terms()) == touched
    for kind, row_id in [("reviewers", "reviewer-1"), ("products", "product-1")]:
        assert list(commit.rows[kind]) == [row_id]
        assert [commit.rows[kind][row_id]] != engine.store.rows(kind, [row_id])
    assert commit.header.shared_row != header.shared_row


def test_predicting_changes_nothing(learner):
    engine, review = trained(learner), Review("r", "reviewer-1", "product-1", text=TEXT)
    shared_row, table = engine.header.shared_row, engine.store.load()[1].copy()
    assert engine.predict([review]) == feed(engine, [review]) == engine.predict([review])
    assert engine.header.shared_row == shared_row
    assert np.array_equal(engine.store.load()[1], table)


def test_anonymous_reviewers_share_no_row(learner):
    events = [Review(n, [None, ""][n % 2], text=TEXT, rating=1) for n in range(20)]
    for prediction in feed(new_engine(learner), events):
        assert prediction.predicted_rating == prediction.text_rating
        assert (prediction.reviewer_id, prediction.reviewer_history) == (None, 0)


def test_no_prediction_sees_its_own_star(learner):
    review = Review("r", "reviewer-1", "product-1", text=TEXT)
    alone = feed(trained(learner), [review])
    assert feed(trained(learner), [replace(review, rating=1)]) == alone
    assert feed(trained(learner), [Star("r", 5), review]) == alone


def test_shuffled_stars_are_predicted_no_better_than_by_their_mean(learner):
    reviews = list(synthetic_reviews(5000))
    stars = [review.rating for review in reviews]
    assert rmse(feed(new_engine(learner), reviews), stars) < 0.8 * np.std(stars)

    random.Random(1).shuffle(stars)
    shuffled = [replace(review, rating=star) for review, star in zip(reviews, stars, strict=True)]
    assert rmse(feed(new_engine(learner), shuffled), stars) >= np.std(stars)


@pytest.mark.parametrize(
    ("scale", "dimensions"),
    [("0.5:5:0.5", 1), ("1:10", 2), ("80:100", 3), ("0:100", 8), ("0:1", 3), ("-1:1:0.002", 3)],
)
def test_any_scale_is_learned_with_stars_between_its_steps_too(learner, scale, dimensions):
    engine = new_engine(learner, scale, dimensions)
    low, high, steps = (s := engine.settings.scale).low, s.high, np.array(s.stars())
    reviews = [
        replace(review, rating=low + (review.rating - 1) / 4 * (high - low))
        for review in synthetic_reviews(2000)
    ]
    predictions = feed(engine, reviews)
    stars = [review.rating for review in reviews]
    assert rmse(predictions, stars) < 0.85 * np.std(stars)
    for prediction in predictions[::50]:
        cumulative = np.cumsum(prediction.probabilities)
        assert cumulative[-1] == pytest.approx(1)
        assert prediction.predicted_rating == pytest.approx(steps @ prediction.probabilities)
        assert prediction.predicted_star == steps[np.argmax(cumulative >= 0.5)]


_TEXTS = st.text() | st.sampled_from(["", "!", "好" * 5000, " ".join(map(str, range(3000)))])


@settings(max_examples=20)
@given(
    scale=st.sampled_from(["0:1", "0:1:0.25", "0:1:0.001"]),
    pattern=st.lists(
        st.tuples(
            st.sampled_from([None, "a", "b"]),
            st.sampled_from([None, "p"]),
            _TEXTS,
            st.sampled_from([0, 1]) | st.floats(0, 1),
        ),
        min_size=1,
        max_size=6,
    ),
)
def test_no_input_makes_a_weight_nan(learner, scale, pattern):
    engine = new_engine(learner, scale)
    events = [
        Review(number, reviewer, product, text=text, rating=star)
        for number, (reviewer, product, text, star) in enumerate(pattern * 200)
    ]
    assert all(0 <= prediction.predicted_rating <= 1 for prediction in feed(engine, events))
    header, table = engine.store.load()
    rows = [*engine.store.rows("reviewers", ["a", "b"]), *engine.store.rows("products", ["p"])]
    others = np.frombuffer(b"".join([header.shared_row, *filter(None, rows)]), np.float32)
    assert np.isfinite(table).all()
    assert np.isfinite(others).all()
