"""The model's numbers, which are places on the scale, as users see them: in stars."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from producers.events import Review, id_text
from producers.scale import Scale
from worker.model.learner import (
    MEAN,
    MEDIAN,
    PROBABILITIES,
    REVIEWER_HISTORY,
    RUNNING_MEAN,
    TEXT_MEAN,
    VERSION,
    Floats,
)
from worker.tally import OUTCOME, Outcomes


class Prediction(msgspec.Struct, frozen=True, gc=False):
    review_id: str | None
    reviewer_id: str | None
    product_id: str | None
    predicted_rating: Annotated[float, Meta(description="The mean.")]
    predicted_star: Annotated[float, Meta(description="The median.")]
    probabilities: Annotated[list[float], Meta(description="Of each star, from the lowest.")]
    text_rating: Annotated[float, Meta(description="The mean with no reviewer and no product.")]
    reviewer_history: Annotated[int, Meta(description="Stars learned from this reviewer.")]
    model_version: Annotated[int, Meta(description="Stars learned in all.")]


class Translator:
    def __init__(self, scale: Scale) -> None:
        self._scale, self._stars = scale, np.array(scale.stars())

    def predictions(self, reviews: Sequence[Review], numbers: Floats) -> list[Prediction]:
        columns = zip(
            [id_text(review.review_id) or None for review in reviews],
            [id_text(review.reviewer_id) or None for review in reviews],
            [id_text(review.product_id) or None for review in reviews],
            self._ratings(numbers[:, MEAN]).tolist(),
            self._stars[numbers[:, MEDIAN].astype(int)].tolist(),
            numbers[:, PROBABILITIES:].tolist(),
            self._ratings(numbers[:, TEXT_MEAN]).tolist(),
            numbers[:, REVIEWER_HISTORY].astype(int).tolist(),
            numbers[:, VERSION].astype(int).tolist(),
            strict=True,
        )
        return [Prediction(*fields) for fields in columns]

    def outcomes(self, numbers: Floats, stars: Floats) -> Outcomes:
        outcomes = np.empty(len(stars), OUTCOME)
        outcomes["star"] = stars
        outcomes["predicted_rating"] = self._ratings(numbers[:, MEAN])
        outcomes["predicted_star"] = self._stars[numbers[:, MEDIAN].astype(int)]
        outcomes["text_rating"] = self._ratings(numbers[:, TEXT_MEAN])
        outcomes["reviewer_history"] = numbers[:, REVIEWER_HISTORY]
        outcomes["running_mean"] = numbers[:, RUNNING_MEAN]
        return outcomes

    def _ratings(self, places: Floats) -> Floats:
        return np.minimum(self._scale.low + places * self._scale.step, self._scale.high)
