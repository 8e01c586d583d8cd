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


# A *position* counts the characters of words so far in its low half, and stops in its high half.
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)

# What a character does: `_EFFECTS[effect, before * _KINDS + kind]`, given the kind `before` it.
_CARRY, _NEW_WORDS, _MOVE = range(3)
_KINDS = np.uint64(8)
_BEFORE, _KIND = np.divmod(np.arange(_KINDS * _KINDS, dtype=np.uint64), _KINDS)
_IN_WORD, _GOES_ON = _KIND >= ALONE, (_BEFORE == LETTER) & (_KIND == LETTER)
_EFFECTS = np.array(
    [_BASE * _GOES_ON, _IN_WORD & ~_GOES_ON, _IN_WORD + ((_KIND & _ONE) << _HALF)], np.uint64
)


class Words(NamedTuple):
    """One review's words."""

    prefixes: Hashes  # for each character of a word, the hash of that word up to it
    starts: Hashes  # the position of each word, and then that of the end

    @staticmethod
    def with_room(text_bytes: int) -> Words:
        return Words(*np.empty((2, text_bytes + 1), np.uint64))


def hash_of(word: str) -> int:
    """A polynomial in the code points, as `read_words` has it."""
    return sum(ord(c) * int(_BASE) ** power for power, c in enumerate(reversed(word))) % 2**64


@part
def read_words(utf8: Bytes, start: int, end: int, kinds: Bytes, words: Words, known: int) -> int:
    """Add those of `utf8[start:end]` to the `known` words, and return how many that makes."""
    at, count, prefix, before = np.uint64(start), np.uint64(known), _ZERO, np.uint64(GAP)
    position = words.starts[count] + (_ONE << _HALF) if known else _ZERO
    while at < np.uint64(end):
        character, kind, at = _read_character(utf8, at, kinds)
        if kind >= MARK:
            if kind == MARK:
                prefix = prefix * _BASE + character
                words.prefixes[position & _LOW_HALF] = prefix
                position += _EFFECTS[_MOVE, before] & _ONE
            continue
        # No branch on a word's edges, which a processor cannot predict: all is written for every
        # character, and is overwritten unless its count moves on.
        case = before * _KINDS + kind
        prefix = prefix * _EFFECTS[_CARRY, case] + character
        words.prefixes[position & _LOW_HALF], words.starts[count] = prefix, position
        count += _EFFECTS[_NEW_WORDS, case]
        position += _EFFECTS[_MOVE, case]
        before = np.uint64(kind)
    words.starts[count] = position
    return int(np.int64(count))


@part
def word_at(words: Words, w: np.uint64) -> np.uint64:
    word: np.uint64 = words.prefixes[(words.starts[w + _ONE] & _LOW_HALF) - _ONE]
    return word


@part
def stem_at(words: Words, w: np.uint64) -> tuple[np.uint64, bool]:
    """The hash of a word's first characters, and whether it has enough of them to have a stem."""
    end, stem_end = words.starts[w + _ONE] & _LOW_HALF, (words.starts[w] & _LOW_HALF) + _STEM
    return words.prefixes[min(end, stem_end) - _ONE], stem_end <= end


@part
def clause_at(words: Words, w: np.uint64) -> np.uint64:
    """A `!` or `?` is the last word of its clause."""
    clause: np.uint64 = words.starts[w] >> _HALF
    return clause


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
