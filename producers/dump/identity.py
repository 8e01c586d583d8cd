"""Which rows are the same review: their ids, and the copies among them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import truth

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from producers.dump.first_values import FirstValues
from producers.dump.remarks import Remarks
from producers.dump.row import Row

_ROWS_THAT_NAME_A_FILE = 100
_ID_BYTES = 12
_KEEP = "to keep them, name their column with --column review_id=NAME"
# The last bits of an owner's hash give way to its table's number, if it is anonymous.
_TABLE_BITS = 20
_TABLE_MASK = (1 << _TABLE_BITS) - 1

_pack = msgspec.msgpack.Encoder().encode

Flags = NDArray[np.bool_]


class Seen(msgspec.Struct):
    """What earlier dumps held, so that a later one can be read as if it had come with them."""

    originals: bytes = b""
    owners: bytes = b""
    rows: int = 0
    tables: int = 0


class Identities:
    """Reviews are compared by 64-bit hashes: of 10⁸, any two collide once in 3,000 dumps."""

    def __init__(self, remarks: Remarks, seen: Seen, *, trust_ids: bool) -> None:
        self._remarks, self._trust_ids = remarks, trust_ids
        # The number of the first row with each signature.
        self._originals = FirstValues(seen.originals)
        self._owners = FirstValues(seen.owners)  # of each id
        self._rows, self._tables = seen.rows, seen.tables

    def seen(self) -> Seen:
        return Seen(self._originals.saved(), self._owners.saved(), self._rows, self._tables)

    def of_table(self, chunks: Iterable[list[Row]]) -> Iterator[list[Row]]:
        """Drop the copies, and give each other row an id that is its own.

        An id is made from the review alone where that tells it from all others, so that exports
        which overlap agree on it. Otherwise it comes from the file, as far as that row.
        """
        so_far, keep_ids = None, False
        self._tables += 1
        for rows in chunks:
            if so_far is None:
                so_far = xxhash.xxh3_128(_pack(list(map(_content, rows[:_ROWS_THAT_NAME_A_FILE]))))
                keep_ids = self._has_ids(rows)
            signatures = _signatures(rows)
            original = self._are_originals(signatures)
            keeps_id = self._own_their_ids(rows, original) if keep_ids else np.zeros_like(original)
            for n in np.flatnonzero(original & ~keeps_id).tolist():
                so_far.update(signatures[n] or _pack(_content(rows[n])))
                rows[n].review_id = (signatures[n] or so_far.digest())[:_ID_BYTES].hex()
            self._remarks.copies += len(rows) - int(original.sum())
            yield list(compress(rows, original.tolist()))

    def _has_ids(self, rows: Sequence[Row]) -> bool:
        ids = [str(row.review_id) for row in rows if row.review_id]
        if not ids:
            self._remarks.say(rows[0].file, "there are no review ids, so they are made")
        elif not self._trust_ids and _are_row_numbers(ids):
            self._remarks.say(rows[0].file, f"ids are made in place of row numbers; {_KEEP}")
            return False
        return True

    def _are_originals(self, signatures: list[bytes]) -> Flags:
        signed = np.flatnonzero(_are_given(signatures))
        keys, numbers = np.frombuffer(b"".join(signatures), np.int64)[::2], self._rows + signed
        self._rows += len(signatures)
        original = np.ones(len(signatures), bool)
        original[signed] = self._originals.setdefault(keys, numbers) == numbers
        return original

    def _own_their_ids(self, rows: Sequence[Row], original: Flags) -> Flags:
        """An id may come again with an edit or a star, but not with another reviewer or product.
        With no reviewer, it is the same review within one table, and otherwise if its text is.
        """
        ids = [row.review_id for row in rows]
        owns = _are_given(ids)
        if self._trust_ids:
            return owns
        authors = [row.reviewer_id or row.text for row in rows]
        claims = original & owns & _are_given(authors)
        owners = _hashes(zip(authors, [row.product_id for row in rows], strict=True))
        anonymous = ~_are_given([row.reviewer_id for row in rows])
        table = 1 + self._tables % _TABLE_MASK
        claimed = (owners << _TABLE_BITS | anonymous * table)[claims]
        first = self._owners.setdefault(_hashes(ids)[claims], claimed)
        upheld = ((first ^ claimed) >> _TABLE_BITS == 0) | (first & _TABLE_MASK == table)
        if not upheld.all():
            self._remarks.say(rows[0].file, f"ids that another review has are replaced; {_KEEP}")
        owns[claims] = upheld
        return owns


def _are_given(values: Iterable[object]) -> Flags:
    return np.frombuffer(bytearray(map(truth, values)), bool)


def _hashes(values: Iterable[object]) -> NDArray[np.int64]:
    digests = b"".join(map(xxhash.xxh3_64_digest, map(_pack, values)))
    return np.frombuffer(digests, ">i8").astype(np.int64)


def _signatures(rows: Sequence[Row]) -> list[bytes]:
    """What copies of each review share, or nothing if another could match it by chance.

    The less else is known, the longer its text must be: many write "Great!", and some often.
    """
    digest = xxhash.xxh3_128_digest
    return [
        digest(_pack((row.reviewer_id, row.time_s, row.rating, row.text)))
        if len(row.text or "") >= (200 if not row.reviewer_id else 40 if row.time_s is None else 1)
        else b""
        for row in rows
    ]


def _content(row: Row) -> tuple[object, ...]:
    return row.reviewer_id, row.product_id, row.title, row.text, row.time_s, row.rating


def _are_row_numbers(ids: Sequence[str]) -> bool:
    """In any order and with some missing, or counting down a file that is too long to see whole.

    >>> _are_row_numbers(["1", "3", "2"]), _are_row_numbers(["001", "002"])
    (True, False)
    """
    numbers = [int(text) for text in ids if text.isdecimal() and text == str(int(text))]
    if len(set(numbers)) <= 0.9 * len(ids) or max(numbers) - min(numbers) > 2 * len(ids):
        return False
    counts_down = len(ids) >= 500 and numbers[0] > numbers[-1]
    return counts_down or min(numbers) <= max(2, len(ids) / 10)
