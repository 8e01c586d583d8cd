"""Seconds since 1970, from the ways that a time is written. With no zone it is UTC."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"

_EPOCH = datetime(1970, 1, 1)
_EXCEL_1970 = 25_569
_MAX_CHARACTERS = 100

_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)[./ -] ?(\d\d?)[./, -] ?(?:\d{4}|\d\d)(?![\d:])")
_SHORT_ISO = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
_MINUTES = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
# "Reviewed in Canada on", and JavaScript's zones: dateutil reads GMT+0200 as two hours behind.
_DECORATION = re.compile(r"^[^\d]*\bon |(?:GMT|UTC)(?=[-+]\d)| \(\D*\)$")


class Unit(NamedTuple):
    to_s: Callable[[float], float]
    remark: str | None = None  # where it would surprise
    counts_from_zero: bool = False  # Otherwise 0 and below stand for no time.


def as_number(text: str) -> float | None:
    return float(text) if not _starts_as_iso(text) and _NUMBER.fullmatch(text) else None


def unit_of(numbers: Collection[float]) -> Unit:
    """What a column's positive numbers count, going by where real times would fall."""

    def mostly(low: float, high: float) -> bool:
        return sum(low <= number < high for number in numbers) > 0.9 * len(numbers)

    if mostly(1950, 2100):
        return Unit(lambda year: _iso_to_s(f"{year:.0f}-01-01"), "years")
    if mostly(_EXCEL_1970, 3 * _EXCEL_1970):
        return Unit(lambda day: round((day - _EXCEL_1970) * 86400, 3), "a spreadsheet's days")
    if mostly(1950_00_00, 2100_00_00):
        return Unit(lambda day: _iso_to_s(f"{day:.0f}"), "YYYYMMDD")
    if mostly(1950_00_00_000000, 2100_00_00_000000):
        return Unit(lambda n: _iso_to_s(f"{n // 1e6:.0f}T{n % 1e6:06.0f}"), "YYYYMMDDhhmmss")
    if mostly(0, 365 * 86400):
        return Unit(float, "seconds, although that puts them in 1970", counts_from_zero=True)
    return Unit(_epoch_to_s)


def possible_orders(text: str) -> list[str]:
    """Empty for a date whose order makes no difference.

    >>> possible_orders("01/02/2021"), possible_orders("13/02/2021"), possible_orders("1 Feb 2021")
    (['month-first', 'day-first'], ['day-first'], [])
    """
    if _starts_as_iso(text) or not (parts := _DAY_AND_MONTH.search(text)):
        return []
    first, second = int(parts[1]), int(parts[2])
    months = {MONTH_FIRST: first, DAY_FIRST: second}
    if _SHORT_ISO.match(text):
        months[YEAR_FIRST] = second
    elif first == second or not (0 < first <= 31 and 0 < second <= 31):
        return []
    return [order for order, month in months.items() if 0 < month <= 12]


def written_to_s(text: str, order: str | None) -> float:
    """Raises `ValueError` or `ArithmeticError` for what is no date, or is none in that order.

    >>> written_to_s("2 January 1970, 1:30 pm", None), written_to_s("02/01/1970", DAY_FIRST)
    (135000.0, 86400.0)
    """
    try:
        return _iso_to_s(text)
    except ValueError:
        if len(text) > _MAX_CHARACTERS:
            raise
    # dateutil takes 50 µs, so it sees each hour only once.
    if clock := _MINUTES.search(text):
        on_the_hour = f"{text[: clock.start()]}{clock[1]}:00{text[clock.end() :]}"
        return _parse(on_the_hour, order) + 60 * int(clock[2]) + float(clock[3] or 0)
    return _parse(text, order)


@lru_cache(1 << 17)
def _parse(text: str, order: str | None) -> float:
    from dateutil import parser

    orders = possible_orders(text)
    if orders and order not in orders:  # dateutil would swap day and month without a word.
        raise ValueError(text)
    moment = parser.parse(
        _DECORATION.sub("", text),
        default=datetime.min,
        dayfirst=bool(orders) and order == DAY_FIRST,
        yearfirst=bool(orders) and order == YEAR_FIRST,
        tzinfos=lambda _name, offset_s: offset_s or 0,
    )
    if moment.year == datetime.min.year:
        raise ValueError(text)
    return _moment_to_s(moment)


def _starts_as_iso(text: str) -> bool:
    """This spares the commonest kind of date the regular expressions."""
    return text[4:5] == "-" == text[7:8] and text[:4].isdigit()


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
