"""Following a change at any age, on a synthetic stream with a Zipf vocabulary."""

import numpy as np

from benchmarks.recovery import until
from benchmarks.streams import Driver
from worker.model.learner import NOBODY, Reviews
from worker.model.terms import Terms

WORDS, ZIPF_OFFSET, LENGTH = 3000, 300, 30


def synthetic(count, meanings, rng):
    """Reviews whose star is the sum of their words' meanings, with noise."""
    ranks = ZIPF_OFFSET * (1 + WORDS / ZIPF_OFFSET) ** rng.random((count, LENGTH))
    words = (ranks - ZIPF_OFFSET).astype(np.uint32)
    felt = 2 + meanings[words].sum(axis=1) + rng.normal(0, 0.5, count)
    terms = Terms.in_body(words.ravel(), LENGTH * np.arange(count + 1))
    nobody = np.full(count, NOBODY)
    return Reviews(terms, nobody, nobody), felt.round().clip(0, 4), np.arange(count)


def reviews_to_lose_half_of_the_excess(model, meanings):
    swapped = meanings.copy()
    swapped[::3] = meanings[::3][::-1]

    def excess(learns):
        streams = [synthetic(40_000, m, np.random.default_rng(1)) for m in (swapped, meanings)]
        return np.subtract(*(model.copy().run(*s, learns).squared_errors for s in streams))

    return until(excess(learns=True) / excess(learns=False).mean(), 0.5)


def test_an_old_model_follows_a_change_about_as_fast_as_a_young_one():
    rng = np.random.default_rng(0)
    meanings = rng.normal(0, LENGTH**-0.5, WORDS)
    first = synthetic(5000, meanings, rng)
    model = Driver(first[0], 5)
    model.run(*first)
    young = reviews_to_lose_half_of_the_excess(model, meanings)
    model.run(*synthetic(500_000, meanings, rng))
    assert reviews_to_lose_half_of_the_excess(model, meanings) < 1.5 * young
