"""The names of a model's topics."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from producers.errors import InputError

_LEGAL = re.compile(r"[A-Za-z0-9._-]{1,249}")


class Topics(NamedTuple):
    reviews: str
    ratings: str
    predictions: str
    dead_letters: str
    mismatches: str

    @classmethod
    def of(cls, name: str, **overrides: str | None) -> "Topics":
        """`NAME.reviews` and so on, but for the overrides.

        >>> Topics.of("shop", ratings="stars")[:2]
        ('shop.reviews', 'stars')
        """
        topics = cls(
            *(overrides.get(role) or f"{name}.{role.replace('_', '-')}" for role in cls._fields)
        )
        check_names(name, topics)
        return topics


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
