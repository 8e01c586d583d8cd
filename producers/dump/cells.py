"""Cells, of whatever type their parser gave them, as ids, text and stars."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from producers.errors import BadRow
from producers.events import Timestamp

# What databases and spreadsheets write for no number. As an id or a text, each is just itself.
NOTHING = frozenset(["", "null", "none", "nil", "nan", "nat", "na", "n/a", "#n/a", "-", "\\n"])

_STAR = re.compile(
    r"([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?:(?:/|out of|of) ?(\d+)(?:\.0)?)? ?(?:stars?|[★⭐])?"
)
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_BRIEF = reprlib.Repr(maxstring=60, maxother=60)  # `repr` is quadratic in a cell's depth.

# The first thing wrong with each bad row, by its place in its page. The readers add to it.
RowErrors = dict[int, BadRow]


def column_advice(field: str) -> str:
    return f"choose one with --column {field}=NAME, or none with --column {field}="


def wrong_column(field: str, cell: object, wanted: str) -> BadRow:
    return BadRow(
        f"{field} {_BRIEF.repr(cell):.60} is not {wanted}",
        f"the wrong column is taken for the {field}; {column_advice(field)}",
    )


def read_texts(field: str, cells: list[Any], errors: RowErrors) -> list[str]:
    """Texts or ids. A number is its digits, also where a spreadsheet has made 7 into 7.0."""
    odd = [n for n, cell in enumerate(cells) if type(cell) is not str or not cell.isascii()]
    convert(cells, odd, partial(_as_text, field), errors, "")
    return list(map(str.strip, cells))


def read_times(cells: list[Any], errors: RowErrors) -> list[Timestamp]:
    """As text or numbers. What they mean depends on the whole column: see `times`."""
    if set(map(type, cells)) == {int} and max(map(abs, cells)) < 1e30:
        return list(map(float, cells))
    return list(read_texts("timestamp", cells, errors))


def convert(
    cells: list[Any],
    which: Iterable[int],
    read: Callable[[Any], Any],
    errors: RowErrors,
    blank: Any,
) -> None:
    for n in which:
        try:
            cells[n] = read(cells[n])
        except BadRow as error:
            errors.setdefault(n, error)
            cells[n] = blank


def _as_text(field: str, cell: Any) -> str:
    if isinstance(cell, str):
        return _whole_characters(field, cell)
    if cell is None or cell != cell:  # NaN
        return ""
    if isinstance(cell, bytes):
        return _as_text(field, cell.decode(errors="surrogateescape"))
    if isinstance(cell, dict | list | tuple | set):
        raise wrong_column(field, cell, "text")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _whole_characters(field: str, text: str) -> str:
    try:
        text.encode()
    except UnicodeError:
        if _UNDECODED_BYTE.search(_HALF_CHARACTER.findall(text)[0]):
            fix = "give the file's, as in --encoding cp1252"
            raise BadRow(
                f"{field} is in another encoding; {fix}", f"the encoding is wrong; {fix}"
            ) from None
        # Python 2 wrote an emoji as two halves, and a cut text may end in one.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


class StarColumn:
    """Reads one column's ratings.

    >>> StarColumn().read([4, "4,5", "3/5", "2.0 out of 5 stars", "Null"], {})
    [4.0, 4.5, 3.0, 2.0, None]
    """

    def __init__(self) -> None:
        self._out_of: str | None = None

    def read(self, cells: list[Any], errors: RowErrors) -> list[float | None]:
        convert(cells, range(len(cells)), self._star, errors, None)
        return cells

    def _star(self, cell: Any) -> float | None:
        if type(cell) in (int, float) and abs(cell) < 1e300:
            return float(cell)
        if not isinstance(cell, str | float | Decimal | None):
            raise wrong_column("rating", cell, "a number")
        star, out_of = _parse_star(str(cell))
        self._out_of = self._out_of or out_of
        if out_of and out_of != self._out_of:
            raise BadRow(
                f"rating {cell!r} is out of {out_of}, and earlier ones out of {self._out_of}",
                "the ratings are on several scales",
            )
        return star


@lru_cache(4096)
def _parse_star(cell: str) -> tuple[float | None, str | None]:
    text = " ".join(unicodedata.normalize("NFKC", cell[:100]).lower().split())
    if text in NOTHING:
        return None, None
    if set(text) <= set("★☆⭐\ufe0f "):
        return float(text.count("★") + text.count("⭐")), None
    parts = _STAR.fullmatch(text)
    if not parts or math.isinf(star := float(parts[1].replace(",", "."))):
        raise wrong_column("rating", cell, "a number")
    return star, parts[2]
