"""From a review's title and text to its distinct terms. The hash is part of the stored format."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import kernel, part
from worker.model.text import GAP, LETTER, MARK, character_kinds, clean
from worker.model.titles import clean_title

TERM_BITS = 21
TERM_ROWS = 1 << TERM_BITS

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]
TermRows = NDArray[np.uint32]
H = TypeVar("H", np.uint64, Hashes)

# numba turns a mix of signed and unsigned integers into a float, so these all have a type.
_ZERO = np.uint64(0)
_BASE = np.uint64(0xD6E8FEB86659FD93)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_PAIR = np.uint64(0xC2B2AE3D27D4EB4F)
_IN_TITLE = np.uint64(0x165667B19E3779F9)
_LOWER = np.array(list(bytes(range(128)).lower()), np.uint64)


class Terms(NamedTuple):
    """The terms of many reviews: those of review r are `rows[starts[r] : starts[r + 1]]`."""

    rows: TermRows
    starts: NDArray[np.int64]

    def rows_of(self, reviews: NDArray[np.int64]) -> TermRows:
        chosen = np.zeros(len(self.starts) - 1, bool)
        chosen[reviews] = True
        rows: TermRows = self.rows[np.repeat(chosen, np.diff(self.starts))]
        return rows

    @staticmethod
    def joined(parts: Sequence["Terms"]) -> "Terms":
        counts = np.concatenate([(0,), *(np.diff(some.starts) for some in parts)])
        return Terms(np.concatenate([some.rows for some in parts]), counts.cumsum())


def find_terms(titles: Sequence[str], texts: Sequence[str], *, pairs: bool = True) -> Terms:
    """Each review's words, its title's words again, marked as such, and its adjacent `pairs`.

    >>> len(find_terms(["Great"], ["great strings!"]).rows)  # 3 words, 3 pairs, 1 title word
    7
    """
    pieces = [b""] * (2 * len(texts))
    pieces[0::2] = [clean_title(title).encode() for title in titles]
    pieces[1::2] = [clean(text).encode() for text in texts]
    ends = np.cumsum([0, *map(len, pieces)], dtype=np.int64)
    # A word takes at least one byte, and gives at most three terms.
    terms = Terms(np.empty(3 * ends[-1] + 1, np.uint32), np.zeros(len(texts) + 1, np.int64))
    words = np.empty(ends[-1] + 1, np.uint64)
    seen = np.zeros(TERM_ROWS // 64, np.uint64)
    utf8 = np.frombuffer(b"".join(pieces), np.uint8)
    _find_terms(utf8, ends, character_kinds(), pairs, words, seen, terms)
    return Terms(terms.rows[: terms.starts[-1]], terms.starts)


class WordTerms(NamedTuple):
    """The rows that a review's words give, in order and with repeats."""

    words: TermRows  # the title's, and then the text's
    title_words: TermRows
    pairs: TermRows  # of each word and the next


def terms_by_word(title: str, text: str) -> WordTerms:
    """Both must have been cleaned."""
    in_title, in_text = _hashes(title), _hashes(text)
    words = np.concatenate([in_title, in_text])
    terms = words, _marked(in_title), _pair(words[:-1], words[1:])
    return WordTerms(*(_row_of(hashes).astype(np.uint32) for hashes in terms))


def _hashes(cleaned: str) -> Hashes:
    utf8 = np.frombuffer(cleaned.encode(), np.uint8)
    words = np.empty(len(utf8) + 1, np.uint64)
    return words[: _hash_text(utf8, character_kinds(), words)]


@kernel
def _hash_text(utf8: Bytes, kinds: Bytes, words: Hashes) -> int:
    return _hash_words(utf8, kinds, words)


@kernel
def _find_terms(
    utf8: Bytes,
    ends: NDArray[np.int64],
    kinds: Bytes,
    pairs: bool,
    words: Hashes,
    seen: Hashes,
    terms: Terms,
) -> None:
    for review in range(len(terms.starts) - 1):
        title = utf8[ends[2 * review] : ends[2 * review + 1]]
        text = utf8[ends[2 * review + 1] : ends[2 * review + 2]]
        in_title = _hash_words(title, kinds, words)
        in_all = in_title + _hash_words(text, kinds, words[in_title:])

        rows, count = terms.rows[terms.starts[review] :], 0
        for word in words[:in_all]:
            count = _add_once(word, rows, count, seen)
        for word in words[:in_title]:
            count = _add_once(_marked(word), rows, count, seen)
        for first in range(in_all - 1 if pairs else 0):
            count = _add_once(_pair(words[first], words[first + 1]), rows, count, seen)

        for row in rows[:count]:
            seen[row >> np.uint32(6)] = 0
        terms.starts[review + 1] = terms.starts[review] + count


@part
def _hash_words(utf8: Bytes, kinds: Bytes, words: Hashes) -> int:
    """Write each word's hash, a polynomial in its code points, to `words`. Returns how many."""
    at, count, word, before = _ZERO, _ZERO, _ZERO, np.uint8(GAP)
    while at < np.uint64(len(utf8)):
        character, at = _read_character(utf8, at)
        kind = kinds[character]
        if kind >= MARK:
            if kind == MARK:
                word = word * _BASE + character
            continue
        # No branch on a word's end, which a processor cannot predict: the word so far is always
        # written, and is overwritten unless it has ended.
        goes_on = (before == LETTER) & (kind == LETTER)
        words[count] = word
        count += np.uint64(before != GAP) - np.uint64(goes_on)
        word = word * (_BASE * np.uint64(goes_on)) + character
        before = kind
    words[count] = word
    return int(np.int64(count)) + int(before != GAP)


@part
def _read_character(utf8: Bytes, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point that starts at a byte, with A-Z lowered, and where the next one starts."""
    lead = utf8[at]
    if lead < 0x80:
        return _LOWER[lead], at + np.uint64(1)
    length = 2 + int(lead >= 0xE0) + int(lead >= 0xF0)
    character, end = int(lead) & (0x7F >> length), at + np.uint64(length)
    for byte in utf8[at + np.uint64(1) : end]:
        character = character << 6 | int(byte) & 0x3F
    return np.uint64(character), end


@part
def _marked(title_word: H) -> H:
    return title_word ^ _IN_TITLE


@part
def _pair(first: H, second: H) -> H:
    return first * _PAIR + second


@part
def _row_of(term: H) -> H:
    return ((term ^ term >> np.uint64(32)) * _GOLDEN) >> np.uint64(64 - TERM_BITS)


@part
def _add_once(term: np.uint64, rows: TermRows, count: int, seen: Hashes) -> int:
    """Append the term's row to `rows[:count]` unless its bit in `seen` is set; the new count."""
    row = _row_of(term)
    cell, bit = row >> np.uint64(6), np.uint64(1) << (row & np.uint64(63))
    is_new = bool(seen[cell] & bit == 0)
    seen[cell] |= bit
    rows[np.uint64(count)] = row
    return count + is_new
