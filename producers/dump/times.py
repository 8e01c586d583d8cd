"""What a column of times means. A time with no zone is UTC."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, filterfalse
from operator import attrgetter

from producers.dump.cells import NOTHING, wrong_column
from producers.dump.remarks import Remarks
from producers.dump.row import Row
from producers.dump.spool import Spool
from producers.errors import BadRow, InputError
from producers.events import Timestamp

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_FIRST_S, _LAST_S = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1900, 2200))
_EPOCH = datetime(1970, 1, 1)
_EXCEL_1970 = 25_569
_TIMES_REMEMBERED = 50_000
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)[./ -] ?(\d\d?)[./, -] ?(?:\d{4}|\d\d)(?![\d:])")
_MINUTES = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_FIX = f"add --date-order {DAY_FIRST} or --date-order {MONTH_FIRST}"
_timestamp = attrgetter("timestamp")


def with_times(
    chunks: Iterable[list[Row]], date_order: str | None, remarks: Remarks
) -> Iterator[list[Row]]:
    """Set `time_s` in one table's rows. They wait on disk until a date settles the date order."""
    column = _TimeColumn(date_order, remarks)
    with closing(Spool()) as waiting:
        for chunk in chunks:
            column.study(chunk)
            if column.doubt:
                waiting.add(chunk)
            else:
                yield from filter(None, map(column.read, chain(waiting.drain(), [chunk])))
    if row := column.doubt:
        raise InputError(
            f"{row.file}: no day is above 12, so {row.timestamp!r} on line {row.line} could be "
            f"day first or month first; {_FIX}"
        )


class _TimeColumn:
    def __init__(self, date_order: str | None, remarks: Remarks) -> None:
        self.doubt: Row | None = None  # whose date could be read two ways
        self._order, self._remarks = date_order, remarks
        self._given = date_order is not None
        self._proofs: dict[str, Row] = {}
        self._known: dict[Timestamp | None, float | None] = {}
        self._number_to_s: Callable[[float], float] | None = None

    def study(self, rows: list[Row]) -> None:
        cells = dict.fromkeys(filterfalse(self._known.__contains__, map(_timestamp, rows)))
        if not self._number_to_s and (numbers := _numbers_among(cells)):
            unit, self._number_to_s = _unit_of(numbers)
            if unit:
                self._remarks.say(rows[0].file, f"times are {unit}")
        for cell in cells:
            if self._given or not isinstance(cell, str) or not (orders := _possible_orders(cell)):
                continue
            if len(orders) == 1 and orders[0] not in self._proofs:
                self._settle(orders[0], _first_with(cell, rows))
            elif not self._order and not self.doubt:
                self.doubt = _first_with(cell, rows)

    def read(self, rows: list[Row]) -> list[Row]:
        if len(self._known) > _TIMES_REMEMBERED:
            self._known.clear()
        known, good = self._known, []
        for row in rows:
            try:
                if (cell := row.timestamp) not in known:
                    known[cell] = self._seconds(cell)
            except BadRow as error:
                self._remarks.reject_row(row, error)
            else:
                row.time_s = known[cell]
                good.append(row)
        return good

    def _settle(self, order: str, row: Row) -> None:
        self._proofs[order] = row
        if len(self._proofs) > 1:
            both = (f"{row.timestamp!r} on line {row.line}" for row in self._proofs.values())
            raise InputError(f"{row.file} has dates in both orders, {' and '.join(both)}; {_FIX}")
        self._order, self.doubt = order, None
        self._remarks.say(row.file, f"dates are {order}, as a day above 12 shows")

    def _seconds(self, cell: Timestamp | None) -> float | None:
        """None also for the years 1 and 9999, which databases write for no time."""
        try:
            if self._number_to_s and (number := _number(cell)) is not None:
                time_s = self._number_to_s(number)
            elif str(cell).lower() in NOTHING:
                return None
            else:
                time_s = _written_to_s(str(cell), self._order)
        except (ValueError, OverflowError):
            raise wrong_column("timestamp", cell, f"a {self._order or 'known'} date") from None
        return time_s if _FIRST_S <= time_s < _LAST_S else None


