"""A seeded, synthetic stream on the scale 1:5. It shows the machinery, and proves no accuracy."""

import random
from collections.abc import Iterator

from msgspec.structs import replace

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

# In reviews. Half of the reviewers keep coming back under new names.
_ACCOUNT_LIFETIMES = {1: 2000, 2: 8000}
_CYCLE, _BROKEN_WIDGET, _BOMBING = 60_000, range(10_000, 11_000), range(20_000, 22_000)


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


def eventful_reviews(count: int, seed: int = 0) -> Iterator[Review]:
    """The same, with what a monitor is for: newcomers, slips of the finger, and every so often
    a star widget that breaks, and a review bombing.
    """
    rng = random.Random(seed)
    for number, review in enumerate(synthetic_reviews(count, seed)):
        reviewer, moment = int(str(review.reviewer_id).partition("-")[2]), number % _CYCLE
        if lifetime := _ACCOUNT_LIFETIMES.get(reviewer % 4):
            account = (number + 97 * reviewer) // lifetime
            review = replace(review, reviewer_id=f"{review.reviewer_id}-{account}")
        if moment in _BOMBING and rng.random() < 0.2:
            review = replace(
                review, reviewer_id=f"guest-{number}", product_id="product-7", rating=1
            )
        elif rng.random() < (0.2 if moment in _BROKEN_WIDGET else 0.003):
            review = replace(review, rating=6 - (review.rating or 0))
        yield review


def _verdict(rng: random.Random, felt: float) -> str:
    return rng.choice(_VERDICTS[_star(rng.gauss(felt, 0.5)) - 1])


def _star(feeling: float) -> int:
    return min(max(round(feeling), 1), 5)
