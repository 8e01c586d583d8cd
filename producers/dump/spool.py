"""Rows in a temporary file, to be read back in any order with little memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from producers.dump.row import Row
from producers.dump.source import BLOCK_BYTES
from producers.errors import InputError

RUN_BYTES = 32 << 20

Numbers = NDArray[np.int64]

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Row).decode


class Spool:
    """Rows are numbered as they are added. Up to `RUN_BYTES` never reach the disk."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(RUN_BYTES)  # noqa: SIM115
        self._sizes: list[Numbers] = []

    def add(self, rows: Sequence[Row]) -> None:
        packed = list(map(_encode, rows))
        self._sizes.append(np.fromiter(map(len, packed), np.int64, len(packed)))
        with _explaining():
            self._file.write(b"".join(packed))

    def drain(self, order: Numbers | None = None) -> Iterator[list[Row]]:
        """Give the rows with these numbers, or else all, in chunks, and empty the spool.

        This is an external merge sort whose order is known. Each run of the file is sorted in
        place, and then a window of the result takes one read from each run, not one for each row.
        """
        if not self._sizes:
            return
        sizes = np.concatenate(self._sizes)
        starts = sizes.cumsum() - sizes
        order = np.arange(len(sizes)) if order is None else order
        if sizes.sum() > RUN_BYTES and (np.diff(order) < 0).any():
            self._sort_runs(order, starts, sizes)
        for window in _cut(sizes[order], RUN_BYTES):
            numbers = order[window]
            packed = self._fetch(starts[numbers], sizes[numbers])
            for chunk in _cut(sizes[numbers], BLOCK_BYTES):
                yield list(map(_decode, packed[chunk]))
        self._sizes = []
        self._file.seek(0)
        self._file.truncate()

    def close(self) -> None:
        self._file.close()

    def _sort_runs(self, order: Numbers, starts: Numbers, sizes: Numbers) -> None:
        ranks = np.full(len(sizes), -1)
        ranks[order] = np.arange(len(order))
        for run in _cut(sizes, RUN_BYTES):
            numbers, start = run.start + ranks[run].argsort(), int(starts[run.start])
            in_order = b"".join(self._fetch(starts[numbers], sizes[numbers]))
            with _explaining():
                self._file.seek(start)
                self._file.write(in_order)
            starts[numbers] = start + sizes[numbers].cumsum() - sizes[numbers]

    def _fetch(self, starts: Numbers, sizes: Numbers) -> list[memoryview]:
        """Rows that lie side by side in the file take one read."""
        by_place = starts.argsort()
        begins, lengths = starts[by_place], sizes[by_place]
        ends = np.empty_like(sizes)  # in the buffer
        ends[by_place] = lengths.cumsum()
        buffer, filled = memoryview(bytearray(int(sizes.sum()))), 0
        gaps = np.flatnonzero(begins[1:] != (begins + lengths)[:-1]) + 1
        with _explaining():
            for first, after in pairwise([0, *gaps.tolist(), len(sizes)]):
                self._file.seek(int(begins[first]))
                filled += self._file.readinto(buffer[filled : ends[by_place[after - 1]]])
        spans = map(slice, (ends - sizes).tolist(), ends.tolist(), strict=True)
        return list(map(buffer.__getitem__, spans))


def _cut(sizes: Numbers, limit: int) -> list[slice]:
    """Stretches of about `limit` in all."""
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // limit)) + 1
    return [slice(a, b) for a, b in pairwise([0, *cuts.tolist(), len(sizes)]) if a < b]


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot keep the reviews in {tempfile.gettempdir()}: {error.strerror}; "
            "set TMPDIR to a folder with room for them, uncompressed"
        ) from None
