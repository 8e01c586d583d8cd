"""The names of a model's keys in Redis. docs/architecture.md says what each holds."""

from typing import NamedTuple


class Keys(NamedTuple):
    """The commit's script finds the first five by their places."""

    lease: str
    header: str
    staged: str
    outbox: str
    heartbeats: str
    snapshot: str
    log: str
    reviewers: str
    products: str
    waiting: str
    waiting_since: str
    learned: str
    outcomes: str
    moments: str
    minutes: str
    alarms: str
    mismatches: str

    @classmethod
    def of(cls, name: str) -> "Keys":
        """The braces are a hash tag, which keeps a model on one node of a cluster."""
        return cls(*(f"starcast:{{{name}}}:{key}" for key in cls._fields))
