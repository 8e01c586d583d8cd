"""The term table as Redis holds it: a snapshot, and a log with the rows of each later commit.

One review touches hundreds of rows, and Redis takes them over ten times as fast packed into one
value as in a field each.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from model_store.contract import TermTable
from model_store.errors import StoreError

SNAPSHOT_PIECE_BYTES = 4 << 20

_INDEX, _VALUE = np.dtype("<u4"), np.dtype("<f4")


class _Entry(msgspec.Struct, array_like=True):
    parent: str
    version: str
    indexes: memoryview
    rows: memoryview


def snapshot_pieces(table: TermTable) -> list[memoryview]:
    whole = table.astype(_VALUE, copy=False).data.cast("B")
    starts = range(0, len(whole), SNAPSHOT_PIECE_BYTES)
    return [whole[start : start + SNAPSHOT_PIECE_BYTES] for start in starts]


def log_entry(table: TermTable, changed: NDArray[np.uint32], parent: str, version: str) -> bytes:
    ordered = np.sort(changed).astype(_INDEX, copy=False)
    indexes = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    rows = table.take(indexes, axis=0).astype(_VALUE, copy=False).ravel()
    return msgspec.msgpack.encode(_Entry(parent, version, indexes.data, rows.data))


def rebuild(
    shape: tuple[int, int], pieces: Sequence[bytes], log: Sequence[bytes], first: str, last: str
) -> TermTable:
    """The table at version `last`, from a snapshot at version `first` and the log since."""
    if sum(map(len, pieces)) != shape[0] * shape[1] * _VALUE.itemsize:
        raise StoreError("its term snapshot is missing or incomplete")
    table = np.concatenate([np.frombuffer(piece, _VALUE) for piece in pieces]).reshape(shape)
    version = first
    for packed in log:
        entry = msgspec.msgpack.decode(packed, type=_Entry)
        if entry.parent != version:
            break
        rows = np.frombuffer(entry.rows, _VALUE).reshape(-1, shape[1])
        table[np.frombuffer(entry.indexes, _INDEX)] = rows
        version = entry.version
    if version != last:
        raise StoreError(f"its term log has a gap after version {version}")
    return table
