"""What can go wrong with a store."""


class StoreError(Exception):
    """The store cannot be used as it is. The text says why."""


class NoModel(StoreError):
    """The store is in order, and empty."""


class Doubt(StoreError):
    """A commit was refused or may not have applied. Drop all that is uncommitted and load again."""
