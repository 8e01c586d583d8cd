"""The names of a model's topics."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from producers.errors import InputError

OFF = "off"

_LEGAL = re.compile(r"[A-Za-z0-9._-]{1,249}")


class Topics(NamedTuple):
    reviews: str
    ratings: str  # which may be the reviews' topic
    predictions: str | None
    dead_letters: str | None
    mismatches: str | None

    @classmethod
    def of(cls, name: str, **overrides: str | None) -> Topics:
        """`NAME.reviews` and so on, but for the overrides. Ratings that are off join the reviews.

        >>> Topics.of("shop", ratings="off", predictions="guesses", dead_letters="off")[:4]
        ('shop.reviews', 'shop.reviews', 'guesses', None)
        """
        reviews, ratings, *outputs = (
            overrides.get(role) or f"{name}.{role.replace('_', '-')}" for role in cls._fields
        )
        if reviews == OFF:
            raise InputError("the reviews topic cannot be off")
        ratings = reviews if ratings == OFF else ratings
        topics = cls(reviews, ratings, *(None if topic == OFF else topic for topic in outputs))
        check_names(name, topics.inputs + topics.outputs)
        return topics

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([self.reviews, self.ratings]))

    @property
    def outputs(self) -> list[str]:
        return list(filter(None, [self.predictions, self.dead_letters, self.mismatches]))


def check_names(name: str, topics: Sequence[str]) -> None:
    for text in (name, *topics):
        if not _LEGAL.fullmatch(text):
            raise InputError(
                f"the name {text!r} is not 1 to 249 of the characters A-Z a-z 0-9 . _ -"
            )
    if dots := {".", ".."}.intersection(topics):
        raise InputError(f"Kafka allows no topic named {min(dots)!r}; choose another name")
    if len(set(topics)) < len(topics):
        raise InputError(f"each topic needs a name of its own, but got {', '.join(topics)}")
