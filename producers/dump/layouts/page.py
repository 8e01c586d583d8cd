"""What every layout gives: tables, a page of rows at a time, with cells as its parser made them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import reduce
from itertools import repeat
from operator import ior
from typing import Any, NamedTuple

from producers.dump.names import CHARACTERS_COMPARED
from producers.errors import BadRow

# For a layout that has no blocks of bytes to go by.
PAGE_ROWS = 2000
MAX_NESTING = 4
_RECORDS_SEARCHED_FOR_NESTING = 30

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
    objects: Collection[str] = ()  # columns too, of which `names` has only the insides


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
    some = records[:_RECORDS_SEARCHED_FOR_NESTING]
    outer = _outer_keys(some)
    merged: Record = reduce(ior, records, {})
    keys = [key for key in merged if key not in outer]
    objects = ((key, value) for record in some for key, value in record.items() if key in outer)
    nested = (path for key, value in objects for path in _paths(value, (key,)))
    paths = {_dotted(path): path for path in nested if path[1:]}

    def column(name: str) -> list[Any]:
        if name not in paths and ("." not in name or name in keys):
            return list(map(dict.get, records, repeat(name)))
        cells: list[Any] = list(records)
        for key in paths.get(name) or name.split("."):
            cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        return cells

    return Page([*map(str, keys), *paths], column, records.__getitem__, lines, faults, outer)


def _dotted(path: tuple[Any, ...]) -> str:
    """Keys are cut, as an outer one comes again in the name of each inside it."""
    return ".".join(str(key)[:CHARACTERS_COMPARED] for key in path)


def _outer_keys(records: Sequence[Record]) -> set[Any]:
    """Those that mostly hold objects. Any other is a column, whatever an odd record has there."""
    objects, others = Counter[Any](), Counter[Any]()
    for record in records:
        for key, value in record.items():
            if value is not None:
                (objects if isinstance(value, dict) else others)[key] += 1
    return {key for key, count in objects.items() if count > others[key]}


def _paths(value: object, path: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if isinstance(value, dict) and len(path) <= MAX_NESTING:
        for key, inner in value.items():
            yield from _paths(inner, (*path, key))
    else:
        yield path
