"""CSV and TSV, whatever the separator."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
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
_QUOTED_CELL = re.compile(rb'(?:^|\t) *"')
# Each stray quote has the lines after it read again. This many times over is no real file.
_MAX_REREADS = 50

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True  # In Amazon's TSV, a quote is just text.
    escape: str | None = None  # MySQL and Spark write \" for a quote.

    def reader(self, lines: Iterable[str], strict: bool = True) -> Reader:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def table(name: str, batches: Iterator[Lines], overrides: Overrides) -> Table:
    """The dialect is the one that reads the first batch best."""
    start = next(batches)
    separator, header = _separator_and_header(start, overrides)

    def badness(dialect: _Dialect) -> tuple[int, int]:
        page = next(_pages(name, [start], dialect, header))
        return len(page.faults), -len(page.lines)

    dialects = _dialects(separator, start.lines)
    dialect = min(dialects, key=badness) if dialects[1:] else dialects[0]
    layout = f"a table separated by {_SEPARATORS[separator]}"
    if header.rows > 1:
        layout += f", with its header on line {header.rows}"
    return Table(layout, _pages(name, chain([start], batches), dialect, header))


def _separator_and_header(start: Lines, overrides: Overrides) -> tuple[str, Header]:
    """The header that names the most fields, and then the one that most rows fit."""
    first_lines = list(map(as_text, start.lines[:ROWS_SEARCHED]))
    found = []
    for separator in _SEPARATORS:
        reader, rows, ends = _Dialect(separator).reader(first_lines, strict=False), [], [0]
        with suppress(csv.Error):
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        header = find_header(rows, overrides)
        fitting = sum(len(row) == len(header.names) > 1 for row in rows)
        found.append(
            ((header.likeness, fitting), separator, header._replace(rows=ends[header.rows]))
        )
    return max(found, key=lambda each: each[0])[1:]


def _dialects(separator: str, lines: Sequence[bytes]) -> list[_Dialect]:
    """Those worth trying, the likeliest first."""
    dialects = [_Dialect(separator)]
    if separator == "\t":
        unquoted = _Dialect(separator, quoted=False)
        if not any(_QUOTED_CELL.search(line) for line in lines if b'"' in line):
            return [unquoted]
        dialects.append(unquoted)
    if any(b'\\"' in line for line in lines):
        dialects.append(_Dialect(separator, escape="\\"))
    return dialects


def _pages(
    name: str, batches: Iterable[Lines], dialect: _Dialect, header: Header
) -> Iterator[Page]:
    unfinished: list[str] = []
    for batch in batches:
        lines = unfinished + list(map(as_text, batch.lines))
        first = batch.first - len(unfinished)
        rows, numbers, faults = [], [], list(batch.faults)
        at, reread = max(header.rows + 1 - first, 0), 0
        while at < len(lines):
            start, reader = at, dialect.reader(map(lines.__getitem__, range(at, len(lines))))
            try:
                for cells in reader:
                    if any(map(str.strip, cells)):
                        rows.append(_fitted(cells, len(header.names)))
                        numbers.append(first + at)
                    at = start + reader.line_num
            except (csv.Error, BadRow) as error:
                end = start + reader.line_num
                if end == len(lines) and _may_go_on(lines[at:], batch):
                    break
                reread += end - at
                if reread > _MAX_REREADS * len(lines):
                    reason = f"quotes do not close, as on line {first + at}"
                    raise InputError(f"cannot read {name}: {reason}") from None
                # Only this line is rejected, so that a stray quote cannot take others with it.
                faults.append(Fault(first + at, _explained(error), lines[at].rstrip("\r\n")))
                at += 1
        unfinished = lines[at:]
        yield page_of_cells(header.names, rows, numbers, faults)


def _may_go_on(lines: Sequence[str], batch: Lines) -> bool:
    return not batch.is_last and sum(map(len, lines)) <= MAX_ROW_BYTES


def _fitted(cells: list[str], width: int) -> list[str]:
    if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
        raise BadRow(
            f"has {len(cells)} cells, and the header {width}",
            "the header does not match the rows, or texts with a separator are not in quotes",
        )
    return cells


def _explained(error: Exception) -> BadRow:
    if isinstance(error, BadRow):
        return error
    return BadRow(f"has a stray quote or line end ({error})", "quotes in the texts are not doubled")
