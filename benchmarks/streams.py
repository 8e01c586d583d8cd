"""The real streams as columns, and a learner driven over them without the engine."""

import copy
import os
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import read_reviews
from worker.model.adaptive import AdaptiveLearner
from worker.model.learner import MEAN, PROBABILITIES, Reviews, Rows, Steps
from worker.model.terms import find_terms

STARS = {"instruments": 5, "shoppers": 5, "beers": 20, "movies": 10}  # each scale starts at 1
COMMON_WORDS = 1000

_WORD = re.compile(r"(\w+)")


def read(name):
    return read_reviews(Path(os.environ["STARCAST_DATA"]) / f"{name}.jsonl.gz")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def with_words_swapped(reviews):
    """A random third of the commonest words trade places: the best-rated with the worst, and on."""
    counts, totals = Counter(), defaultdict(float)
    for review in reviews:
        text = f"{review.get('title') or ''} {review.get('text') or ''}"
        for word in dict.fromkeys(_WORD.findall(text.lower())):
            counts[word] += 1
            totals[word] += review["rating"]
    common = [word for word, _ in counts.most_common(COMMON_WORDS)]
    chosen = random.Random(0).sample(common, len(common) // 3)
    chosen.sort(key=lambda word: totals[word] / counts[word])
    swap = dict(zip(chosen, reversed(chosen), strict=True))

    def swapped(text):
        return "".join([swap.get(piece, piece) for piece in _WORD.split((text or "").lower())])

    return [r | {key: swapped(r.get(key)) for key in ("title", "text")} for r in reviews]


def columns(reviews):
    """The reviews as a learner takes them, and the place of each one's star."""
    terms = find_terms(*([r.get(key) or "" for r in reviews] for key in ("title", "text")))
    reviewer, product = (_numbers(reviews, key) for key in ("reviewer_id", "product_id"))
    return Reviews(terms, reviewer, product), np.array([r["rating"] - 1.0 for r in reviews])


def _numbers(reviews, key):
    number = {None: 0}
    return np.array([number.setdefault(review.get(key), len(number)) for review in reviews])


class Run(NamedTuple):
    """One entry for each step."""

    squared_errors: np.ndarray
    probabilities: np.ndarray
    alarms: np.ndarray


class Driver:
    """A new default model, with rows for as many reviewers and products as `reviews` has lines."""

    def __init__(self, reviews, stars):
        self._stars, self._learner = stars, AdaptiveLearner(3, stars)
        new = self._learner.new_reviewer, self._learner.new_product
        parties = [np.tile(row, (len(reviews.product) + 1, 1)) for row in new]
        self.rows = Rows(self._learner.new_terms(), *parties, self._learner.new_shared.copy())

    def copy(self):
        return copy.deepcopy(self)

    def run(self, reviews, places, order, learns=True):
        """Predict, and then learn, each of the reviews that `order` indexes."""
        stars = places[order] if learns else np.full(len(order), np.nan)
        numbers = np.zeros((len(places), PROBABILITIES + self._stars))
        steps = Steps(order, np.ones(len(order), bool), stars)
        alarms = self._learner.run(self.rows, reviews, steps, numbers)
        numbers = numbers[order]
        return Run((numbers[:, MEAN] - places[order]) ** 2, numbers[:, PROBABILITIES:], alarms)
