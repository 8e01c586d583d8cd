"""What a column of times means: the unit of its numbers, and the order of its dates."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain, filterfalse
from operator import attrgetter

from producers.dump.cells import NOTHING, column_advice
from producers.dump.dates import Unit, as_number, possible_orders, unit_of, written_to_s
from producers.dump.remarks import Remarks
from producers.dump.row import Row
from producers.dump.spool import Spool
from producers.errors import BadRow, InputError
from producers.events import Timestamp

_FIRST_S, _LAST_S = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1900, 2200))
_TIMES_REMEMBERED = 50_000
_CAUSE = (
    "the times are not written in numbers or English, or are the wrong column; "
    + column_advice("timestamp")
)
_timestamp = attrgetter("timestamp")


def with_times(
    chunks: Iterable[list[Row]], date_order: str | None, remarks: Remarks
) -> Iterator[list[Row]]:
    """Set `time_s` in one table's rows. They wait on disk until a date settles the date order."""
    column = _TimeColumn(date_order, remarks)
    with closing(Spool()) as waiting:
        for chunk in chunks:
            column.study(chunk)
            if column.is_in_doubt:
                waiting.add(chunk)
            else:
                yield from filter(None, map(column.read, chain(waiting.drain(), [chunk])))
    if column.is_in_doubt:
        raise column.unsettled()


class _TimeColumn:
    def __init__(self, date_order: str | None, remarks: Remarks) -> None:
        self._order, self._is_given, self._remarks = date_order, bool(date_order), remarks
        self._orders: list[str] = []  # that fit every date so far
        self._witness = Row("")  # whose date last narrowed those
        self._unit: Unit | None = None
        self._known: dict[Timestamp | None, float | None] = {}

    @property
    def is_in_doubt(self) -> bool:
        return len(self._orders) > 1

    def study(self, rows: list[Row]) -> None:
        cells = dict.fromkeys(filterfalse(self._known.__contains__, map(_timestamp, rows)))
        if not self._unit and (numbers := [n for n in map(_number, cells) if n and n > 0]):
            self._unit = unit_of(numbers)
            if self._unit.remark:
                self._remarks.say(rows[0].file, f"times are taken as {self._unit.remark}")
        for cell in [] if self._is_given else cells:
            if isinstance(cell, str) and (orders := possible_orders(cell)):
                fitting = [order for order in self._orders or orders if order in orders]
                if fitting != self._orders:
                    self._narrow(fitting, next(row for row in rows if row.timestamp == cell))

    def read(self, rows: list[Row]) -> list[Row]:
        if len(self._known) > _TIMES_REMEMBERED:
            self._known.clear()
        known, good = self._known, []
        for row in rows:
            try:
                if (cell := row.timestamp) not in known:
                    known[cell] = self._seconds(cell)
            except ValueError, ArithmeticError:
                reason = f"timestamp {cell!r:.60} is no {self._order or 'known'} date"
                self._remarks.reject_row(row, BadRow(reason, _CAUSE))
            else:
                row.time_s = known[cell]
                good.append(row)
        return good

    def unsettled(self) -> InputError:
        flags = " or ".join(f"--date-order {order}" for order in self._orders)
        row = self._witness
        return InputError(f"{row.file}: no date settles how to read {_quoted(row)}; add {flags}")

    def _narrow(self, orders: list[str], row: Row) -> None:
        if not orders:
            both = f"{_quoted(self._witness)} and {_quoted(row)}"
            raise InputError(
                f"{row.file} has dates in both orders, {both}; "
                "give --date-order to reject those in the other"
            )
        self._orders, self._witness = orders, row
        if not self.is_in_doubt:
            (self._order,) = orders
            self._remarks.say(row.file, f"dates are {self._order}, as a day above 12 shows")

    def _seconds(self, cell: Timestamp | None) -> float | None:
        """None also for what databases write for no time: 0, -1, and the years 0, 1 and 9999."""
        if (number := _number(cell)) is not None:
            if not self._unit or (number <= 0 and not self._unit.counts_from_zero):
                return None
            time_s = self._unit.to_s(number)
        elif str(cell).lower() in NOTHING or str(cell).startswith("0000-00-00"):
            return None
        else:
            time_s = written_to_s(str(cell), self._order)
        return time_s if _FIRST_S <= time_s < _LAST_S else None


def _number(cell: Timestamp | None) -> float | None:
    return as_number(cell) if isinstance(cell, str) else cell


def _quoted(row: Row) -> str:
    return f"{row.timestamp!r:.60} on line {row.line}"
