"""Which of a file's columns holds each field of a review."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from producers.dump.names import FIELDS, key_of, ranks_of
from producers.errors import InputError

FILE_NAME = "@file"
KEY = "@key"  # a Kafka record's
SIGNALS = "signals"
SIGNAL_PREFIX = f"{SIGNALS}."  # of a field or a column that is one signal
MAX_COLUMNS = 10_000
# For each field. JSON's column has a cell for every row, however few rows have its key.
_MAX_CANDIDATES = 20

# A field, and the user's word on it: a column's name, FILE_NAME, or "" for no column.
Overrides = Mapping[str, str]


def parse_overrides(options: Iterable[str]) -> Overrides:
    """Read `FIELD=NAME` options."""
    overrides = {}
    for option in options:
        field, equals, name = option.partition("=")
        if not equals or not (field in FIELDS or is_signal(field)):
            raise InputError(
                f"--column {field + equals!r} is not FIELD=NAME, with one of {', '.join(FIELDS)}, "
                f"or {SIGNAL_PREFIX}YOUR_NAME"
            )
        if name == FILE_NAME and field not in ("reviewer_id", "product_id"):
            raise InputError(f"only reviewer_id and product_id can be {FILE_NAME}")
        overrides[field] = name
    return overrides


def is_signal(name: str) -> bool:
    return name == SIGNALS or (name.startswith(SIGNAL_PREFIX) and name != SIGNAL_PREFIX)


def flag(field: str, name: str) -> str:
    """The option, ready to paste into a shell."""
    option = f"{field}={name if name.isprintable() else key_of(name)}"
    return f"--column {shlex.quote(option)}"


def choose(
    names: Sequence[str], overrides: Overrides, cells: Callable[[str], Sequence[Any]]
) -> dict[str, str]:
    """The column of each field that has one.

    >>> choose(["Reviewer Name", "UserID", "taste_rating", "Overall", "x"], {"text": "X"}, list)
    {'reviewer_id': 'UserID', 'text': 'x', 'rating': 'Overall'}
    """
    if len(names) > MAX_COLUMNS:
        raise InputError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    chosen = {field: _named(field, name, names) for field, name in overrides.items()}
    others = [name for name in names if not is_signal(name)]
    for field in FIELDS:
        free = [name for name in others if field in ranks_of(name) and name not in chosen.values()]
        free = sorted(free, key=lambda name: ranks_of(name)[field])[:_MAX_CANDIDATES]
        if field not in chosen and (best := _best(field, {name: cells(name) for name in free})):
            chosen[field] = best
    signals = {field: name for field, name in chosen.items() if is_signal(field) and name}
    refuse_star_as_signal(chosen)
    return {field: chosen[field] for field in FIELDS if chosen.get(field)} | signals


def refuse_star_as_signal(chosen: Overrides) -> None:
    signals = [name for field, name in chosen.items() if is_signal(field) and name]
    likely = [name for name in signals if "rating" in ranks_of(name)]
    if key_of(chosen.get("rating", next(iter(likely), ""))) in set(map(key_of, signals)) - {""}:
        raise InputError(
            "the rating cannot be a signal too, as that would give each star away; "
            "if it is another column, add --column rating=NAME"
        )


def listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:20]) + ", ..." * (len(shown) > 20)


def _best(field: str, candidates: Mapping[str, Sequence[Any]]) -> str | None:
    """By name, except that a column with something in it beats an empty one."""
    ranks = {}
    for name, cells in candidates.items():
        rank = ranks_of(name)[field]
        filled = [str(cell) for cell in cells if cell not in (None, "")]
        if not (rank and filled and _belie(field, filled)):
            ranks[name] = not filled, rank
    if not ranks:
        return None
    best = min(ranks.values())
    first, *tied = (name for name in ranks if ranks[name] == best)
    if any(candidates[name] != candidates[first] for name in tied):
        flags = " or ".join(flag(field, name) for name in [first, *tied][:10])
        raise InputError(f"several columns could be the {field}; add {flags}")
    return first


def _belie(field: str, cells: Sequence[str]) -> bool:
    """Whether a column's cells show that its name means something else."""
    if field == "review_id":
        return len(set(cells)) <= 0.5 * len(cells)  # `id` may be the product's.
    return field == "text" and all(map(str.isdecimal, cells))  # `feedback` may be 0 or 1.


def _named(field: str, name: str, names: Sequence[str]) -> str:
    if name in ("", FILE_NAME) or name in names:
        return name
    alike = [other for other in names if key_of(other) == key_of(name)]
    if len(alike) != 1:
        raise InputError(f"{flag(field, name)} names none of its columns: {listed(names)}")
    return alike[0]
