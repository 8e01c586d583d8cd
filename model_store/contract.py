"""What every store does."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, get_args

import numpy as np
import xxhash
from numpy.typing import NDArray

FINGERPRINT_BYTES = 12
# About how much of a model is read at a time, when all of it is.
PAGE_ENTRIES, PAGE_WAITING = 10_000, 500

TermTable = NDArray[np.float32]
RowKind = Literal["reviewers", "products", "signals"]
ROW_KINDS: tuple[RowKind, ...] = get_args(RowKind)

# A journal is a list that commits append to, and that keeps only its latest entries.
Journal = Literal["outcomes", "moments", "minutes", "alarms", "mismatches"]
KEPT: Mapping[Journal, int] = {
    "outcomes": 1000,
    "moments": 150,
    "minutes": 24 * 60,
    "alarms": 100,
    "mismatches": 20,
}


def fingerprint(review_id: str) -> bytes:
    """The key of a review. Among 10¹⁰ ids, the chance that any two collide is under 10⁻⁹."""
    return xxhash.xxh3_128_digest(review_id.encode())[:FINGERPRINT_BYTES]


class Header(NamedTuple):
    """The small values that every commit replaces."""

    settings: bytes
    shared_row: bytes
    tally: bytes
    offsets: bytes = b""
    monitor: bytes = b""


class Waiting(NamedTuple):
    """A review without its star, or a star without its review."""

    since_s: float
    value: bytes


class View(NamedTuple):
    """What it takes to predict, all of one version. It is only to be read."""

    header: Header
    terms: TermTable
    rows: Mapping[RowKind, Mapping[str, bytes | None]]


class Erasure(NamedTuple):
    """What only `forget` takes out of a model."""

    reviewers: Collection[str] = ()
    mismatches: Collection[bytes] = ()
    outbox: Collection[str] = ()  # by version


@dataclass
class Commit:
    """All that one batch changed. It is applied whole or not at all."""

    header: Header
    # Lists the rows of the loaded table that were changed in place; repeats are fine. Only a store
    # with its own copy of the table pays for the list.
    changed_terms: Callable[[], NDArray[np.uint32]] = lambda: np.empty(0, np.uint32)
    rows: Mapping[RowKind, Mapping[str, bytes]] = field(default_factory=dict)
    started_waiting: Mapping[bytes, Waiting] = field(default_factory=dict)  # oldest first
    stopped_waiting: Collection[bytes] = ()
    learned: Collection[bytes] = ()
    journals: dict[Journal, Sequence[bytes]] = field(default_factory=dict)
    messages: bytes = b""
    erased: Erasure = field(default_factory=Erasure)


class Store(Protocol):
    """One model. Reviews are named by their `fingerprint`.

    `header`, `view`, `journals` and `some_ids` need no `load`, and may be read while another
    process learns.
    """

    description: str

    def header(self) -> Header | None:
        """The latest header, or None if there is no model."""

    def create(self, header: Header, terms: TermTable) -> None:
        """Start a model where there is none."""

    def load(self) -> tuple[Header, TermTable]:
        """The state that the next commit builds on. The caller changes the table in place."""

    def view(self, ids: Mapping[RowKind, Sequence[str]]) -> View:
        """The latest version, with these rows. The next call may change its table."""

    def some_ids(self, kind: RowKind, count: int) -> list[str]:
        """The ids of any `count` rows."""

    def rows(self, kind: RowKind, ids: Sequence[str]) -> list[bytes | None]:
        """The row of each id, or None for one never seen."""

    def waiting(self, reviews: Sequence[bytes]) -> dict[bytes, Waiting]:
        """Those of the reviews that have a half waiting."""

    def overdue(self, before_s: float, limit: int) -> list[bytes]:
        """The reviews that have been waiting since before a time, oldest first."""

    def learned(self, reviews: Sequence[bytes]) -> set[bytes]:
        """Those of the reviews that have been learned."""

    def every_row(self, kind: RowKind) -> Iterator[dict[str, bytes]]:
        """A page at a time, as the next two are. One may come twice."""

    def every_waiting(self) -> Iterator[dict[bytes, Waiting]]:
        """Oldest first."""

    def every_learned(self) -> Iterator[list[bytes]]:
        """One may come twice."""

    def journals(self, *names: Journal) -> tuple[Header, list[list[bytes]]]:
        """The latest header, and the entries that go with it, oldest first."""

    def commit(self, commit: Commit) -> str:
        """Apply a commit and return the new version, or raise `Doubt`."""

    def outbox(self) -> dict[str, bytes]:
        """The messages not yet confirmed, by the version that committed them, oldest first."""

    def clear_outbox(self, versions: Collection[str]) -> None:
        """Forget messages that have been delivered."""
