"""The term table as Redis holds it: a snapshot, and a log with the rows of each later commit.

One review touches hundreds of rows, and Redis takes them over ten times as fast packed into one
value as in a field each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from model_store.contract import TermTable
from model_store.errors import StoreError

SNAPSHOT_PIECE_BYTES = 256 << 10
FOLD_PACE = 8  # bytes of a new snapshot for each byte of log
MAX_LOG_ENTRIES = 20_000  # Each takes time to load, however few rows it has.

_INDEX, _VALUE = np.dtype("<u4"), np.dtype("<f4")


class _Entry(msgspec.Struct, array_like=True):
    parent: str
    version: str
    indexes: memoryview
    rows: memoryview


_ENTRY = msgspec.msgpack.Decoder(_Entry)


class Fold(NamedTuple):
    """A new snapshot, which goes a few pieces with each commit so as to hold up no prediction.

    Its later pieces have rows that are newer than its version. The log that follows has them too.
    """

    version: str
    log_entries: int  # up to that version, which it replaces
    log_bytes: int
    first: int = 0  # the number of the first of this commit's pieces
    pieces: Sequence[memoryview] = ()
    ends: bool = False


@dataclass
class TermCopy:
    """One process's table, and how much of the log it has taken in since the snapshot."""

    table: TermTable
    versions: list[str]  # the snapshot's, and then each entry's
    log_bytes: int = 0
    fold: Fold | None = None

    @property
    def version(self) -> str:
        return self.versions[-1]

    @property
    def log_entries(self) -> int:
        return len(self.versions) - 1

    @classmethod
    def of_snapshot(cls, pieces: Sequence[bytes], shape: tuple[int, int], version: str) -> Self:
        if sum(map(len, pieces)) != shape[0] * shape[1] * _VALUE.itemsize:
            raise StoreError("its term snapshot is missing or incomplete")
        table = np.concatenate([np.frombuffer(piece, _VALUE) for piece in pieces])
        return cls(table.reshape(shape), [version])

    def follow(self, log: Sequence[bytes]) -> None:
        """Apply entries for as long as each is the child of the version reached."""
        for packed in log:
            entry = _ENTRY.decode(packed)
            if entry.parent != self.version:
                return
            rows = np.frombuffer(entry.rows, _VALUE).reshape(-1, self.table.shape[1])
            self.table[np.frombuffer(entry.indexes, _INDEX)] = rows
            self.count(packed, entry.version)

    def entry(self, changed: NDArray[np.uint32], version: str) -> bytes:
        """What leads a follower to `version`, from rows that were changed in place."""
        ordered = np.sort(changed).astype(_INDEX, copy=False)
        indexes = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
        rows = self.table.take(indexes, axis=0).astype(_VALUE, copy=False).ravel()
        return msgspec.msgpack.encode(_Entry(self.version, version, indexes.data, rows.data))

    def fold_further(self, entry: bytes, version: str) -> Fold | None:
        """The fold that is under way or due, with the pieces that this entry's commit takes along.

        The log never outgrows the snapshot, even if each holder in turn begins the fold again.
        """
        size, entries = self.log_bytes + len(entry), self.log_entries + 1
        fullness = max(size / self.table.nbytes, entries / MAX_LOG_ENTRIES)
        if not self.fold and fullness <= 1 - 1 / FOLD_PACE:
            return None
        fold, pieces = self.fold or Fold(version, entries, size), snapshot_pieces(self.table)
        first = fold.first + len(fold.pieces)
        end = first + 1 + FOLD_PACE * len(entry) // SNAPSHOT_PIECE_BYTES
        end = len(pieces) if fullness > 1 else end
        return fold._replace(first=first, pieces=pieces[first:end], ends=end >= len(pieces))

    def count_commit(self, entry: bytes, version: str, fold: Fold | None) -> None:
        self.count(entry, version)
        self.fold = fold
        if fold and fold.ends:
            del self.versions[: fold.log_entries]
            self.log_bytes, self.fold = self.log_bytes - fold.log_bytes, None

    def count(self, entry: bytes, version: str) -> None:
        self.versions.append(version)
        self.log_bytes += len(entry)


def snapshot_pieces(table: TermTable) -> list[memoryview]:
    whole = table.astype(_VALUE, copy=False).data.cast("B")
    starts = range(0, len(whole), SNAPSHOT_PIECE_BYTES)
    return [whole[start : start + SNAPSHOT_PIECE_BYTES] for start in starts]
