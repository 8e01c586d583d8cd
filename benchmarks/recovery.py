"""How fast a young and an old model follow a change: python -m benchmarks.recovery [STREAM...]

No real stream has ten million reviews, and a looped one is memorised. So a model ages on a
synthetic stream made from half of a real one, and is measured on the other half's real reviews.
"""

import random
import sys

import numpy as np

from benchmarks.streams import STARS, Driver, columns, print_row, read, with_words_swapped
from worker.model.terms import TERM_ROWS

AGES = 100_000, 1_000_000, 10_000_000
SETTLING = 2000  # real stars before the change
ORDERS = 16
SPANS = (0, 1000), (1000, 5000), (5000, 20_000)


class Synthetic:
    """Real reviews in a loop, with nothing to memorise.

    Each loop draws the stars afresh from a model that learned the real ones. It also replaces the
    terms that occur only once, as new reviews would bring new rare terms.
    """

    def __init__(self, stream, stars):
        self._rng = np.random.default_rng(0)
        self._reviews, places = columns(stream)
        rows, order = self._reviews.terms.rows, np.arange(len(stream))
        self._rare = np.flatnonzero(np.bincount(rows)[rows] == 1)
        teacher = Driver(self._reviews, stars)
        teacher.run(self._reviews, places, order)
        self._replace_rare_terms()
        chances = teacher.run(self._reviews, places, order, learns=False).probabilities
        self._below = chances.cumsum(axis=1)[:, :-1]

    def teach(self, model, count):
        loop = len(self._below)
        for done in range(0, count, loop):
            self._replace_rare_terms()
            places = (self._below < self._rng.random((loop, 1))).sum(axis=1).astype(float)
            model.run(self._reviews, places, self._rng.permutation(loop)[: count - done])

    def _replace_rare_terms(self):
        self._reviews.terms.rows[self._rare] = self._rng.integers(TERM_ROWS, size=len(self._rare))


def follow(model, reviews, swapped, places, measured):
    """Squared errors with no change, with it but no learning, and with it; then the excess left.

    Each is a mean over several orders of the `measured` reviews.
    """
    rng = np.random.default_rng(0)
    orders = [rng.permutation(measured) for _ in range(ORDERS)]

    def errors(texts, learns):
        runs = [model.copy().run(texts, places, order, learns) for order in orders]
        return np.mean([run.squared_errors for run in runs], axis=0)

    before, at_once = errors(reviews, learns=False), errors(swapped, learns=False)
    unchanged, changed = errors(reviews, learns=True), errors(swapped, learns=True)
    return unchanged, at_once, changed, (changed - unchanged) / (at_once - before).mean()


def until(left, share):
    """The reviews after which the best falling fit to `left` is below a share."""
    return int(np.cumsum(left - share).argmax()) + 1


def main(name):
    stream = read(name)
    random.Random(0).shuffle(stream)
    (reviews, places), (swapped, _) = columns(stream), columns(with_words_swapped(stream))
    half = len(stream) // 2
    settling, measured = np.split(np.arange(half, len(stream)), [SETTLING])

    synthetic, aged = Synthetic(stream[:half], STARS[name]), Driver(reviews, STARS[name])
    for age, more in zip(AGES, np.diff([0, *AGES]), strict=True):
        synthetic.teach(aged, more)
        model = aged.copy()
        model.run(reviews, places, settling)
        unchanged, at_once, changed, left = follow(model, reviews, swapped, places, measured)
        errors = [unchanged, at_once, *(changed[first:last] for first, last in SPANS)]
        rmses = [f"{np.sqrt(each.mean()):.3f}" for each in errors]
        print_row(name, f"{age:,}", *rmses, *(f"{until(left, s):,}" for s in (0.5, 0.25)))


if __name__ == "__main__":
    spans = [f"{first + 1:,} to {last:,}" for first, last in SPANS]
    print_row("Stream", "Age", "No change", "No learning", *spans, "Half gone", "¾ gone")
    for name in sys.argv[1:] or ["beers", "movies"]:
        main(name)
