"""What a method is given and what it gives back. Stars are places here, as in the model."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from producers.scale import Scale
from worker.evaluation.corpus import Corpus
from worker.model.learner import Floats, Indexes

FOLDS = 5

Setting = Mapping[str, float]


class Split(NamedTuple):
    """Reviews to learn from and reviews to guess. No method is ever handed the latter's stars."""

    train: Indexes
    stars: Floats  # of those
    test: Indexes
    seed: tuple[int, int]

    def rehearsal(self) -> Fold:
        """A fold of the training reviews alone, to tune on."""
        return Fold.of(self.train, self.stars, 0, self.seed[0])


class Guess(NamedTuple):
    rating: Floats
    star: Floats  # a whole one
    setting: Setting = MappingProxyType({})  # what tuning chose
    costs: Floats | None = None  # of giving each review each of the split's labels
    rehearsed: Guess | None = None  # the same setting's guess in the split's rehearsal

    @classmethod
    def of(cls, rating: Floats, scale: Scale) -> Guess:
        rating = rating.clip(0, scale.size - 1)
        return cls(rating, rating.round())


Guesser = Callable[[Corpus, Split], Guess]


class Fold(NamedTuple):
    split: Split
    answers: Floats

    @classmethod
    def of(cls, reviews: Indexes, stars: Floats, number: int, seed: int) -> Fold:
        """The reviews must be in a random order."""
        tested = np.arange(len(reviews)) % FOLDS == number
        split = Split(reviews[~tested], stars[~tested], reviews[tested], (seed, number))
        return cls(split, stars[tested])


def rmse(guess: Guess, stars: Floats) -> float:
    return math.sqrt(np.mean((guess.rating - stars) ** 2))
