"""Finds HTML tags. These rules are part of the stored format.

A tag has only a name or has an attribute with a value, so "price<value, size>mine" is no tag.
Comments and doctypes count too, and a script or a style takes its code with it.
"""

import string

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import kernel, part

Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]

_OPEN, _CLOSE, _SLASH, _BANG, _BLANK = b"<>/! "
_NO_UTF8 = 0xFF
_SCRIPT, _STYLE = (int.from_bytes(name) for name in (b"script", b"style"))


def _set_of(characters: str) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), list(characters.encode()))


_LETTERS, _SPACES = _set_of(string.ascii_letters), _set_of(string.whitespace)
_NAME = _set_of(string.ascii_letters + string.digits + "_:-")
_INSIDE, _BEFORE_VALUE, _CODE = ~_set_of("<>"), ~_set_of("<>="), ~_set_of("<")


def without_tags(text: str) -> str:
    """Each tag becomes one space."""
    if "<" not in text:
        return text
    utf8 = np.frombuffer(bytearray(text.encode()), np.uint8)
    blank_tags(utf8, np.array([0, len(utf8)]), _NO_UTF8)
    return utf8.tobytes().decode(errors="ignore")


def blank_tags(utf8: Bytes, edges: Positions, filler: int = _BLANK) -> None:
    """Overwrite the tags of the texts between the `edges`, each with a space and then `filler`."""
    opens = (utf8 == _OPEN).nonzero()[0]
    if len(opens):
        _blank_tags(utf8, edges, opens, filler)


@kernel
def _blank_tags(utf8: Bytes, edges: Positions, opens: Positions, filler: int) -> None:
    text, done = 0, edges[0]
    for at in opens:
        while edges[text] <= at:
            text += 1
        if at >= done:
            done = at + _tag_length(utf8[at : edges[text]])
            for inside in range(at, done):
                utf8[inside] = _BLANK if inside == at else filler


@part
def _tag_length(rest: Bytes) -> int:
    """That of the tag with which `rest` starts, or 0 if its "<" starts none."""
    close = _skip(rest, 1, _INSIDE)
    if not _has(rest, close, _CLOSE):
        return 0
    if rest[1] == _BANG:
        return close + 1
    name = 1 + int(rest[1] == _SLASH)
    if not _LETTERS[rest[name]]:
        return 0
    name_end = _skip(rest, name, _NAME)
    if _holds_code(rest[1:name_end]):
        second = _skip(rest, close, _CODE)
        second_close = _skip(rest, second + 2, _NAME)
        if _has(rest, second + 1, _SLASH) and _has(rest, second_close, _CLOSE):
            return second_close + 1
    has_value = _SPACES[rest[name_end]] and _skip(rest, name_end, _BEFORE_VALUE) < close
    after = _skip(rest, name_end, _SPACES)
    return close + 1 if has_value or after + int(rest[after] == _SLASH) == close else 0


@part
def _holds_code(name: Bytes) -> bool:
    letters = 0
    for byte in name[:7]:
        letters = letters << 8 | int(byte)
    return letters in (_SCRIPT, _STYLE)


@part
def _skip(utf8: Bytes, at: int, allowed: NDArray[np.bool_]) -> int:
    while at < len(utf8) and allowed[utf8[at]]:
        at += 1
    return at


@part
def _has(utf8: Bytes, at: int, byte: int) -> bool:
    return at < len(utf8) and bool(utf8[at] == byte)
