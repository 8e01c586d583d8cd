"""A message's fields under starcast's names. Mapped ones are read as a dump's cells."""

from collections.abc import Iterable
from typing import Any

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
from producers.dump.names import FIELDS
from producers.dump.signals import read_signals
from producers.errors import BadMessage, InputError
from producers.site.debezium import Row
from producers.site.message import ABSENT, Message, find
from producers.site.where import as_written

STAR_FIELDS = "review_id", "rating"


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
        for field, name in self._plain.items():
            if name and (cell := self._cell(message, field, name)) is not ABSENT:
                cells[field] = cell
            else:
                cells.pop(field, None)
        return cells

    def read(self, message: Message, cells: Row) -> Row:
        """`cells`, with the mapped ones as texts and numbers."""
        errors: RowErrors = {}
        for field in self._plain.keys() & cells.keys():
            if field == "rating":
                (cells[field],) = StarColumn().read([cells[field]], errors)
            else:
                (cells[field],) = read_texts(field, [cells[field]], errors)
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
        return "" if cell is ABSENT else read_texts("review_id", [cell], {})[0]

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
        if field not in self._lent or field not in message.row:
            return cell
        own = message.row[field]
        if cell is ABSENT:
            return own
        # A table of ratings has an `id` of its own. To go by it would give stars to other reviews.
        if field == "review_id" and as_written(cell) != as_written(own):
            raise BadMessage(
                f"a star's `review_id` differs from its {name!r}; "
                "say which is its review's with --ratings-column review_id=NAME"
            )
        return cell
