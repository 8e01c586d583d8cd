"""A seeded, synthetic stream on the scale 1:5. It shows the machinery, and proves no accuracy."""

import random
from collections.abc import Iterator

from producers.events import Review

REVIEWERS, PRODUCTS = 400, 150

_VERDICTS = [
    ["useless", "dreadful", "broken on arrival", "a waste of money", "not good at all"],
    ["flimsy", "disappointing", "not great", "worse than it looks", "overpriced"],
    ["fine", "average", "okay for the price", "nothing special", "not bad"],
    ["good", "solid", "better than expected", "well made", "worth the money"],
    ["superb", "perfect", "the best I have owned", "a delight", "simply excellent"],
]
_SUBJECTS = ["The build", "The finish", "The battery", "The sound", "The manual", "The case"]
_ASIDES = ["It came on a Tuesday.", "I use it daily.", "This was a gift.", "Mine is the blue one."]


def reviewer_bias(reviewer: int) -> float:
    """From a star harsher than their words, for the first reviewer, to a star more generous."""
    return 2 * reviewer / (REVIEWERS - 1) - 1


def synthetic_reviews(count: int, seed: int = 0) -> Iterator[Review]:
    """The words follow what the reviewer felt. The star is that, plus the reviewer's bias."""
    rng = random.Random(seed)
    quality = [rng.gauss(3.2, 0.8) for _ in range(PRODUCTS)]
    for number in range(count):
        reviewer, product = rng.randrange(REVIEWERS), rng.randrange(PRODUCTS)
        felt = rng.gauss(quality[product], 0.8)
        subjects = rng.sample(_SUBJECTS, rng.randint(1, 4))
        sentences = [f"{subject} is {_verdict(rng, felt)}." for subject in subjects]
        yield Review(
            review_id=f"synthetic-{seed}-{number}",
            reviewer_id=f"reviewer-{reviewer}",
            product_id=f"product-{product}",
            title=_verdict(rng, felt).capitalize(),
            text=" ".join([*sentences, rng.choice(_ASIDES)]),
            rating=float(_star(rng.gauss(felt + reviewer_bias(reviewer), 0.25))),
        )


def _verdict(rng: random.Random, felt: float) -> str:
    return rng.choice(_VERDICTS[_star(rng.gauss(felt, 0.5)) - 1])


def _star(feeling: float) -> int:
    return min(max(round(feeling), 1), 5)
