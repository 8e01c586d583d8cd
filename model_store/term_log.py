"""The term table as Redis holds it: a snapshot, and a log with the rows of each later commit.

One review touches hundreds of rows, and Redis takes them over ten times as fast packed into one
value as in a field each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from model_store.contract import TermTable
from model_store.errors import StoreError

SNAPSHOT_PIECE_BYTES = 4 << 20
MAX_LOG_ENTRIES = 20_000  # Each takes time to load, however few rows it has.

_INDEX, _VALUE = np.dtype("<u4"), np.dtype("<f4")


class _Entry(msgspec.Struct, array_like=True):
    parent: str
    version: str
    indexes: memoryview
    rows: memoryview


_ENTRY = msgspec.msgpack.Decoder(_Entry)


@dataclass
class TermCopy:
    """One process's table, and how much of the log it has taken in since the snapshot."""

    table: TermTable
    versions: list[str]  # the snapshot's, and then each entry's
    log_bytes: int = 0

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

    def has_room_for(self, entry: bytes) -> bool:
        """The log never outgrows the snapshot."""
        fits = self.log_bytes + len(entry) <= self.table.nbytes
        return fits and self.log_entries < MAX_LOG_ENTRIES

    def count(self, entry: bytes, version: str) -> None:
        self.versions.append(version)
        self.log_bytes += len(entry)


def snapshot_pieces(table: TermTable) -> list[memoryview]:
    whole = table.astype(_VALUE, copy=False).data.cast("B")
    starts = range(0, len(whole), SNAPSHOT_PIECE_BYTES)
    return [whole[start : start + SNAPSHOT_PIECE_BYTES] for start in starts]
