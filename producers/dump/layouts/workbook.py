"""Excel's workbooks. A row's line is its number in the sheet."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook

from producers.dump.columns import Overrides
from producers.dump.layouts.header import ROWS_SEARCHED, Header, find_header
from producers.dump.layouts.page import PAGE_ROWS, Page, Table, page_of_cells
from producers.dump.source import Source, explaining

log = logging.getLogger(__name__)


def tables(source: Source, overrides: Overrides) -> Iterator[Table]:
    """The sheets whose headers name the most fields. The others are notes and totals."""
    with explaining(source.name):
        source.stream.seek(0)
        book = CalamineWorkbook.from_filelike(source.stream)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    sheets = [sheet for sheet in sheets if sheet.height]
    headers = [
        find_header(list(islice(_rows(source.name, sheet), ROWS_SEARCHED)), overrides)
        for sheet in sheets
    ]
    for sheet, header in zip(sheets, headers, strict=True):
        if header.likeness == max(headers).likeness:
            pages = _pages(_rows(source.name, sheet), header)
            yield Table("a workbook", pages, sheet.name if sheets[1:] else "")
        else:
            log.warning(
                "%s: left out the sheet %r, which has other columns", source.name, sheet.name
            )


def _rows(file: str, sheet: CalamineSheet) -> Iterator[list[Any]]:
    with explaining(file):  # A cell is converted only now, and a date or duration may overflow.
        yield from sheet.iter_rows()


def _pages(rows: Iterator[list[Any]], header: Header) -> Iterator[Page]:
    numbered = islice(enumerate(rows, 1), header.rows, None)
    filled = ((line, row) for line, row in numbered if any(str(cell).strip() for cell in row))
    while page := list(islice(filled, PAGE_ROWS)):
        yield page_of_cells(header.names, [row for _, row in page], [line for line, _ in page])
