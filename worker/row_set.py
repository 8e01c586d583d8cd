"""A batch's reviewer or product rows, between their stored form and the model's matrix."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model_store.contract import RowKind
from producers.events import Id, id_text
from worker.model.learner import NOBODY, Indexes, Weights

ReadRows = Callable[[RowKind, Sequence[str]], Iterable[bytes | None]]


class RowSet:
    """Review r's row is `matrix[index[r]]`. An id that the store lacks gets a `new` row."""

    def __init__(
        self, read: ReadRows, kind: RowKind, ids: Iterable[Id | None], new: Weights
    ) -> None:
        self._ids, self.index = numbered(ids)
        blank = new.tobytes()
        rows = [blank, *(row or blank for row in read(kind, self._ids[1:]))]
        self.matrix: Weights = np.frombuffer(bytearray().join(rows), new.dtype).reshape(
            -1, len(new)
        )

    def rows_of(self, reviews: Indexes) -> dict[str, bytes]:
        chosen = np.zeros(len(self._ids), bool)
        chosen[self.index[reviews]] = True
        chosen[NOBODY] = False
        ids = map(self._ids.__getitem__, np.flatnonzero(chosen).tolist())
        return dict(zip(ids, as_bytes(self.matrix[chosen]), strict=True))


def numbered(ids: Iterable[Id | None]) -> tuple[list[str], Indexes]:
    """The distinct ids, of which the first is NOBODY's, and where each given one is among them.

    >>> numbered(["b", None, 7, "b"])
    (['', 'b', '7'], array([1, 0, 2, 1]))
    """
    texts = list(map(id_text, ids))
    number = dict(zip(dict.fromkeys(["", *texts]), count()))
    return list(number), np.fromiter(map(number.__getitem__, texts), np.int64, len(texts))


def as_bytes(array: NDArray[Any]) -> list[bytes]:
    """Each line of a contiguous array."""
    rows: list[bytes] = array.view(f"V{array[0].nbytes}").ravel().tolist() if len(array) else []
    return rows
