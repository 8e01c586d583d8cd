"""A batch's reviewer, product and signal rows, between their stored form and the model's matrix."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model_store.contract import RowKind
from producers.events import Id, Review, id_text, numbers_of
from worker.model.learner import (
    NO_SIGNALS,
    NOBODY,
    Indexes,
    Learner,
    Reviews,
    Rows,
    SignalValues,
    Weights,
)
from worker.model.terms import Terms

ReadRows = Callable[[RowKind, Sequence[str]], Iterable[bytes | None]]


class BatchRows:
    """The rows that some reviews name."""

    def __init__(self, read: ReadRows, reviews: Sequence[Review], learner: Learner) -> None:
        def row_set(kind: RowKind, ids: Iterable[Id | None]) -> RowSet:
            return RowSet(read, kind, ids, new_row(learner, kind))

        self._reviewers = row_set("reviewers", [review.reviewer_id for review in reviews])
        self._products = row_set("products", [review.product_id for review in reviews])
        self._signals, self._values = None, NO_SIGNALS
        if any(map(attrgetter("signals"), reviews)):
            each = [numbers_of(review.signals) for review in reviews]
            self._signals = row_set("signals", chain.from_iterable(each))
            values = np.fromiter(chain.from_iterable(map(dict.values, each)), np.float64)
            starts = np.cumsum([0, *map(len, each)])
            self._values = SignalValues(self._signals.index, values, starts)

    def columns(self, terms: Terms) -> Reviews:
        return Reviews(terms, self._reviewers.index, self._products.index, self._values)

    def rows(self, table: Weights, shared: Weights) -> Rows:
        rows = Rows(table, self._reviewers.matrix, self._products.matrix, shared)
        return rows._replace(signals=self._signals.matrix) if self._signals else rows

    def stored(self, reviews: Indexes) -> dict[RowKind, Mapping[str, bytes]]:
        """Those of some of the reviews, as they are now."""
        rows: dict[RowKind, Mapping[str, bytes]] = {
            "reviewers": self._reviewers.rows_of(reviews),
            "products": self._products.rows_of(reviews),
        }
        if self._signals:
            counts = np.diff(self._values.starts)
            owners = np.repeat(np.arange(len(counts)), counts)
            rows["signals"] = self._signals.rows_of(np.flatnonzero(np.isin(owners, reviews)))
        return rows


class RowSet:
    """The nth id's row is `matrix[index[n]]`. An id that the store lacks gets a `new` row."""

    def __init__(
        self, read: ReadRows, kind: RowKind, ids: Iterable[Id | None], new: Weights
    ) -> None:
        self._ids, self.index = numbered(ids)
        blank = new.tobytes()
        rows = [blank] + [row or blank for row in read(kind, self._ids[1:])]
        self.matrix: Weights = np.frombuffer(bytearray().join(rows), new.dtype).reshape(
            -1, len(new)
        )

    def rows_of(self, some: Indexes) -> dict[str, bytes]:
        chosen = np.zeros(len(self._ids), bool)
        chosen[self.index[some]] = True
        chosen[NOBODY] = False
        ids = compress(self._ids, chosen.tobytes())
        return dict(zip(ids, as_bytes(self.matrix.compress(chosen, axis=0)), strict=True))


def new_row(learner: Learner, kind: RowKind) -> Weights:
    if kind == "signals":
        return learner.new_signal
    return learner.new_reviewer if kind == "reviewers" else learner.new_product


def numbered(ids: Iterable[Id | None]) -> tuple[list[str], Indexes]:
    """The distinct ids, of which the first is NOBODY's, and where each given one is among them.

    >>> numbered(["b", None, 7, "b"])
    (['', 'b', '7'], array([1, 0, 2, 1]))
    """
    texts = [each if type(each) is str else id_text(each) for each in ids]
    number = {"": NOBODY}
    numbers = map(number.setdefault, texts, map(len, repeat(number)), strict=False)
    index = np.fromiter(numbers, np.int64, len(texts))
    return list(number), index


def as_bytes(array: NDArray[Any]) -> list[bytes]:
    """Each line of a contiguous array."""
    rows: list[bytes] = array.view(f"V{array[0].nbytes}").ravel().tolist() if len(array) else []
    return rows
