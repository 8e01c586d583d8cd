"""From a table's pages to rows of reviews, with their ids and times still as the file has them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count, repeat
from operator import not_
from typing import Any

from producers.dump import columns
from producers.dump.cells import RowErrors, StarColumn, read_texts, read_times
from producers.dump.file_names import stem
from producers.dump.layouts.page import Page, Table
from producers.dump.names import FIELDS
from producers.dump.remarks import Remarks
from producers.dump.row import Row
from producers.dump.signals import read_signals
from producers.dump.source import Source
from producers.errors import BadMessage, BadRow, InputError
from producers.events import MAX_ID_CHARACTERS, MAX_MESSAGE_BYTES, Decoder, Review

log = logging.getLogger(__name__)

_WITHOUT = {
    "reviewer_id": "NO REVIEWER was found, so nothing is personalised",
    "product_id": "NO PRODUCT was found, so nothing is learned about products",
    "text": "NO TEXT was found, so there is little to predict from",
    "rating": "NO RATING was found, so nothing is learned or scored",
}
_NOTHING_IN_IT = BadRow("has nothing in any of the columns", "the rows have differing columns")
_TOTALS = BadRow("is a row of totals", "the table is a summary")
_TOTAL_NAMES = ("total", "totals", "grand total", "sum", "mean")
# JSON takes at most six bytes a character, so that with this many a review fits a message.
_SURELY_FITS = MAX_MESSAGE_BYTES // 16
_LONGEST_TIME = "2021-03-14T00:00:00.000001Z"
_check = Decoder(Review).check


class TableReader:
    def __init__(
        self, source: Source, table: Table, overrides: columns.Overrides, remarks: Remarks
    ) -> None:
        self.file = f"{source.name} sheet {table.sheet!r}" if table.sheet else source.name
        self._source, self._table = source, table
        self._overrides, self._remarks = overrides, remarks
        self._names: dict[str, None] = {}
        self._chosen: dict[str, str] = {}
        self._readers: dict[str, Callable[[list[Any], RowErrors], list[Any]]] = {
            **{field: partial(read_texts, field) for field in FIELDS},
            "timestamp": read_times,
            "rating": StarColumn().read,
        }

    def chunks(self) -> Iterator[list[Row]]:
        try:
            yield from self._chunks()
        except RecursionError:  # JSON that could just be parsed may be too deep to compare or show.
            raise InputError(f"cannot read {self.file}: a row is nested too deeply") from None

    def _chunks(self) -> Iterator[list[Row]]:
        for page in self._table.pages:
            if not self._names.keys() >= set(page.names):
                chosen = self._choose(page)
                if self._is_bystander(chosen):
                    log.warning(
                        "%s: left out, as it has only %s; name it by itself to read it",
                        self.file,
                        ", ".join(chosen),
                    )
                    return
                self._adopt(chosen)
            self._remarks.count(self.file, len(page.lines) + len(page.faults))
            rows, errors = self._read(page)
            faults = [(page.lines[n], error, page.row(n)) for n, error in errors.items()]
            for line, error, row in sorted([*page.faults, *faults], key=lambda fault: fault[0]):
                self._remarks.reject(self.file, line, error, row)
            if errors:
                rows = [row for n, row in enumerate(rows) if n not in errors]
            if rows:
                yield rows

    def _choose(self, page: Page) -> dict[str, str]:
        """A key that JSON's first page lacks may still give a field that has no column."""
        self._names.update(dict.fromkeys(page.names))
        try:
            return columns.choose(
                list(self._names), {**self._overrides, **self._chosen}, page.column
            )
        except InputError as error:
            raise InputError(f"{self.file}: {error}") from None

    def _is_bystander(self, chosen: dict[str, str]) -> bool:
        """Whether it is a catalogue or a list of users, such as Yelp packs with its reviews."""
        telling = chosen.keys() & {"reviewer_id", "text", "rating"}
        return self._source.among_others and bool(chosen) and len(telling) < 2

    def _adopt(self, chosen: dict[str, str]) -> None:
        names, layout = list(self._names), self._table.layout
        if not chosen.keys() & {"title", "text", "rating"}:
            raise InputError(
                f"{self.file}, read as {layout}, has no text and no rating among its columns: "
                f"{columns.listed(names)}. Name them, as in --column text=NAME, "
                "or --column text=3 where there is no header"
            )
        if chosen == self._chosen:
            return
        self._chosen = chosen
        taken = "".join(f"\n  {field:<12} {name!r}" for field, name in chosen.items())
        self._remarks.say(self.file, f"read as {layout}{taken}")
        for field, loss in _WITHOUT.items():
            if field not in chosen and field not in self._overrides:
                unused = columns.listed([name for name in names if name not in chosen.values()])
                fix = f"; if it is one of {unused}, add --column {field}=NAME" if unused else ""
                self._remarks.say(self.file, loss + fix, logging.WARNING)

    def _read(self, page: Page) -> tuple[list[Row], RowErrors]:
        errors: RowErrors = {}
        cells = {field: self._column(page, field, errors) for field in FIELDS}
        cells[columns.SIGNALS] = read_signals(page, {**self._overrides, **self._chosen}, errors)
        fields = (cells[field] for field in Review.__struct_fields__)
        rows = list(map(Row, *fields, repeat(None), repeat(self.file), page.lines))
        for n in compress(count(), map(not_, cells["text"])):
            if error := self._why_no_review(rows[n]):
                errors.setdefault(n, error)
        self._check_sizes(cells, rows, errors)
        return rows, errors

    def _why_no_review(self, row: Row) -> BadRow | None:
        own = (f for f in FIELDS if self._chosen.get(f, columns.FILE_NAME) != columns.FILE_NAME)
        words = [getattr(row, field) for field in own if field != "rating" and getattr(row, field)]
        if not words and row.rating is None:
            return _NOTHING_IN_IT
        return _TOTALS if len(words) == 1 and str(words[0]).lower() in _TOTAL_NAMES else None

    def _column(self, page: Page, field: str, errors: RowErrors) -> Sequence[Any]:
        read, name = self._readers[field], self._chosen.get(field)
        if name is None or name == columns.FILE_NAME:
            return read([name and stem(self._source.name)], errors) * len(page.lines)
        return read(page.column(name), errors)

    def _check_sizes(
        self, cells: dict[str, Sequence[Any]], rows: list[Row], errors: RowErrors
    ) -> None:
        """Replay takes what a live worker would, and no more."""
        for field in ("review_id", "reviewer_id", "product_id", "title", "text"):
            limit = MAX_ID_CHARACTERS if field.endswith("_id") else _SURELY_FITS
            if max(map(len, cells[field]), default=0) <= limit:
                continue
            for n in (n for n, cell in enumerate(cells[field]) if len(cell) > limit):
                review = rows[n].review()
                # Room for an id that is made, and for the time, which is not read yet.
                review.review_id, review.timestamp = str(review.review_id).ljust(64), _LONGEST_TIME
                try:
                    _check(review)
                except BadMessage as error:
                    errors.setdefault(n, BadRow(str(error), f"the {field} is the wrong column"))
