"""Which of a file's columns holds each field of a review."""

import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from producers.errors import InputError

FILE_NAME = "@file"
MAX_COLUMNS = 10_000
_MAX_NAME_CHARACTERS = 80

# A field, and the user's word on it: a column's name, FILE_NAME, or "" for no column.
Overrides = Mapping[str, str]


class _Names(NamedTuple):
    """Patterns, best first. Columns that fit the same one are tied."""

    exact: list[str]  # for the whole name, in lower case with only its letters and digits
    partial: list[str]  # for its words, with a space between each two
    never: str  # words with which a partial match is something else


_OF = "(?:reviews?|comments?|feedback)"
_ID = "(?:id|ids|uuid|guid|key|no|nr|num|number|code|hash)"
_WHO = (
    "(?:reviewer|user|customer|consumer|author|member|buyer|shopper|client|guest|taster|critic"
    "|profile)"
)
_WHAT = (
    "(?:product|item|business|listing|article|offering|movie|film|book|beer|wine|hotel|restaurant"
    "|place|app|game|recipe|course|drug|clothing)"
)
_STARS = "(?:stars?|starratings?|ratings|score|points|grade|ratingvalue|numstars)"
_BODY = "(?:text|body|content|comments?|message)"
_HEADING = "(?:title|summary|headline|heading|subject)"
_WHEN = "(?:time|date|datetime|timestamp)"
_MADE = "(?:created|creation|submitted|submission|posted|published|reviewed|written)"
_MEASURES = "count|counts|num|total|avg|average|mean|len|length|type|lang|language|url|is|has"
_OTHERS = "predicted|prediction|helpful|helpfulness|useful|votes?|reply|response|owner|seller"
_NOT_WORDS = f"{_MEASURES}|{_OTHERS}|{_ID}|{_WHO}|{_WHAT}|{_WHEN}|rating|stars?|score|name"

_USUAL = {
    "review_id": _Names(
        ["reviewid", f"{_OF}{_ID}|id{_OF}|ratingid", "id|uuid|idoid"],
        [rf"\breview {_ID}$"],
        f"{_OTHERS}|parent",
    ),
    "reviewer_id": _Names(
        [
            "reviewerid",
            f"{_OF}?{_WHO}{{1,2}}{_ID}|id{_WHO}|uid|(?:author)?steamid",
            f"{_OF}?{_WHO}",
            f"{_OF}?{_WHO}?(?:username|login|handle)",
            f"{_OF}?{_WHO}?email",
            f"{_OF}?(?:{_WHO}{{1,2}}(?:name|displayname|fullname)|{_WHO}?nickname)",
        ],
        [rf"\b{_WHO}\b.* {_ID}$", rf"\b{_WHO}\b.* name$"],
        f"{_MEASURES}|{_OTHERS}|phone|zip|postal|country|order|group|reviews?$",
    ),
    "product_id": _Names(
        [
            "productid",
            "parentasin",  # Amazon's variants of a product share it, and their reviews.
            f"{_OF}?(?:{_WHAT}{{1,2}}{_ID}|id{_WHAT}|asins?|gmapid)",
            f"{_WHAT}?(?:sku|isbn|ean|upc|gtin)|{_WHAT}handle",
            _WHAT,
            f"{_WHAT}(?:name|title)",
        ],
        [rf"\b{_WHAT}\b.* {_ID}$", rf"\b{_WHAT} (?:name|title)$"],
        f"{_MEASURES}|{_OTHERS}|category|brand|brewer|group|review",
    ),
    "title": _Names(
        [f"{_OF}{_HEADING}", "title", _HEADING],
        [rf"\b{_HEADING}\b"],
        f"{_NOT_WORDS}|job|page",
    ),
    "text": _Names(
        ["text", f"{_OF}{_BODY}", f"reviews?|feedback|opinion|{_BODY}", "description"],
        [rf"\b{_BODY}\b", r"\breviews?$"],
        f"{_NOT_WORDS}|{_HEADING}|since",
    ),
    "rating": _Names(
        [
            f"{_OF}?(?:overall(?:rating|{_STARS})?|(?:rating|{_STARS})overall)",
            "rating",
            f"{_OF}?(?:rating|{_STARS})|(?:user|reviewer|customer)(?:rating|{_STARS})",
            "label",
        ],
        [r"\boverall\b", r"\b(?:rating|ratings|stars?)\b", r"\bscore\b"],
        f"{_MEASURES}|{_OTHERS}|{_ID}|{_WHEN}|{_BODY}|{_HEADING}|max|min|best|worst|sentiment|spam",
    ),
    "timestamp": _Names(
        [
            f"{_OF}?timestamp",
            f"{_OF}?(?:unix(?:review)?{_WHEN}|{_WHEN}unix|epoch|ts)",
            f"{_OF}(?:date|datetime)|dateof{_OF}",
            f"{_OF}?(?:{_MADE}(?:at|on|{_WHEN})?(?:utc)?|{_WHEN}{_MADE}|datetime)|at",
            "date",
            f"{_OF}?time",
        ],
        [
            rf"\b(?:{_MADE}|added)\b",
            rf"^(?!.*(?:update|modified|edit)).*\b{_WHEN}\b",
            rf"\b{_WHEN}\b",
        ],
        # When a page was fetched only repeats the file's order, and would hide that it is sorted.
        f"{_MEASURES}|{_OTHERS}|{_WHO}|{_WHAT}|by|zone|birth|release|delivery|played|spent"
        r"|(?:scrap|crawl|fetch|export|download|ingest)\w*|seen",
    ),
}
FIELDS = tuple(_USUAL)