def _first_with(cell: Timestamp, rows: list[Row]) -> Row:
    return next(row for row in rows if row.timestamp == cell)


def _number(cell: Timestamp | None) -> float | None:
    if isinstance(cell, str):
        return float(cell) if not _starts_as_iso(cell) and _NUMBER.fullmatch(cell) else None
    return cell


def _numbers_among(cells: Iterable[Timestamp | None]) -> list[float]:
    return [number for number in map(_number, cells) if number is not None]


def _starts_as_iso(text: str) -> bool:
    """This spares the commonest kind of date the regular expressions."""
    return text[4:5] == "-" == text[7:8] and text[:4].isdigit()


def _unit_of(numbers: Collection[float]) -> tuple[str, Callable[[float], float]]:
    """Real times in seconds are not all within a few months of 1970, as these would be."""

    def mostly(low: float, high: float) -> bool:
        return sum(low <= number < high for number in numbers) > 0.9 * len(numbers)

    if mostly(1950, 2100):
        return "years", lambda year: _iso_to_s(f"{year:.0f}-01-01")
    if mostly(_EXCEL_1970, 3 * _EXCEL_1970):
        return "a spreadsheet's day numbers", lambda day: round((day - _EXCEL_1970) * 86400, 3)
    if mostly(1950_0000, 2100_0000):
        return "written YYYYMMDD", lambda day: _iso_to_s(f"{day:.0f}")
    if mostly(1950_0000_000000, 2100_0000_000000):
        return "written YYYYMMDDhhmmss", lambda n: _iso_to_s(f"{n // 1e6:.0f}T{n % 1e6:06.0f}")
    return "", _epoch_to_s


def _epoch_to_s(number: float) -> float:
    """From seconds, or from milli-, micro- or nanoseconds: 10¹¹ s is the year 5138, and ms 1973."""
    for per_second in (1, 1e3, 1e6):
        if abs(number) < 1e11 * per_second:
            return number / per_second
    return number / 1e9


def _iso_to_s(text: str) -> float:
    return _moment_to_s(datetime.fromisoformat(text))


def _moment_to_s(moment: datetime) -> float:
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _possible_orders(text: str) -> list[str]:
    """None for a date whose order makes no difference."""
    parts = not _starts_as_iso(text) and _DAY_AND_MONTH.search(text)
    if not parts or int(parts[1]) == int(parts[2]):
        return []
    months = {MONTH_FIRST: int(parts[1]), DAY_FIRST: int(parts[2])}
    days_fit = max(months.values()) <= 31 and min(months.values()) >= 1
    return [order for order, month in months.items() if month <= 12 and days_fit]


def _written_to_s(text: str, order: str | None) -> float:
    """
    >>> _written_to_s("2 January 1970, 1:30 pm", None), _written_to_s("02/01/70", DAY_FIRST) > 0
    (135000.0, True)
    """
    try:
        return _iso_to_s(text)
    except ValueError:
        if len(text) > 100:
            raise
    # dateutil takes 50 µs, so it sees each hour only once.
    if clock := _MINUTES.search(text):
        on_the_hour = f"{text[: clock.start()]}{clock[1]}:00{text[clock.end() :]}"
        return _parse(on_the_hour, order) + 60 * int(clock[2]) + float(clock[3] or 0)
    return _parse(text, order)


@lru_cache(1 << 17)
def _parse(text: str, order: str | None) -> float:
    from dateutil import parser

    orders = _possible_orders(text)
    if orders and order not in orders:  # dateutil would swap the two without a word.
        raise ValueError(text)
    moment = parser.parse(
        text,
        default=datetime.min,
        dayfirst=bool(orders) and order == DAY_FIRST,
        fuzzy=True,  # "Reviewed in Canada on March 14, 2021"
        tzinfos=lambda _name, offset_s: offset_s or 0,
    )
    if moment.year == datetime.min.year:
        raise ValueError(text)
    return _moment_to_s(moment)
