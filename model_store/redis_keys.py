"""The names of a model's keys in Redis. docs/architecture.md says what each holds."""

from typing import NamedTuple

# Raise this, with a migration, on any change to the keys, their values, the rows or the terms.
FORMAT = 1


class Keys(NamedTuple):
    """The commit's script finds the first four by their places."""

    lease: str
    header: str
    staged: str
    outbox: str
    snapshot: str
    log: str
    reviewers: str
    products: str
    waiting: str
    waiting_since: str
    learned: str
    outcomes: str

    @classmethod
    def of(cls, name: str) -> "Keys":
        """The braces are a hash tag, which keeps a model on one node of a cluster."""
        return cls(*(f"starcast:{{{name}}}:{key}" for key in cls._fields))
