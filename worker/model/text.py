"""What counts as a word, in any language. These rules are part of the stored format."""

import functools
import html
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from worker.model.tags import without_tags

# The kinds of character. Of the first five, the odd ones end a clause.
GAP = 0  # ends a word
STOP = 1  # is a gap
ALONE = 2  # is a word by itself
LONE_STOP = 3  # is one too
LETTER = 4  # starts or continues a word
MARK = 5  # belongs to the character before it, as accents and Thai vowel signs do
SILENT = 6  # is skipped, as soft hyphens and emoji skin tones are

_KIND_OF_CATEGORY = {"L": LETTER, "N": LETTER, "M": MARK, "So": ALONE, "Cf": SILENT}

# Scripts written without spaces. Each character is a word, so word pairs are character pairs.
_UNSPACED = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x0F00, 0x109F),  # Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x9FFF),  # kana, Han
    (0xAC00, 0xD7AF),  # Hangul, which has spaces but joins endings to its words
    (0xF900, 0xFAFF),  # more Han
]
_SIGNS = (ALONE, "/*"), (LONE_STOP, "!?"), (STOP, ".,;:。、،؛؟।")
_EXCEPTIONS = [
    (0x02BC, 0x02BC, GAP),  # an apostrophe that Unicode calls a letter
    (0x0307, 0x0307, SILENT),  # the dot that case folding leaves on Turkish İ
    (0x0640, 0x0640, SILENT),  # the Arabic stretching stroke
    (0x200B, 0x200B, GAP),  # zero-width space
    (0xFE00, 0xFE0F, SILENT),  # variation selectors
    (0xFFFC, 0xFFFD, GAP),  # replacement characters
    (0x1F000, 0x1FAFF, ALONE),  # emoji, including those newer than this Python
    (0x1F3FB, 0x1F3FF, SILENT),  # skin tones
    (0x20000, 0x3FFFF, ALONE),  # rare Han
    (0xE0000, 0xE01EF, SILENT),  # tags, more variation selectors
    *((ord(character), ord(character), kind) for kind, some in _SIGNS for character in some),
]

# `html.unescape` alone would also read the "&not" of "pens&notes".
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,32};)")
# A word, in a text's kinds.
_WORD = re.compile(
    b"%c[%c%c%c]*|[%c%c][%c%c]*" % (LETTER, LETTER, MARK, SILENT, ALONE, LONE_STOP, MARK, SILENT)
)
# Normalising holds the GIL for a time that is quadratic in a run of accents, so it gets pieces.
_PIECE = re.compile(r".{1,250}\S{0,50}", re.DOTALL)


def clean(text: str) -> str:
    """Drop HTML and fold case. ASCII capitals are left to the kernel, where they cost nothing.

    >>> clean("Straße<br />caf&eacute; ＯＫ")
    'strasse café ok'
    """
    return without_tags(folded(text))


def folded(text: str) -> str:
    """Clean but for its tags, which `find_terms` blanks for a whole batch at once."""
    if (text := _unescaped(text) if "&" in text else text).isascii():
        return text
    # NFKC would join ™ to its word, as TM, and make a tag of a heading in wide brackets.
    pieces = _PIECE.findall(text.replace("™", " ").replace("＜", "〈").replace("﹤", "〈"))
    return "".join([piece if piece.isascii() else _fold(piece) for piece in pieces])


def without_html(text: str) -> str:
    return without_tags(_unescaped(text))


def word_spans(cleaned: str) -> list[tuple[int, int]]:
    """Where each word starts and ends.

    >>> word_spans("don't go!")
    [(0, 3), (4, 5), (6, 8), (8, 9)]
    """
    kinds = character_kinds()[np.frombuffer(cleaned.encode("utf-32-le"), "<u4")]
    return [word.span() for word in _WORD.finditer(kinds.tobytes())]


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)


def _fold(piece: str) -> str:
    lower = unicodedata.normalize("NFKC", piece).casefold()
    return lower.replace("ı", "i")  # Turkish, whose capital I has just become i


@functools.cache
def character_kinds() -> NDArray[np.uint8]:
    """The kind of each code point."""
    categories = list(map(unicodedata.category, map(chr, range(0x1F000))))
    kind_of = {
        name: _KIND_OF_CATEGORY.get(name, _KIND_OF_CATEGORY.get(name[0], GAP))
        for name in set(categories)
    }
    kinds = np.full(0x110000, GAP, np.uint8)
    kinds[: len(categories)] = bytearray(map(kind_of.__getitem__, categories))
    for first, last in _UNSPACED:
        script = kinds[first : last + 1]
        script[script == LETTER] = ALONE
    for first, last, kind in _EXCEPTIONS:
        kinds[first : last + 1] = kind
    return kinds
