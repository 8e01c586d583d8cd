"""The names of a model's keys in Redis. docs/architecture.md says what each holds."""

from typing import NamedTuple


class Keys(NamedTuple):
    """The commit's script finds the first six by their places."""

    lease: str
    header: str
    staged: str
    outbox: str
    heartbeats: str
    lease_wanted: str
    snapshot: str
    log: str
    reviewers: str
    products: str
    signals: str
    waiting: str
    waiting_since: str
    learned: str
    outcomes: str
    moments: str
    minutes: str
    alarms: str
    mismatches: str
    next_snapshot: str

    @classmethod
    def of(cls, name: str) -> Keys:
        """The braces are a hash tag, which keeps a model on one node of a cluster."""
        return cls(*(f"starcast:{{{name}}}:{key}" for key in cls._fields))

    def of_the_model(self) -> list[str]:
        """The others belong to the processes that work on it."""
        return [key for key in self if key not in (self.lease, self.lease_wanted, self.heartbeats)]

    def of_a_draft(self) -> Keys:
        """For a model that is being built beside this one, under the same lease."""
        own = self.of_the_model()
        return Keys(*(f"{key}:draft" if key in own else key for key in self))
