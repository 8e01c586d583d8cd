"""The walks over the term table against their equations, whatever the number of factors."""

import numpy as np
import pytest

from worker.model import lexicon
from worker.model.learner import Bag

BAG = Bag(np.array([5, 1, 7, 2, 0], np.uint32), np.array([1, 3, 5]), 0.2)
X = 0.2 * np.repeat(lexicon.ZONE_WEIGHTS, [1, 2, 2])

pytestmark = pytest.mark.parametrize("d", [1, 2, 3, 4, 7])


def random_table(d):
    table = np.random.default_rng(d).uniform(-1, 1, (8, d + 1)).astype(np.float32)
    table[:, d] = np.linspace(0.01, 1, 8)
    return table


def test_reading_sums_each_column_by_the_terms_values(d):
    table, z = random_table(d), np.zeros(d)
    found = lexicon.read(table, BAG, z)
    w, sigma = table[BAG.terms, 0], table[BAG.terms, d]
    assert z == pytest.approx(X @ table[BAG.terms, :d], abs=1e-6)
    assert z == pytest.approx(lexicon.parts(table, BAG).sum(axis=0), abs=1e-6)
    sums = X**2 @ sigma, X @ (w * sigma), X @ abs(w), X @ (w * abs(w))
    assert found == pytest.approx(sums, abs=1e-6)


def test_a_step_moves_each_factor_once_and_fades_only_above_the_floor(d):
    table, step, s, floor = random_table(d), np.linspace(-1, 2, d), 0.7, 0.02
    p, sigma, expected = table[BAG.terms, :d], table[BAG.terms, d:], table.copy()
    delta = sigma * min(lexicon.SHRINK * BAG.x**2 / s, 0.5) * (sigma > floor)
    expected[BAG.terms, :d] = (p + sigma * X[:, None] * step) * (1 - delta / 2)
    expected[BAG.terms, d:] = np.maximum(sigma * (1 - delta), floor)
    lexicon.learn(table, BAG, step, s, floor, coming=BAG.terms[:0])
    assert table == pytest.approx(expected, abs=1e-6)
