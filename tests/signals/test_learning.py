"""What signals do to predictions. The reviews are synthetic."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from producers.errors import BadMessage
from producers.events import Decoder, Review, Star
from producers.synthetic import synthetic_reviews
from tests.driving import feed, new_engine
from worker import Model
from worker.explanation import explain

REVIEWS = list(synthetic_reviews(4000))
HINTS = [review.rating + random.Random(n).gauss(0, 0.3) for n, review in enumerate(REVIEWS)]


def with_signals(signals_of):
    return [replace(r, signals=signals_of(n, HINTS[n])) for n, r in enumerate(REVIEWS)]


def late_rmse(reviews, among=slice(None)):
    ratings = np.array([each.predicted_rating for each in feed(new_engine(), reviews)])
    return np.sqrt(np.mean((ratings - [review.rating for review in reviews])[3000:][among] ** 2))


@pytest.fixture(scope="module")
def errors():
    return late_rmse(REVIEWS), late_rmse(with_signals(lambda n, hint: {"hint": hint}))


@pytest.mark.parametrize(
    "value",
    [
        lambda n, hint: hint * 1e-12,
        lambda n, hint: -hint * 1e20,
        lambda n, hint: hint + 1.7e9,
        lambda n, hint: 1e300 if n % 500 == 100 else hint,
        lambda n, hint: 1e5 if n == 0 else hint,
    ],
    ids=["tiny", "huge", "far from 0", "wild at times", "wild at first"],
)
def test_a_signals_size_does_not_matter(errors, value):
    without, plain = errors
    assert plain < 0.55 * without
    assert late_rmse(with_signals(lambda n, hint: {"hint": value(n, hint)})) < 1.15 * plain


def test_a_flag_that_is_only_sent_when_true_is_learned():
    flagged = with_signals(lambda n, hint: {"high": True} if hint > 3 else None)
    among = np.array(HINTS[3000:]) > 3
    assert late_rmse(flagged, among) < 0.9 * late_rmse(REVIEWS, among)


def test_useless_signals_cost_little(errors):
    rng = random.Random(0)
    noise = with_signals(lambda n, hint: {f"s{k}": rng.paretovariate(1) for k in range(10)})
    assert late_rmse(noise) < 1.02 * errors[0]


def test_a_review_with_none_gets_exactly_what_it_would_if_no_review_had_any():
    nothing = [None, {}, {"hint": None}, {"hint": float("nan")}]
    mixed = with_signals(lambda n, hint: {"hint": hint} if n % 2 else nothing[n // 2 % 4])
    theirs, plain = feed(new_engine(), mixed), feed(new_engine(), REVIEWS)
    assert theirs[::2] == plain[::2]
    assert theirs[-1] != plain[-1]


def test_a_late_star_teaches_the_signals_that_were_predicted_from():
    review, at_once, late = (
        Review("r", text="Good", signals={"a": 2, "b": True}),
        new_engine(),
        new_engine(),
    )
    feed(at_once, [replace(review, rating=5)])
    feed(late, [review, replace(review, rating=5, signals={"a": 5})], batch_size=1)
    assert late.store.rows("signals", "ab") == at_once.store.rows("signals", "ab")
    assert all(late.store.rows("signals", "ab"))


def test_an_explanation_gives_the_signals_their_part():
    engine = new_engine()
    feed(engine, with_signals(lambda n, hint: {"hint": hint}))
    low, high = (explain(engine, replace(REVIEWS[0], signals={"hint": hint})) for hint in (1, 5))
    why = high.explanation
    assert low.explanation.signals < 0 < why.signals
    assert (
        why.words
        == low.explanation.words
        == pytest.approx(sum(p.stars or 0 for p in why.title + why.text), abs=1e-5)
    )
    assert explain(engine, replace(REVIEWS[0], signals={"unknown": 3})).explanation.signals == 0
    parts = why.baseline + why.words + why.signals + why.product + why.reviewer
    assert parts == pytest.approx(high.predicted_rating)


def test_the_python_api_takes_numpys_numbers():
    model = Model()
    for number in range(200):
        model.learn(
            "", 1 + 4 * (number % 2), signals={"odd": np.bool_(number % 2), "n": np.int64(1)}
        )
    assert model.predict("", signals={"odd": np.float32(1), "n": 1}).predicted_star == 5
    assert model.predict("", signals={"odd": False, "n": 1}).predicted_star == 1


@pytest.mark.parametrize(
    "signals",
    [{"a": "high"}, {"a": [1]}, {"": 1}, {"x" * 101: 1}, dict.fromkeys(map(str, range(65)), 1)],
)
def test_a_message_with_bad_signals_is_refused(signals):
    with pytest.raises(BadMessage, match="signals"):
        Decoder(Review).check(Review("r", signals=signals))


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.dictionaries(st.sampled_from("abc"), st.floats()), st.sampled_from([1, 5])),
        min_size=1,
        max_size=6,
    )
)
def test_no_signal_makes_a_weight_nan(pattern):
    engine = new_engine()
    events = [
        e
        for n, (signals, star) in enumerate(pattern * 200)
        for e in (Review(n, signals=signals), Star(n, star))
    ]
    assert all(1 <= prediction.predicted_rating <= 5 for prediction in feed(engine, events))
    rows = [engine.header.shared_row, *filter(None, engine.store.rows("signals", "abc"))]
    assert np.isfinite(np.frombuffer(b"".join(rows), np.float32)).all()
