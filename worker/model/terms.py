"""From a review's title and text to its distinct terms. The hash is part of the stored format."""

import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from worker.model.compiled import kernel, part
from worker.model.negation import SCOPE_WORDS, negates
from worker.model.tags import Bytes, blank_tags
from worker.model.text import character_kinds, folded
from worker.model.titles import clean_title
from worker.model.words import Hashes, Words, clause_at, read_words, stem_at, word_at

TERM_BITS = 21
TERM_ROWS = 1 << TERM_BITS

# The zones of a review. A term is in the first of them that has it.
TITLE, ENDING, BODY = range(3)
ENDING_WORDS = 10

TermRows = NDArray[np.uint32]

# A word's uses: the rows of the terms that start at it. Where it lacks one, its own row stands in.
_WORD, _STEM, _PAIR, _IN_TITLE = range(4)

# numba turns a mix of signed and unsigned integers into a float, so these all have a type.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_PAIR_BASE = np.uint64(0xC2B2AE3D27D4EB4F)
_TITLE_MARK = np.uint64(0x165667B19E3779F9)
_STEM_MARK = np.uint64(0x27D4EB2F165667C5)
_NEGATED_MARK = np.uint64(0x85EBCA77C2B2AE63)


class Terms(NamedTuple):
    """The terms of many reviews: those of review r are `rows[starts[r] : starts[r + 1]]`."""

    rows: TermRows
    starts: NDArray[np.int64]
    zone_ends: NDArray[np.int64]  # [r, zone] is how many of them are in that zone or an earlier one

    def rows_of(self, reviews: NDArray[np.int64]) -> TermRows:
        """The distinct ones of some reviews."""
        rows = np.empty(min(len(self.rows), TERM_ROWS) + 1, np.uint32)
        return rows[: _gather(self, reviews, rows, _SCRATCH.seen)]

    @staticmethod
    def joined(parts: Sequence[Terms]) -> Terms:
        zone_ends = np.concatenate([some.zone_ends for some in parts])
        starts = np.concatenate([(0,), zone_ends[:, BODY]]).cumsum()
        return Terms(np.concatenate([some.rows for some in parts]), starts, zone_ends)

    @staticmethod
    def in_body(rows: TermRows, starts: NDArray[np.int64]) -> Terms:
        return Terms(rows, starts, np.outer(np.diff(starts), np.arange(BODY + 1) == BODY))


class WordTerms(NamedTuple):
    """A review's terms, and then the rows that its words give, in order and with repeats."""

    distinct: Terms
    words: TermRows  # the title's, and then the text's
    stems: TermRows  # of each word, or the word again
    title_words: TermRows
    pairs: TermRows  # of each word and the next


