"""A message's fields under starcast's names. Mapped ones are read as a dump's cells."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from uuid import UUID

from producers.dump.cells import RowErrors, StarColumn, read_texts
from producers.dump.columns import (
    FILE_NAME,
    KEY,
    SIGNALS,
    Overrides,
    is_signal,
    parse_overrides,
    refuse_star_as_signal,
)
from producers.dump.layouts.page import page_of_cells
from producers.dump.names import FIELDS, key_of, ranks_of
from producers.dump.signals import read_signals
from producers.errors import BadMessage, InputError
from producers.site.debezium import UNAVAILABLE, Row, plain_star
from producers.site.message import ABSENT, Message, find
from producers.site.where import as_written

STAR_FIELDS = "review_id", "rating"
_UUID_BYTES = 16


def parse_columns(
    of_reviews: Iterable[str], of_stars: Iterable[str]
) -> tuple[Overrides, Overrides]:
    reviews, stars = parse_overrides(of_reviews), parse_overrides(of_stars)
    refuse_star_as_signal({"rating": "rating", **reviews})
    if FILE_NAME in reviews.values():
        raise InputError(f"a message has no {FILE_NAME}; name one of its fields, or {KEY}")
    if stars.keys() - {*STAR_FIELDS, "timestamp"}:
        raise InputError("--ratings-column is for a star's review_id and rating")
    return reviews, stars


class Columns:
    """A field that the user does not map has starcast's own name."""

    def __init__(self, given: Overrides) -> None:
        taken = {name: "" for name in given.values() if name in FIELDS}
        # The live worker has no use for the time, so it may be anything.
        self.names = {**taken, **given, "timestamp": ""}
        self._plain = {field: name for field, name in self.names.items() if not is_signal(field)}
        self._signals = {field: name for field, name in self.names.items() if is_signal(field)}

    def cells(self, message: Message) -> Row:
        """The row, where each mapped field that it has stands under starcast's name as well."""
        cells = message.row.copy()
        if message.deleted and not cells:
            return cells
        for field, name in self._plain.items():
            if name and (cell := self._cell(message, field, name)) is not ABSENT:
                cells[field] = cell
            else:
                cells.pop(field, None)
        return cells

    def read(self, message: Message, cells: Row) -> Row:
        """`cells`, with the mapped ones as texts and numbers."""
        errors: RowErrors = {}
        if "review_id" not in cells and (name := self.names.get("review_id")):
            raise BadMessage(f"the message has no {name!r}, which should hold its `review_id`")
        if "rating" in cells:
            cells["rating"] = plain_star(cells["rating"])
        if cells.get("title") == UNAVAILABLE:
            cells["title"] = None
        for field in self._plain:
            if field in cells:
                cells[field] = _read_cell(field, cells[field], errors)
        if self._signals:
            cells[SIGNALS] = self._read_signals(message, errors)
        if errors:
            raise errors[0]
        return cells

    def deleted_id(self, message: Message) -> str:
        """From the row, or a tombstone's from the key. It is empty if neither tells."""
        name = self.names.get("review_id", "review_id")
        if message.row or name.startswith(KEY):
            cell = self._cell(message, "review_id", name)
        else:
            cell = find(message.key, name) if isinstance(message.key, dict) else message.get(KEY)
        return "" if cell is ABSENT else str(_read_cell("review_id", cell, {}))

    def _cell(self, message: Message, field: str, name: str) -> Any:
        return message.get(name)

    def _read_signals(self, message: Message, errors: RowErrors) -> Any:
        found = {SIGNALS: message.row.get(SIGNALS)}
        found |= {field: message.get(name) for field, name in self._signals.items() if name}
        row = [None if cell is ABSENT else cell for cell in found.values()]
        chosen = {field: name and field for field, name in self._signals.items()}
        return read_signals(page_of_cells(list(found), [row], [0]), chosen, errors)[0]


class StarColumns(Columns):
    """What is not mapped for the stars is as for the reviews, or else has starcast's name."""

    def __init__(self, given: Overrides, of_reviews: Overrides) -> None:
        self._lent = {f: of_reviews[f] for f in STAR_FIELDS if of_reviews.get(f) and f not in given}
        super().__init__({**self._lent, **given})

    def _cell(self, message: Message, field: str, name: str) -> Any:
        cell = message.get(name)
        if field not in self._lent:
            return cell
        if cell is ABSENT:
            return message.row.get(field, ABSENT)
        if field == "review_id":
            _refuse_rivals(message, name, as_written(cell))
        return cell


def _refuse_rivals(message: Message, name: str, review_id: str) -> None:
    """A table of ratings has an `id` of its own. To go by it would give stars to other reviews."""
    for other, cell in message.row.items():
        if _may_refer(other[:100], name, bool(message.around)) and as_written(cell) != review_id:
            raise BadMessage(
                f"a star has both {name!r} and {other!r:.60}; "
                "say which is its review's with --ratings-column review_id=NAME"
            )


@lru_cache(1000)
def _may_refer(other: str, name: str, in_a_table: bool) -> bool:
    """Whether another field of a star is as likely to hold its review's id as the one named.

    >>> [_may_refer(other, "id", True) for other in ("reviewId", "post_id", "user_id", "stars")]
    [True, True, False, False]
    """
    ranks, bare = ranks_of(other), key_of(name) == "id"
    if key_of(other) == "reviewid" or (bare and "review_id" in ranks):
        return True
    return bare and in_a_table and not ranks and other.endswith(("_id", "_ID", "Id"))


def _read_cell(field: str, cell: Any, errors: RowErrors) -> Any:
    if field == "rating":
        return StarColumn().read([cell], errors)[0]
    if isinstance(cell, bytes) and len(cell) == _UUID_BYTES and field.endswith("_id"):
        return str(UUID(bytes=cell))
    return read_texts(field, [cell], errors)[0]
