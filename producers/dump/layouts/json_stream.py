"""JSON objects with no regard for lines: in arrays, one after another, or in an API's wrapper."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from producers.dump.layouts.lines import MAX_ROW_BYTES, as_text
from producers.dump.layouts.page import Fault, Page, page_of_records
from producers.errors import BadRow, InputError

_decode_at = json.JSONDecoder(strict=False).raw_decode
_OPENING = re.compile(rb'\s*(\{\s*["}]|\[\s*[{["\d\]])')
_GAP = re.compile(r"[\s,]*")
_WRAPPER = re.compile(r'"(?:reviews|data|items|results|records|rows)"\s*:\s*(?=\[\s*\{)', re.I)
_NO_OBJECT = BadRow("not a JSON object", "the JSON is no list of objects, one for each review")


def fits(first_lines: Sequence[bytes]) -> bool:
    """Also under a comment or a code fence, so that the error is about that."""
    lines = [line for line in first_lines if not line.startswith((b"//", b"```"))]
    return bool(_OPENING.match(b"".join(lines[:3])))


def wrapper_of(head: bytes) -> str:
    """What comes before the array in `{"count": 2, "reviews": [{...`, if anything does."""
    text = as_text(head[:10_000])
    for key in _WRAPPER.finditer(text):
        opening = text[: key.end()]
        if _closes(opening, "}") or _closes(opening, "}}"):
            return opening
    return ""


def pages(name: str, blocks: Iterable[bytes], wrapper: str) -> Iterator[Page]:
    """Past a syntax error the next object cannot be found, so that ends the reading."""
    text, at, line, in_array = "", len(wrapper), 1, False
    texts = codecs.iterdecode(blocks, "utf-8", "surrogateescape")
    for piece, following in pairwise(chain(texts, [""])):
        text += piece
        records, lines, faults, counted = [], [], [], 0
        while (at := _after_gap(text, at)) < len(text):
            line, counted = line + text.count("\n", counted, at), at
            may_go_on = following and len(text) - at <= MAX_ROW_BYTES
            if wrapper and in_array and text[at] == "]":
                if may_go_on:
                    break
                _check_tail(name, wrapper, text[at + 1 :], line)
                in_array, at = False, len(text)
            elif text[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
            else:
                try:
                    value, end = _decode_at(text, at)
                except (ValueError, RecursionError) as error:
                    if may_go_on:
                        break
                    raise _broken(name, text[at:], line, error) from None
                if isinstance(value, dict):
                    records.append(value)
                    lines.append(line)
                elif may_go_on and len(text) - end <= len("e+"):  # It may be a number's start.
                    break
                else:
                    faults.append(Fault(line, _NO_OBJECT, text[at:end]))
                at = end
        line += text.count("\n", counted, at)
        text, at = text[at:], 0
        yield page_of_records(records, lines, faults)
    if in_array:
        raise InputError(f"cannot read {name}: it is truncated, as its JSON array never closes")


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _closes(opening: str, tail: str) -> bool:
    try:
        json.loads(f"{opening}[]{tail}")
    except ValueError, RecursionError:
        return False
    return True


def _check_tail(name: str, wrapper: str, tail: str, line: int) -> None:
    if not _closes(wrapper, tail) or _WRAPPER.search(tail):
        raise InputError(
            f"cannot read {name}: the object around its reviews does not end after line {line}; "
            "the file is truncated, or holds several such lists"
        )


def _broken(name: str, rest: str, line: int, error: Exception) -> InputError:
    reason = getattr(error, "msg", error)
    return InputError(
        f"cannot read {name}: the JSON that starts on line {line} with {rest[:40]!r} is invalid, "
        f"truncated or larger than {MAX_ROW_BYTES} bytes ({reason})"
    )