class _Scratch(threading.local):
    """Each thread's own, which the kernel leaves as it found it."""

    def __init__(self) -> None:
        self.seen = np.zeros(TERM_ROWS // 64, np.uint64)  # a bit for each row


_SCRATCH = _Scratch()


def find_terms(titles: Sequence[str], texts: Sequence[str], *, phrases: bool = True) -> Terms:
    """Each review's words, and its title's words again, marked as such.

    With `phrases` also its stems and its adjacent pairs, and what is negated is marked as such.

    >>> len(find_terms(["Good"], ["good strings!"]).rows)  # 3 words, 3 pairs, a title word, a stem
    8
    """
    pieces = [clean_title(title).encode() if title else b"" for title in titles]
    utf8, edges, longest = _packed(pieces + [folded(text).encode() for text in texts])
    blank_tags(utf8, edges[len(titles) :])
    return _terms_and_last_uses(utf8, edges, longest, phrases)[0]


def terms_by_word(title: str, text: str, *, phrases: bool = True) -> WordTerms:
    """Both must have been cleaned."""
    packed = _packed([title.encode(), text.encode()])
    terms, uses, (in_title, in_all) = _terms_and_last_uses(*packed, phrases)
    paired = max(in_all - 1, 0) if phrases else 0
    words, stems = uses[_WORD, :in_all], uses[_STEM, :in_all]
    return WordTerms(terms, words, stems, uses[_IN_TITLE, :in_title], uses[_PAIR, :paired])


def _packed(pieces: Sequence[bytes]) -> tuple[Bytes, NDArray[np.int64], int]:
    """The pieces in one array, the edges between them, and the size of the longest."""
    sizes = list(map(len, pieces))
    edges = np.fromiter(accumulate(sizes, initial=0), np.int64, len(sizes) + 1)
    return np.frombuffer(bytearray().join(pieces), np.uint8), edges, max(sizes, default=0)


def _terms_and_last_uses(
    utf8: Bytes, edges: NDArray[np.int64], longest: int, phrases: bool
) -> tuple[Terms, TermRows, tuple[int, int]]:
    """Of all titles and then all texts. The last review's counts of words come last."""
    reviews, room = len(edges) // 2, 2 * longest
    # A word gives at most three terms for each of its bytes.
    rows, starts = np.empty(3 * len(utf8) + 1, np.uint32), np.zeros(reviews + 1, np.int64)
    terms = Terms(rows, starts, np.empty((reviews, BODY + 1), np.int64))
    uses, words = np.empty((_IN_TITLE + 1, room), np.uint32), Words.with_room(room)
    counts = _find_terms(utf8, edges, character_kinds(), phrases, words, uses, _SCRATCH.seen, terms)
    return Terms(rows[: starts[-1]], starts, terms.zone_ends), uses, counts


@kernel
def _find_terms(
    utf8: Bytes,
    edges: NDArray[np.int64],
    kinds: Bytes,
    phrases: bool,
    words: Words,
    uses: TermRows,
    seen: Hashes,
    terms: Terms,
) -> tuple[int, int]:
    in_title = in_all = 0
    reviews = len(terms.zone_ends)
    for review in range(reviews):
        in_all = 0
        for piece in range(review, 2 * reviews, reviews):
            in_title = in_all
            in_all = read_words(utf8, edges[piece], edges[piece + 1], kinds, words, in_all)
        _find_uses(words, in_title, in_all, phrases, uses)

        rows, count = terms.rows[terms.starts[review] :], 0
        ending = max(in_all - ENDING_WORDS, in_title)
        for zone, (first, end) in enumerate(((0, in_title), (ending, in_all), (in_title, ending))):
            for kind in range(_PAIR + 1):
                count = _add_new(uses[kind, first:end], rows, count, seen)
            if zone == ENDING:  # whose weight suits the title's marked words too
                count = _add_new(uses[_IN_TITLE, :in_title], rows, count, seen)
            terms.zone_ends[review, zone] = count

        _forget(rows[:count], seen)
        terms.starts[review + 1] = terms.starts[review] + count
    return in_title, in_all


@kernel
def _gather(terms: Terms, reviews: NDArray[np.int64], rows: TermRows, seen: Hashes) -> int:
    count = 0
    for review in reviews:
        own = terms.rows[terms.starts[review] : terms.starts[review + 1]]
        count = _add_new(own, rows, count, seen)
    _forget(rows[:count], seen)
    return count


@part
def _find_uses(words: Words, in_title: int, in_all: int, phrases: bool, uses: TermRows) -> None:
    negated_clause, scope_end = np.uint64(0), 0
    for number in range(in_all):
        w = np.uint64(number)
        word, (stem, has_stem) = word_at(words, w), stem_at(words, w)
        is_negated = (number < scope_end) & (clause_at(words, w) == negated_clause)
        mark = _NEGATED_MARK * np.uint64(is_negated)
        if phrases and negates(word):
            negated_clause, scope_end = clause_at(words, w), number + 1 + SCOPE_WORDS

        uses[_WORD, w] = uses[_PAIR, w] = _row_of(word ^ mark)
        uses[_STEM, w] = _row_of((stem ^ _STEM_MARK if has_stem & phrases else word) ^ mark)
        if phrases and number + 1 < in_all:
            uses[_PAIR, w] = _row_of((word * _PAIR_BASE + word_at(words, w + np.uint64(1))) ^ mark)
        if number < in_title:
            uses[_IN_TITLE, w] = _row_of(word ^ _TITLE_MARK ^ mark)


@part
def _row_of(term: np.uint64) -> np.uint64:
    return ((term ^ term >> np.uint64(32)) * _GOLDEN) >> np.uint64(64 - TERM_BITS)


@part
def _add_new(uses: TermRows, rows: TermRows, count: int, seen: Hashes) -> int:
    """Append to `rows[:count]` each use whose bit in `seen` is not yet set; the new count."""
    for row in uses:
        cell, bit = row >> np.uint64(6), np.uint64(1) << (row & np.uint64(63))
        is_new = bool(seen[cell] & bit == 0)
        seen[cell] |= bit
        rows[np.uint64(count)] = row
        count += is_new
    return count


@part
def _forget(rows: TermRows, seen: Hashes) -> None:
    for row in rows:
        seen[row >> np.uint32(6)] = 0
