"""Where values fall on a plot, and the round numbers to mark."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, values: Iterable[float], *, percent: bool = False) -> Axis:
        """From a round number below the values to one above them.

        >>> [label for _, label in Axis.around([-0.004, 0.07], percent=True).ticks]
        ['-2%', '0%', '2%', '4%', '6%', '8%']
        """
        ordered = sorted(round(value, 8) for value in values)
        low, high = ordered[0], ordered[-1]
        step = _round_step(high - low or 0.01)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        marks = [round(place * step, 12) for place in range(first, max(last, first + 1) + 1)]
        labels = [f"{100 * mark:g}%" if percent else f"{mark:,.10g}" for mark in marks]
        return cls(marks[0], marks[-1], list(zip(marks, labels, strict=True)))

    def at(self, value: float, start: float, end: float) -> float:
        """The value's place between two coordinates."""
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)


def _round_step(span: float) -> float:
    """For three to six steps."""
    power = 10.0 ** math.floor(math.log10(span / 6))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span / 6)
