"""A page's signals: those in starcast's own `signals`, and the columns that the user names."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from producers.dump.cells import NOTHING, RowErrors, convert, wrong_column
from producers.dump.columns import SIGNAL_PREFIX, SIGNALS, Overrides, is_signal
from producers.dump.layouts.page import Page
from producers.errors import BadRow, InputError
from producers.events import MAX_SIGNALS, Signals

_FLAGS = dict.fromkeys(["true", "t", "yes", "y"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n"], 0.0
)
_COMMA_OF_EITHER_KIND = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# A point alone, as in 1.234, is a decimal one.
_THOUSANDS = re.compile(r"[-+]?\d{1,3}([, ']|\.(?=\d{3}[.,]))\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


def read_signals(page: Page, chosen: Overrides, errors: RowErrors) -> Sequence[Signals | None]:
    """`chosen` has the column of `signals` itself or of a `signals.NAME`, or "" for none."""
    whole = SIGNALS in page.objects or SIGNALS in page.names
    own = [SIGNALS] if whole else filter(is_signal, page.names)
    columns = {} if SIGNALS in chosen else {name: name for name in own}
    columns |= {field: name for field, name in chosen.items() if is_signal(field)}
    if not any(columns.values()):
        return [None] * len(page.lines)

    rows: list[Any] = [{} for _ in page.lines]
    for field, name in columns.items():
        cells = page.column(name) if name else [None] * len(rows)
        convert(cells, range(len(cells)), partial(_named, field), errors, {})
        for row, named in zip(rows, cells, strict=True):
            row.update(named)
    convert(rows, range(len(rows)), _checked, errors, None)
    return rows


def parse_signals(options: Iterable[str]) -> Signals | None:
    """Read `NAME=NUMBER` options, as a table's cells are read."""
    try:
        return _checked(
            {name: cell or "?" for name, _, cell in (o.rpartition("=") for o in options)}
        )
    except BadRow:
        raise InputError(
            f"give each --signal as NAME=NUMBER, and at most {MAX_SIGNALS}; true is 1"
        ) from None


def _named(field: str, cell: Any) -> dict[Any, Any]:
    if field != SIGNALS:
        return {field.removeprefix(SIGNAL_PREFIX): cell}
    if cell is None or (isinstance(cell, str) and cell.strip().lower() in NOTHING):
        return {}
    with suppress(ValueError, TypeError):
        # A table holds an object as JSON, and Parquet a map as its pairs.
        return dict(msgspec.json.decode(cell, type=dict) if isinstance(cell, str) else cell)
    raise wrong_column(field, cell, "an object of named numbers")


def _checked(cells: dict[Any, Any]) -> Signals | None:
    numbers = {name: _number(f"{SIGNAL_PREFIX}{name}", cell) for name, cell in cells.items()}
    try:
        given = {name: number for name, number in numbers.items() if math.isfinite(number)}
        checked: Signals = msgspec.convert(given, Signals)
    except ValueError as error:
        raise BadRow(f"its signals are past a limit: {error}", "there are too many") from None
    return checked or None


def _number(field: str, cell: Any) -> float:
    """NaN for none.

    >>> [_number("", cell) for cell in (True, "N", "4,5", "1,234.5", " 1e3", "n/a")]
    [1.0, 0.0, 4.5, 1234.5, 1000.0, nan]
    >>> [_number("", cell) for cell in ("1.234", "1.234,5 €", "1 234 567", "$1,234,567", "１２%")]
    [1.234, 1234.5, 1234567.0, 1234567.0, 12.0]
    """
    text = (
        unicodedata.normalize("NFKC", cell[:100]).strip(" \t$€£¥%").lower()
        if isinstance(cell, str)
        else None
    )
    if cell is None or text in NOTHING:
        return math.nan
    if text and _COMMA_OF_EITHER_KIND.fullmatch(text):
        raise wrong_column(field, cell, "one number, as its comma may be a decimal one or not")
    with suppress(ValueError, OverflowError):
        if text:
            digits = text.replace(mark[1], "") if (mark := _THOUSANDS.fullmatch(text)) else text
            return _FLAGS[text] if text in _FLAGS else float(digits.replace(",", "."))
        if isinstance(cell, int | float | Decimal):
            return float(cell)
    raise wrong_column(field, cell, "a number, or yes or no")
