"""Review bombing, on the synthetic stream."""

import random

import numpy as np
import pytest
from msgspec.structs import asdict, replace

from benchmarks.bombing import BOMB, Attack, costs, sites
from benchmarks.streams import Driver, columns, with_words_swapped
from producers.synthetic import synthetic_reviews
from tests.driving import feed, new_engine
from worker.model.adaptive import AdaptiveLearner
from worker.model.content_only import ContentOnly
from worker.model.learner import HISTORY, PROBABILITIES, Rows, Steps
from worker.model.paper import PaperLearner

COUNT = 6000
FIRST, SECOND, THIRD = np.split(np.arange(COUNT), 3)


@pytest.fixture(scope="module")
def stream():
    return list(map(asdict, synthetic_reviews(COUNT)))


@pytest.fixture(scope="module")
def honest(stream):
    return columns(stream)


def on_product(reviews, number):
    return reviews._replace(product=np.full(COUNT, number))


def trained(reviews, places):
    model = Driver(reviews, 5)
    model.run(reviews, places, FIRST)
    return model


def learns_from(model, reviews, places):
    before = model.rows.terms.copy()
    model.run(reviews, places, THIRD[-1:])
    return not np.array_equal(model.rows.terms, before)


@pytest.mark.parametrize(("lowest", "stars"), [(0, 5), (80, 101)])
def test_a_bomb_costs_the_others_under_5_percent_and_raises_one_alarm(stream, lowest, stars):
    reviews, places = columns(stream + random.Random(0).choices(stream, k=BOMB))
    attacks = [
        Attack(0.1, 0, "lowest", "new", "fresh"),
        Attack(0.5, 0, "highest", "existing", "existing"),
        Attack(0.5, 1, "lowest", "existing", "one"),
        Attack(0.5, 10, "highest", "new", "anonymous"),
    ]
    for attack, (*rises, alarms, delay) in costs(reviews, places + lowest, stars, attacks):
        assert np.nanmax(rises) < 5, attack
        assert alarms == 1, attack
        assert delay < 70, attack


def test_no_honest_site_raises_an_alarm_even_when_words_change_their_meaning(stream):
    reviews, places = columns(stream[:3000] + with_words_swapped(stream)[3000:])
    for site, (products, order) in sites(reviews.product).items():
        run = Driver(reviews, 5).run(reviews._replace(product=products), places, order)
        assert not run.alarms.any(), site


def test_a_suspect_teaches_nothing_until_its_stars_are_honest_again(honest):
    reviews, places = honest
    model, target, ones = trained(reviews, places), on_product(reviews, 1), np.zeros(COUNT)
    for _ in range(2):
        assert model.run(target, ones, SECOND[:100]).alarms.sum() == 1
        before = model.copy().rows
        assert not model.run(target, ones, SECOND).alarms.any()
        assert all(map(np.array_equal, model.rows[:3], before[:3], strict=True))

        assert not model.run(target, places, THIRD[:100]).alarms.any()
        assert learns_from(model, target, places)


def test_one_bomb_does_not_hide_the_next(honest):
    reviews, places = honest
    model, ones = trained(reviews, places), np.zeros(COUNT)
    model.run(on_product(reviews, 1), ones, np.tile(SECOND, 10))
    assert model.run(on_product(reviews, 2), ones, THIRD[:25]).alarms.sum() == 1


def test_a_site_of_one_product_learns_again_soon_after_a_long_bomb(honest):
    reviews, places = on_product(honest[0], 1), np.minimum(honest[1] + 2, 4)
    model = trained(reviews, places)
    assert model.run(reviews, np.zeros(COUNT), np.tile(SECOND, 10)).alarms.sum() == 1
    assert not model.run(reviews, places, THIRD[:500]).alarms.any()
    assert learns_from(model, reviews, places)


def test_a_site_of_one_product_gets_used_to_a_lasting_change_in_its_stars(honest):
    reviews, places = on_product(honest[0], 1), honest[1]
    model, mostly_ones = trained(reviews, places), places * (np.arange(COUNT) % 5 == 0)
    assert model.run(reviews, mostly_ones, np.arange(COUNT)).alarms.sum() == 1
    assert learns_from(model, reviews, mostly_ones)


def test_the_guard_still_works_when_the_counts_have_stopped(honest):
    reviews, places = honest
    model = trained(reviews, places)
    model.rows.shared[HISTORY] = 2**24
    assert model.run(on_product(reviews, 1), np.zeros(COUNT), SECOND).alarms.sum() == 1


def test_a_bomb_has_the_same_effect_in_batches_of_any_size():
    reviews = list(synthetic_reviews(900))
    reviews[500:700] = [replace(review, product_id="p", rating=1) for review in reviews[500:700]]
    assert feed(new_engine(), reviews, batch_size=7) == feed(new_engine(), reviews)


@pytest.mark.parametrize("learner", [PaperLearner(3), ContentOnly(AdaptiveLearner(3, 5))])
def test_a_learner_without_the_guard_raises_no_alarm(honest, learner):
    reviews, stars = on_product(honest[0], 1), honest[1] * (np.arange(COUNT) < 3000)
    parties = [np.tile(row, (COUNT, 1)) for row in (learner.new_reviewer, learner.new_product)]
    rows = Rows(learner.new_terms(), *parties, learner.new_shared.copy())
    steps = Steps(np.arange(COUNT), np.ones(COUNT, bool), stars)
    alarms = learner.run(rows, reviews, steps, np.zeros((COUNT, PROBABILITIES + 5)))
    assert alarms.tolist() == [False] * COUNT
