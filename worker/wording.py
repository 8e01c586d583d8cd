"""Figures as people read them, in the terminal and on pages alike."""

from collections.abc import Sequence
from decimal import Decimal

NO_DATA = "no data"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "star"), counted(1200, "star"), counted(0, "mismatch")
    ('1 star', '1,200 stars', '0 mismatches')
    """
    ending = "" if count == 1 else "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending}"


def first_of(names: Sequence[str]) -> str:
    """
    >>> first_of(["a.csv"]), first_of(["a.csv", "b.csv", "c.csv"])
    ('a.csv', 'a.csv and 2 more')
    """
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "")


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:20]) + (", …" if names[20:] else "")


def duration(seconds: float) -> str:
    """
    >>> [duration(seconds) for seconds in (0.0042, 1.26, 45, 600, 9000, 400_000)]
    ['4 ms', '1.3 s', '45 s', '10 min', '2.5 h', '4.6 days']
    """
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    for unit, length_s, up_to in ("s", 1, 100), ("min", 60, 100), ("h", 3600, 48):
        if (count := seconds / length_s) < up_to:
            return f"{count:.1f} {unit}" if count < 9.95 else f"{count:.0f} {unit}"
    return f"{seconds / 86400:.1f} days"


def ago(seconds: float | None) -> str:
    if seconds is None:
        return "never"
    return "just now" if seconds < 1 else f"{duration(seconds)} ago"


def error(stars: float | None) -> str:
    return "–" if stars is None else f"{stars:.3f}"


def share(part: float | None) -> str:
    return "–" if part is None else f"{part:z.1%}".replace("-", "−")


def density(part: float) -> str:
    """
    >>> density(0.00001234), density(0.0159), density(1)
    ('0.0012%', '1.6%', '100%')
    """
    return f"{Decimal(f'{100 * part:.2g}'):f}%"


def rate(per_s: float) -> str:
    return f"{per_s:,.0f}" if per_s >= 10 or not per_s else f"{per_s:.2g}"