def parse_overrides(options: Iterable[str]) -> Overrides:
    """Read `FIELD=NAME` options."""
    overrides = {}
    for option in options:
        field, equals, name = option.partition("=")
        if not equals or field not in FIELDS:
            raise InputError(
                f"--column {option!r} is not FIELD=NAME, with one of {', '.join(FIELDS)}"
            )
        if name == FILE_NAME and field not in ("reviewer_id", "product_id"):
            raise InputError(f"only reviewer_id and product_id can be {FILE_NAME}")
        overrides[field] = name
    return overrides


def flag(field: str, name: str) -> str:
    """The option, ready to paste into a shell."""
    option = f"{field}={name if name.isprintable() else _key(name)}"
    return f"--column {shlex.quote(option)}"


def likeness(cells: Sequence[str], overrides: Overrides) -> float:
    """How much a row is like a header: 1 for each field that it names, and ½ if only in part."""
    given = {_key(name) for name in overrides.values() if name}
    fields: dict[str, float] = {}
    for cell in filter(None, cells):
        if _key(cell) in given:
            fields[cell] = 1
        elif ranks := _ranks(cell):
            field = min(ranks, key=lambda field: ranks[field] >= len(_USUAL[field].exact))
            worth = 1 if ranks[field] < len(_USUAL[field].exact) else 0.5
            fields[field] = max(fields.get(field, 0), worth)
    return sum(fields.values())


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
    for field in FIELDS:
        free = [name for name in names if field in _ranks(name) and name not in chosen.values()]
        if field not in chosen and (best := _best(field, {name: cells(name) for name in free})):
            chosen[field] = best
    return {field: chosen[field] for field in FIELDS if chosen.get(field)}


def listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:20]) + ", ..." * (len(shown) > 20)


def _best(field: str, candidates: Mapping[str, Sequence[Any]]) -> str | None:
    """By name, except that a column with something in it beats an empty one."""
    ranks = {}
    for name, cells in candidates.items():
        filled, rank = [str(cell) for cell in cells if cell not in (None, "")], _ranks(name)[field]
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
    alike = [other for other in names if _key(other) == _key(name)]
    if len(alike) != 1:
        raise InputError(f"{flag(field, name)} names none of its columns: {listed(names)}")
    return alike[0]


def _words(name: str) -> list[str]:
    name = re.sub(r" #\d+$", "", unicodedata.normalize("NFKC", name))  # a header's second `Text`
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _key(name: str) -> str:
    return "".join(_words(name))


@lru_cache(MAX_COLUMNS)
def _ranks(name: str) -> dict[str, int]:
    """For each field that a name could be, how good a name it is: 0 is the best."""
    if len(name) > _MAX_NAME_CHARACTERS:
        return {}
    key, words, ranks = _key(name), " ".join(_words(name)), {}
    for field, usual in _USUAL.items():
        fits = [re.fullmatch(pattern, key) for pattern in usual.exact]
        if not re.search(rf"\b(?:{usual.never})\b", words):
            fits += [re.search(pattern, words) for pattern in usual.partial]
        if any(fits):
            ranks[field] = [bool(fit) for fit in fits].index(True)
    return ranks
