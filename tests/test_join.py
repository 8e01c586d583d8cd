"""Each row of the join's table in docs/topics.md, within one batch and across batches."""

from functools import partial

import pytest
from msgspec.structs import asdict, replace

from model_store.contract import fingerprint
from producers.events import Deletion, Review, Star
from tests import driving
from tests.driving import new_engine

REVIEW = Review("r", "ann", "lamp", title="Bright", text="A fine lamp")
OTHERS = [Review(f"other-{n}", title="Dim", text="A broken lamp", rating=1) for n in range(5)]


@pytest.fixture(params=[1, 100], ids=["across batches", "in one batch"])
def feed(request):
    return partial(driving.feed, batch_size=request.param)


@pytest.fixture
def engine():
    return new_engine()


def counts(engine):
    return {key: n for key, n in asdict(engine.tally).items() if n and isinstance(n, int)}


def last_scored(engine):
    """The star and predicted rating of the last outcome."""
    return tuple(memoryview(engine.store.journals("outcomes")[1][0][-1]).cast("d")[:2])


def test_the_published_prediction_is_scored_and_the_step_is_from_todays_weights(engine, feed):
    published, *_ = feed(engine, [REVIEW, *OTHERS, Star("r", 5)])
    assert last_scored(engine) == (5, published.predicted_rating)
    assert counts(engine) == {"reviews": 6, "rated": 6}

    late = new_engine()
    feed(late, [*OTHERS, replace(REVIEW, rating=5)])
    assert engine.predict([REVIEW]) == late.predict([REVIEW]) != [published]


def test_a_deletion_drops_only_the_half_that_it_names(engine, feed):
    feed(engine, [REVIEW, Star("s", 3), Deletion("r", of_star=True), Deletion("s")])
    assert counts(engine) == {"reviews": 1, "waiting_reviews": 1, "waiting_stars": 1, "repeats": 2}
    feed(engine, [Deletion("r"), Deletion("s", of_star=True), Deletion("r"), Star("r", 5)])
    assert counts(engine) == {"reviews": 1, "waiting_stars": 1, "repeats": 3, "deleted": 2}


def test_a_star_may_come_first_and_a_second_one_is_a_repeat(engine, feed):
    (prediction,) = feed(engine, [Star("r", 2), Star("r", 5), REVIEW])
    assert last_scored(engine) == (2, prediction.predicted_rating)
    assert counts(engine) == {"reviews": 1, "rated": 1, "repeats": 1}


@pytest.mark.parametrize("again", [REVIEW, Review("r")], ids=["whole", "id only"])
def test_a_waiting_review_again_with_a_star_is_its_star(engine, feed, again):
    published, *others = feed(engine, [REVIEW, *OTHERS, replace(again, rating=4)])
    assert len(others) == len(OTHERS)
    assert last_scored(engine) == (4, published.predicted_rating)
    assert engine.predict([REVIEW])[0].reviewer_history == 1


@pytest.mark.parametrize("change", [{"text": "A broken lamp"}, {"title": "Dim"}])
def test_a_waiting_review_with_other_text_is_predicted_again(engine, feed, change):
    *_, first, second = feed(engine, [*OTHERS, REVIEW, replace(REVIEW, **change), Star("r", 1)])
    assert first.review_id == second.review_id == "r"
    assert last_scored(engine) == (1, second.predicted_rating) != (1, first.predicted_rating)
    assert counts(engine) == {"reviews": 6, "rated": 6, "edits": 1}


@pytest.mark.parametrize(
    "again",
    [REVIEW, Review("r", "a-voter"), Review("r", title="Vote")],
    ids=["whole", "id", "title"],
)
def test_a_waiting_review_again_with_nothing_new_is_a_repeat(engine, feed, again):
    assert len(feed(engine, [REVIEW, again])) == 1
    assert counts(engine) == {"reviews": 1, "waiting_reviews": 1, "repeats": 1}


def test_anything_about_a_learned_review_is_a_repeat_however_much_later(engine, feed):
    events = [REVIEW, Star("r", 5), Star("r", 1), REVIEW, replace(REVIEW, text="new", rating=1)]
    assert len(feed(engine, events, times_s=[0, 0, 0, 1e9, 1e9], horizon_s=10)) == 1
    assert counts(engine) == {"reviews": 1, "rated": 1, "repeats": 3}


def test_an_integer_id_is_its_digits(engine, feed):
    (prediction,) = feed(engine, [Review(7, 8, 0), Star("7", 3), Star("007", 3)])
    assert (prediction.review_id, prediction.reviewer_id, prediction.product_id) == ("7", "8", "0")
    assert counts(engine) == {"reviews": 1, "rated": 1, "waiting_stars": 1}
    assert engine.predict([Review("", "8")])[0].reviewer_history == 1


def test_an_integer_id_of_any_size_can_wait(engine, feed):
    feed(engine, [Review(2**70, 2**71, -(2**72)), Star(str(2**70), 3)])
    assert engine.predict([Review("", str(2**71))])[0].reviewer_history == 1


def test_an_edit_keeps_the_ids_that_it_does_not_give(engine, feed):
    _, edited = feed(engine, [REVIEW, Review("r", text="A broken lamp"), Star("r", 1)])
    assert (edited.reviewer_id, edited.product_id) == ("ann", "lamp")
    assert engine.predict([REVIEW])[0].reviewer_history == 1


def test_only_the_start_of_a_very_long_review_is_kept(engine, feed):
    long = replace(REVIEW, text="word " * 100_000)
    feed(engine, [long, long])
    assert counts(engine) == {"reviews": 1, "waiting_reviews": 1, "repeats": 1}
    (half,) = engine.store.waiting([fingerprint("r")]).values()
    assert len(half.value) < 31_000


def test_halves_further_apart_than_the_horizon_do_not_meet(engine, feed):
    events = [REVIEW, Review("s"), Star("s", 3), Star("r", 3)]
    feed(engine, events, times_s=[0, 0, 10, 11], horizon_s=10)
    assert counts(engine) == {"reviews": 2, "rated": 1, "expired": 1, "waiting_stars": 1}


def test_only_overdue_halves_are_dropped(engine, feed):
    feed(engine, [REVIEW, Star("s", 3), Star("t", 3)], times_s=[1, 2, 3])
    assert (engine.expire(before_s=3), engine.expire(before_s=3)) == (2, 0)
    assert counts(engine) == {"reviews": 1, "expired": 2, "waiting_stars": 1}


def test_the_model_version_counts_the_stars_learned_before_a_prediction(engine, feed):
    predictions = feed(engine, [REVIEW, *OTHERS[:2], Star("r", 3), Review("s")])
    assert [prediction.model_version for prediction in predictions] == [0, 0, 1, 3]
