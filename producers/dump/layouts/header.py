"""Finds the row of column names, which may lie under a title or an export's details."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from producers.dump.columns import MAX_COLUMNS, Overrides
from producers.dump.names import distinct, likeness

ROWS_SEARCHED = 50

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Header(NamedTuple):
    likeness: float  # to a header of reviews; 0 if no name is known
    rows: int  # how many rows the data comes after
    names: list[str]


def find_header(first_rows: Sequence[Sequence[Any]], overrides: Overrides) -> Header:
    """The first of the rows that name the most fields.

    >>> find_header([["Reviews"], [], ["Stars", "Text", "Text"], [5, "Fine", ""]], {})[1:]
    (3, ['Stars', 'Text', 'Text #2'])
    """
    rows = [[str(cell).strip() for cell in row] for row in first_rows[:ROWS_SEARCHED]]
    filled = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    headers = [
        Header(likeness(row[:MAX_COLUMNS], overrides.values()), number, _names(row))
        for number, row in filled
        if number == filled[0][0] or not any(map(_NUMBER.fullmatch, row))
    ]
    best = max(headers, key=lambda header: header.likeness, default=Header(0, 0, []))
    places = [name for name in overrides.values() if name.isdecimal()]
    if filled and places and not set(places) <= set(best.names):
        # Columns that are given by their places have no header.
        width = len(filled[0][1])
        return Header(1, 0, [str(place + 1) for place in range(width)])
    return best


def _names(row: Sequence[str]) -> list[str]:
    names = distinct(row)
    while not names[-1]:
        names.pop()
    return names
