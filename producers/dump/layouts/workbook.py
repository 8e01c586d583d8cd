"""Excel's workbooks. A row's line is its number in the sheet."""

import logging
from collections.abc import Iterator
from itertools import islice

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
        find_header(list(islice(sheet.iter_rows(), ROWS_SEARCHED)), overrides) for sheet in sheets
    ]
    for sheet, header in zip(sheets, headers, strict=True):
        if header.likeness == max(headers).likeness:
            yield Table("a workbook", _pages(sheet, header), sheet.name if sheets[1:] else "")
        else:
            log.warning(
                "%s: left out the sheet %r, which has other columns", source.name, sheet.name
            )


def _pages(sheet: CalamineSheet, header: Header) -> Iterator[Page]:
    numbered = islice(enumerate(sheet.iter_rows(), 1), header.rows, None)
    filled = ((line, row) for line, row in numbered if any(str(cell).strip() for cell in row))
    while page := list(islice(filled, PAGE_ROWS)):
        yield page_of_cells(header.names, [row for _, row in page], [line for line, _ in page])
