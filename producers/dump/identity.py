"""Which rows are the same review: their ids, and the copies among them."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import xxhash

from producers.dump.remarks import Remarks
from producers.dump.row import Row

_ROWS_THAT_NAME_A_FILE = 100
_ID_DIGITS = 24
_KEEP = "to keep them, name their column with --column review_id=NAME"

_pack = msgspec.msgpack.Encoder().encode


class Identities:
    def __init__(self, remarks: Remarks, *, trust_ids: bool) -> None:
        self._remarks, self._trust_ids = remarks, trust_ids
        self._originals: set[int] = set()
        self._owners: dict[int, int] = {}  # of each id, both as hashes
        self._own_to_table: set[int] = set()  # the ids of this table's anonymous reviews

    def of_table(self, chunks: Iterable[list[Row]]) -> Iterator[list[Row]]:
        """Drop the copies, and give each other row an id that is its own.

        An id is made from the review alone where that tells it from all others, so that exports
        which overlap agree on it. Otherwise it comes from the file, as far as that row.
        """
        so_far, keep_ids = None, False
        self._own_to_table.clear()
        for rows in chunks:
            if so_far is None:
                so_far = xxhash.xxh3_128(_pack(list(map(_content, rows[:_ROWS_THAT_NAME_A_FILE]))))
                keep_ids = self._has_ids(rows)
            originals = []
            for row in rows:
                if signature := _signature(row):
                    if signature in self._originals:
                        continue
                    self._originals.add(signature)
                if not (keep_ids and row.review_id and (self._trust_ids or self._owns_id(row))):
                    so_far.update(_pack(_content(row)))
                    row.review_id = f"{signature or so_far.intdigest():032x}"[:_ID_DIGITS]
                originals.append(row)
            self._remarks.copies += len(rows) - len(originals)
            yield originals

    def _has_ids(self, rows: Sequence[Row]) -> bool:
        ids = [str(row.review_id) for row in rows if row.review_id]
        if not ids:
            self._remarks.say(rows[0].file, "there are no review ids, so they are made")
        elif not self._trust_ids and _are_row_numbers(ids):
            self._remarks.say(rows[0].file, f"ids are made in place of row numbers; {_KEEP}")
            return False
        return True

    def _owns_id(self, row: Row) -> bool:
        """An id may come again with an edit or a star, but not with another reviewer or product.
        With no reviewer, it is the same review within one table, and otherwise if its text is.
        """
        if not (row.reviewer_id or row.text):
            return True
        key, owner = hash(row.review_id), hash((row.reviewer_id or row.text, row.product_id))
        if key not in self._owners:
            self._owners[key] = owner
            if not row.reviewer_id:
                self._own_to_table.add(key)
        elif self._owners[key] != owner and key not in self._own_to_table:
            self._remarks.say(row.file, f"ids that another review has too are replaced; {_KEEP}")
            return False
        return True


def _signature(row: Row) -> int | None:
    """What copies of a review share. None for a review that another could match by chance.

    The less else is known, the longer its text must be: many write "Great!", and some often.
    """
    least = 200 if not row.reviewer_id else 40 if row.time_s is None else 1
    if len(row.text or "") < least:
        return None
    return xxhash.xxh3_128_intdigest(_pack((row.reviewer_id, row.time_s, row.rating, row.text)))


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
