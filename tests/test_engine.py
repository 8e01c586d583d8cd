import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from model_store.contract import fingerprint
from producers.events import Review, Star
from producers.synthetic import PRODUCTS, REVIEWERS, synthetic_reviews
from tests.driving import LEARNERS, feed, new_engine
from worker.engine import Engine


def untidy_stream(count, seed):
    """Stars before, with, after and without their reviews; repeats; edits."""
    rng, timed = random.Random(seed), []
    for number, review in enumerate(synthetic_reviews(count, seed)):
        if number % 3:
            review = replace(
                review, signals={"verified": number % 2 == 0, f"n{number % 4}": number}
            )
        bare, star = replace(review, rating=None), Star(review.review_id, review.rating)
        edit = replace(bare, text="On second thoughts, no.")
        events = rng.choices([review, bare, bare, star, star, edit], k=rng.randint(1, 4))
        timed += [(number + rng.uniform(0, 30), event) for event in events]
    timed.sort(key=lambda pair: pair[0])
    return [event for _, event in timed], [time for time, _ in timed]


def everything_in(store, events):
    header, table = store.load()
    keys = [fingerprint(event.review_id) for event in events]
    return {
        "header": header,
        "terms": hash(table.tobytes()),
        "reviewers": store.rows("reviewers", [f"reviewer-{n}" for n in range(REVIEWERS)]),
        "products": store.rows("products", [f"product-{n}" for n in range(PRODUCTS)]),
        "signals": store.rows("signals", ["verified", "n0", "n1", "n2", "n3"]),
        "waiting": store.waiting(keys),
        "oldest": store.overdue(1e9, 10**6),
        "learned": store.learned(keys),
        "outcomes": store.journals("outcomes")[1],
    }


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=10)
@given(seed=st.integers(0, 99), batch_size=st.integers(1, 60))
def test_results_do_not_depend_on_the_batch_size(learner, seed, batch_size):
    events, times_s = untidy_stream(150, seed)
    whole, pieces = new_engine(learner), new_engine(learner)
    predictions = feed(whole, events, len(events), times_s, horizon_s=15)
    assert feed(pieces, events, batch_size, times_s, horizon_s=15) == predictions
    assert everything_in(pieces.store, events) == everything_in(whole.store, events)

    tally = whole.tally
    assert len(predictions) == tally.reviews + tally.edits
    assert tally.waiting_reviews + tally.waiting_stars == len(whole.store.overdue(1e9, 10**6))


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_two_stores_agree_bit_for_bit_across_a_restart(learner, open_store):
    events, times_s = untidy_stream(3000, seed=1)
    in_memory = new_engine(learner)
    expected = feed(in_memory, events, 500, times_s)

    store, half = open_store(hold_lease=True), len(events) // 2
    predictions = feed(new_engine(learner, store=store), events[:half], 70, times_s[:half])
    store.lease.release()
    predictions += feed(Engine(open_store(hold_lease=True)), events[half:], 3000, times_s[half:])

    assert predictions == expected
    assert everything_in(open_store(), events) == everything_in(in_memory.store, events)


def test_stars_bunched_in_a_wide_scale_are_learned_almost_as_on_their_own_scale():
    def late_error(scale):
        reviews = [replace(r, rating=75 + 5 * r.rating) for r in synthetic_reviews(4000)]
        pairs = list(zip(feed(new_engine(scale=scale), reviews), reviews, strict=True))[1000:]
        return sum((p.predicted_rating - review.rating) ** 2 for p, review in pairs) ** 0.5

    assert late_error("0:100") < 1.03 * late_error("80:100")


def test_an_empty_batch_changes_nothing():
    engine = new_engine()
    feed(engine, [Review("r", text="fine", rating=4)])
    assert engine.process(engine.prepare([], [])).commit.header == engine.header
