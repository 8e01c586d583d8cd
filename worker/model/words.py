"""From cleaned text to a hash of each word and of its stem. These are part of the stored format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import part
from worker.model.tags import Bytes
from worker.model.text import ALONE, GAP, LETTER, MARK

STEM_CHARACTERS = 5

Hashes = NDArray[np.uint64]

# numba turns a mix of signed and unsigned integers into a float, so these all have a type.
_ZERO, _ONE = np.uint64(0), np.uint64(1)
_SIX, _LOW_SIX = np.uint64(6), np.uint64(0x3F)
_BASE = np.uint64(0xD6E8FEB86659FD93)
_STEM = np.uint64(STEM_CHARACTERS)
_LOWER_CASE = np.uint64(0x20)  # a bit that all else in an ASCII word has already


class Words(NamedTuple):
    """One review's words. Word w has the characters from `starts[w]` to `starts[w + 1]`."""

    prefixes: Hashes  # for each character of a word, the hash of that word up to it
    starts: Hashes
    clauses: Hashes  # for each word, the byte at which its clause starts

    @staticmethod
    def with_room(text_bytes: int) -> "Words":
        return Words(*np.empty((3, text_bytes + 1), np.uint64))


def hash_of(word: str) -> int:
    """A polynomial in the code points, as `read_words` has it."""
    return sum(ord(c) * int(_BASE) ** power for power, c in enumerate(reversed(word))) % 2**64


@part
def read_words(utf8: Bytes, start: int, end: int, kinds: Bytes, words: Words, known: int) -> int:
    """Add those of `utf8[start:end]` to the `known` words, and return how many that makes."""
    at, clause, count = np.uint64(start), np.uint64(start), np.uint64(known)
    characters, prefix, before = words.starts[count] if known else _ZERO, _ZERO, np.uint8(GAP)
    in_word = _ZERO
    while at < np.uint64(end):
        character, kind, at = _read_character(utf8, at, kinds)
        if kind >= MARK:
            if kind == MARK:
                prefix = prefix * _BASE + character
                words.prefixes[characters] = prefix
                characters += in_word
            continue
        # No branch on a word's edges, which a processor cannot predict: all is written for every
        # character, and is overwritten unless its count moves on.
        goes_on, in_word = np.uint64(before & kind == LETTER), np.uint64(kind >= ALONE)
        prefix = prefix * (_BASE * goes_on) + character
        clause = at if kind & _ONE else clause
        words.prefixes[characters] = prefix
        words.starts[count], words.clauses[count] = characters, clause
        characters += in_word
        count += in_word - goes_on
        before = kind
    words.starts[count] = characters
    return int(np.int64(count))


@part
def word_at(words: Words, w: np.uint64) -> np.uint64:
    word: np.uint64 = words.prefixes[words.starts[w + _ONE] - _ONE]
    return word


@part
def stem_at(words: Words, w: np.uint64) -> tuple[np.uint64, bool]:
    """The hash of a word's first characters, and whether it has enough of them to have a stem."""
    end, stem_end = words.starts[w + _ONE], words.starts[w] + _STEM
    return words.prefixes[min(end, stem_end) - _ONE], stem_end <= end


@part
def _read_character(
    utf8: Bytes, at: np.uint64, kinds: Bytes
) -> tuple[np.uint64, np.uint8, np.uint64]:
    """The code point that starts at a byte, with A-Z lowered, its kind, and the next one's byte."""
    lead = np.uint64(utf8[at])
    if lead < 0x80:
        return lead | _LOWER_CASE, kinds[lead], at + _ONE
    more = np.uint64(1 + (lead >= 0xE0) + (lead >= 0xF0))
    character = (lead & np.uint64(0x3F) >> more) << _SIX | utf8[at + _ONE] & _LOW_SIX
    if more > _ONE:
        character = character << _SIX | utf8[at + np.uint64(2)] & _LOW_SIX
    if more > np.uint64(2):
        character = character << _SIX | utf8[at + more] & _LOW_SIX
    return character, kinds[character], at + more + _ONE
