"""What a report needs to keep of a replay as it goes."""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

from producers.dump.row import Row
from producers.events import Id
from producers.scale import Scale
from worker.engine import Result
from worker.model.learner import PROBABILITIES, Floats
from worker.model.titles import clean_title
from worker.replay.stretches import Stretch
from worker.scoreboard import nearest_stars

MODELS = PERSONAL, CONTENT_ONLY, RUNNING_MEAN = "starcast", "content only", "running mean"
CHANCE_BINS = 20
NO_PRODUCT = 0
_TEXTS_SAMPLED = 10_000
_SAMPLE_CHARACTERS = 2000

# A star, with each model's predicted rating and predicted star.
SCORED = np.dtype(
    [
        ("star", "f8"),
        ("time_s", "f8"),
        ("history", "i4"),
        ("product", "i4"),
        *((model, "f8", 2) for model in MODELS),
    ]
)
Scored = NDArray[np.void]


class Record:
    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self._scored: list[Scored] = []
        self._products = defaultdict[Id | None, int](count(NO_PRODUCT + 1).__next__)
        self._products[""] = NO_PRODUCT
        # For stars given a probability in each bin: how many, its sum, and how many came true.
        self.chances = np.zeros((3, CHANCE_BINS))
        self.sample: list[str] = []  # of the texts, evenly over the dump
        self._stride, self._seen = 1, 0
        self._times_s: dict[Id, float] = {}  # of the reviews whose stars are to come

    def add(self, stretch: Stretch, personal: Result, content_only: Result) -> None:
        self._note_times(stretch)
        learned = personal.steps.review[personal.steps.learns()]
        reviews = [personal.reviews[number] for number in learned.tolist()]
        scored = np.empty(len(reviews), SCORED)
        scored["star"] = personal.outcomes["star"]
        scored["time_s"] = [self._times_s.pop(review.review_id, np.nan) for review in reviews]
        scored["history"] = personal.outcomes["reviewer_history"]
        scored["product"] = [self._products[review.product_id] for review in reviews]
        for model, result in (PERSONAL, personal), (CONTENT_ONLY, content_only):
            scored[model][:, 0] = result.outcomes["predicted_rating"]
            scored[model][:, 1] = result.outcomes["predicted_star"]
        means = personal.outcomes["running_mean"]
        scored[RUNNING_MEAN] = np.transpose([means, nearest_stars(means, self._scale)])
        self._scored.append(scored)
        self._add_chances(personal.numbers[learned, PROBABILITIES:], scored["star"])

        for review in reviews[-self._seen % self._stride :: self._stride]:
            words = f"{clean_title(review.title or '')} {review.text}"
            self.sample.append(words[:_SAMPLE_CHARACTERS])
        self._seen += len(reviews)
        if len(self.sample) > 2 * _TEXTS_SAMPLED:
            self.sample, self._stride = self.sample[::2], 2 * self._stride

    def scored(self) -> Scored:
        return np.concatenate([np.empty(0, SCORED), *self._scored])

    def _note_times(self, stretch: Stretch) -> None:
        for event, star in zip(stretch.events, stretch.true_stars, strict=True):
            if star is not None and isinstance(event, Row) and event.time_s is not None:
                self._times_s[event.review_id] = event.time_s

    def _add_chances(self, chances: Floats, stars: Floats) -> None:
        places = self._scale.places(stars)
        # A star between two steps came true in part for each.
        came_true = np.maximum(1 - abs(places[:, None] - np.arange(self._scale.size)), 0).ravel()
        bins = np.minimum(chances.ravel() * CHANCE_BINS, CHANCE_BINS - 1).astype(int)
        for sums, weights in zip(self.chances, (None, chances.ravel(), came_true), strict=True):
            sums += np.bincount(bins, weights, CHANCE_BINS)
