"""The usual names of a review's fields, in any case or spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_MAX_NAME_CHARACTERS = 80
# Names are told apart by their starts, as normalising a run of accents takes quadratic time.
CHARACTERS_COMPARED = 300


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


def key_of(name: str) -> str:
    return "".join(_words(name))


@lru_cache(10_000)
def ranks_of(name: str) -> dict[str, int]:
    """For each field that a name could be, how good a name it is: 0 is the best."""
    if len(name) > _MAX_NAME_CHARACTERS:
        return {}
    key, words, ranks = key_of(name), " ".join(_words(name)), {}
    for field, usual in _USUAL.items():
        fits = [re.fullmatch(pattern, key) for pattern in usual.exact]
        if not re.search(rf"\b(?:{usual.never})\b", words):
            fits += [re.search(pattern, words) for pattern in usual.partial]
        if any(fits):
            ranks[field] = [bool(fit) for fit in fits].index(True)
    return ranks


def likeness(cells: Iterable[str], given: Iterable[str]) -> float:
    """How much a row is like a header.

    It has 1 for each name that the user has `given` or field that it names, and ½ if only in part.
    """
    keys, worths = set(map(key_of, filter(None, given))), dict[str, float]()
    for cell in filter(None, cells):
        if key_of(cell) in keys:
            worths[cell] = 1
        elif ranks := ranks_of(cell):
            exact = [field for field, rank in ranks.items() if rank < len(_USUAL[field].exact)]
            field = (exact or list(ranks))[0]
            worths[field] = max(worths.get(field, 0), 1 if exact else 0.5)
    return sum(worths.values())


def distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number.

    >>> distinct(["Text", "Text #2", "Text", "", ""])
    ['Text', 'Text #2', 'Text #3', '', '']
    """
    found, taken, repeats = [], set[str](), Counter[str]()
    for name in names:
        own = name
        while own and own in taken:
            repeats[name] += 1
            own = f"{name} #{repeats[name] + 1}"
        taken.add(own)
        found.append(own)
    return found


def _words(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name[:CHARACTERS_COMPARED])
    name = re.sub(r" #\d+$", "", name)  # a header's second `Text`
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
