"""CSV and TSV, whatever the separator."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from producers.dump.columns import Overrides
from producers.dump.layouts.header import ROWS_SEARCHED, Header, find_header
from producers.dump.layouts.lines import MAX_ROW_BYTES, Lines, as_text
from producers.dump.layouts.page import Fault, Page, Table, page_of_cells
from producers.errors import BadRow, InputError

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
# Each stray quote has the lines after it read again. This many times over is no real file.
_MAX_REREADS = 50

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


class _Dialect(NamedTuple):
    header: Header
    separator: str
    escape: str | None = None  # MySQL and Spark write \" for a quote


def table(name: str, batches: Iterator[Lines], overrides: Overrides) -> Table:
    start = next(batches)
    dialect = _dialect_of(name, start, overrides)
    layout = f"a table separated by {_SEPARATORS[dialect.separator]}"
    if dialect.header.rows > 1:
        layout += f", with its header on line {dialect.header.rows}"
    return Table(layout, _pages(name, chain([start], batches), dialect))


def _dialect_of(name: str, start: Lines, overrides: Overrides) -> _Dialect:
    first_lines = [as_text(line).replace("\r", "") for line in start.lines[:ROWS_SEARCHED]]

    def with_separator(separator: str) -> _Dialect:
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            for line in first_lines
        ]
        return _Dialect(find_header(rows, overrides), separator)

    dialects = map(with_separator, _SEPARATORS)
    plain = max(dialects, key=lambda dialect: (dialect.header.likeness, len(dialect.header.names)))
    if not any(b'\\"' in line for line in start.lines):
        return plain
    return min(
        (plain, plain._replace(escape="\\")),
        key=lambda dialect: len(next(_pages(name, [start], dialect)).faults),
    )


def _pages(name: str, batches: Iterable[Lines], dialect: _Dialect) -> Iterator[Page]:
    unfinished: list[str] = []
    for batch in batches:
        lines = unfinished + list(map(as_text, batch.lines))
        first = batch.first - len(unfinished)
        rows: list[list[str]] = []
        numbers, faults = [], list(batch.faults)
        at, reread = max(dialect.header.rows + 1 - first, 0), 0
        while at < len(lines):
            start, reader = at, _reader(lines, at, dialect)
            try:
                for cells in reader:
                    end = start + reader.line_num
                    if row := _fitted(cells, lines[at:end], dialect):
                        rows.append(row)
                        numbers.append(first + at)
                    at = end
            except (csv.Error, BadRow) as error:
                end = start + reader.line_num
                if end == len(lines) and _may_go_on(lines[at:], batch):
                    break
                if (reread := reread + end - at) > _MAX_REREADS * len(lines):
                    raise InputError(
                        f"cannot read {name}: quotes do not close, as on line {first + at}"
                    ) from None
                # Only this line is settled, so that a stray quote cannot take others with it.
                if row := _unquoted(lines[at], dialect):
                    rows.append(row)
                    numbers.append(first + at)
                else:
                    faults.append(Fault(first + at, _explained(error), lines[at].rstrip("\r\n")))
                at += 1
        unfinished = lines[at:]
        yield page_of_cells(dialect.header.names, rows, numbers, faults)


def _reader(lines: Sequence[str], at: int, dialect: _Dialect) -> "Reader":
    return csv.reader(
        map(lines.__getitem__, range(at, len(lines))),
        delimiter=dialect.separator,
        escapechar=dialect.escape,
        skipinitialspace=True,
        strict=True,
    )


def _may_go_on(lines: Sequence[str], batch: Lines) -> bool:
    return not batch.is_last and sum(map(len, lines)) <= MAX_ROW_BYTES


def _fitted(cells: list[str], lines: Sequence[str], dialect: _Dialect) -> list[str] | None:
    """The cells of a row that has one for each column, or None for an empty row."""
    if not any(map(str.strip, cells)):
        return None
    width = len(dialect.header.names)
    if len(cells) < width or any(map(str.strip, cells[width:])):
        raise BadRow(
            f"has {len(cells)} cells, and the header {width}",
            "the header does not match the rows, or texts with a separator are not in quotes",
        )
    if len(lines) > 1 and _unquoted(lines[0], dialect) and _unquoted(lines[-1], dialect):
        raise csv.Error("a quote opens in one row and closes in another")
    return cells


def _unquoted(line: str, dialect: _Dialect) -> list[str] | None:
    """Amazon's TSV has no quoting: its tabs alone make the cells, and a quote is just text."""
    cells = line.rstrip("\r\n").split("\t")
    is_whole = len(cells) >= len(dialect.header.names) > 1
    fits = is_whole and not any(cells[len(dialect.header.names) :])
    return cells if dialect.separator == "\t" and fits else None


def _explained(error: Exception) -> BadRow:
    if isinstance(error, BadRow):
        return error
    return BadRow(f"has a stray quote or line end ({error})", "quotes in the texts are not doubled")
