"""What every layout gives: tables, a page of rows at a time, with cells as its parser made them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from producers.errors import BadRow

# For a layout that has no blocks of bytes to go by.
PAGE_ROWS = 2000
MAX_NESTING = 4
_RECORDS_SEARCHED_FOR_NESTING = 100

Record = dict[Any, Any]


class Fault(NamedTuple):
    """A row that could not be parsed."""

    line: int
    error: BadRow
    row: object


class Page(NamedTuple):
    names: Sequence[str]
    column: Callable[[str], list[Any]]  # a new list each time
    row: Callable[[int], object]  # all of the nth row, for the rejects
    lines: Sequence[int]  # where each row starts
    faults: Sequence[Fault] = ()


class Table(NamedTuple):
    layout: str
    pages: Iterator[Page]
    sheet: str = ""


def page_of_cells(
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    lines: Sequence[int],
    faults: Sequence[Fault] = (),
) -> Page:
    """Each row has a cell for each name."""

    def column(name: str) -> list[Any]:
        place = names.index(name)
        return [row[place] for row in rows]

    return Page(names, column, lambda n: dict(zip(names, rows[n], strict=False)), lines, faults)


def page_of_records(
    records: Sequence[Record], lines: Sequence[int], faults: Sequence[Fault] = ()
) -> Page:
    """A key inside another is the column `outer.inner`.

    >>> page = page_of_records([{"user": {"id": 7}}, {"text": "Fine"}], [1, 2])
    >>> page.names, page.column("user.id")
    (['text', 'user.id'], [7, None])
    """
    paths = {
        ".".join(map(str, path)): path
        for record in records[:_RECORDS_SEARCHED_FOR_NESTING]
        for path in _nested_paths(record, ())
    }
    outer = {path[0] for path in paths.values()}
    keys = [key for key in dict.fromkeys(chain.from_iterable(records)) if key not in outer]

    def column(name: str) -> list[Any]:
        if name not in paths and ("." not in name or name in keys):
            return list(map(dict.get, records, repeat(name)))
        cells: list[Any] = list(records)
        for key in paths.get(name) or name.split("."):
            cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        return cells

    return Page([*map(str, keys), *paths], column, records.__getitem__, lines, faults)


def _nested_paths(record: Record, outer: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(outer) < MAX_NESTING:
            yield from _nested_paths(value, (*outer, key))
        elif outer:
            yield (*outer, key)
