"""Stars that contradict their reviews: a slip of the finger, or a fake."""

import numpy as np

from producers.events import Review, id_text
from producers.scale import Scale
from worker.engine import Result
from worker.model.learner import PROBABILITIES, VERSION
from worker.monitor.state import Mismatch

MAX_PROBABILITY = 0.01
# On a fine scale, 2% of honest stars fall in the two tails, most of them not far from the mean.
MIN_SHARE_OF_SCALE = 0.4
MIN_STARS_LEARNED = 500  # before the prediction. A model that knows no words is surprised by all.


def find(result: Result, scale: Scale) -> list[tuple[Mismatch, Review]]:
    """Each is judged by the prediction that was published."""
    outcomes, learned = result.outcomes, result.steps.review[result.steps.learns()]
    distances = abs(outcomes["star"] - outcomes["predicted_rating"])
    far = distances >= MIN_SHARE_OF_SCALE * (scale.high - scale.low)
    found = []
    for number, outcome in zip(learned[far].tolist(), outcomes[far], strict=True):
        review, numbers = result.reviews[number], result.numbers[number]
        chances, place = numbers[PROBABILITIES:], round(float(scale.places(outcome["star"])))
        tail = (
            chances[place:]
            if outcome["star"] > outcome["predicted_rating"]
            else chances[: place + 1]
        )
        # A star with no words contradicts none.
        has_words = bool(f"{review.title or ''}{review.text or ''}".strip())
        if has_words and tail.sum() < MAX_PROBABILITY and numbers[VERSION] >= MIN_STARS_LEARNED:
            mismatch = Mismatch(
                review_id=id_text(review.review_id),
                reviewer_id=id_text(review.reviewer_id) or None,
                product_id=id_text(review.product_id) or None,
                rating=float(outcome["star"]),
                predicted_rating=float(outcome["predicted_rating"]),
                text_rating=float(outcome["text_rating"]),
                probability=float(np.sum(tail)),
                model_version=int(numbers[VERSION]),
            )
            found.append((mismatch, review))
    return found
