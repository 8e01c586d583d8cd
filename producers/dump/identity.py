"""Which rows are the same review: their ids, and the copies among them."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import xxhash

from producers.dump.remarks import Remarks
from producers.dump.row import Row

# Two anonymous reviewers may both write "Great!" on one day, but not the same long text.
TELLING_CHARACTERS = 200
_ROWS_THAT_NAME_A_FILE = 100
_ID_DIGITS = 24

_pack = msgspec.msgpack.Encoder().encode


class Identities:
    def __init__(self, remarks: Remarks, *, trust_ids: bool) -> None:
        self._remarks, self._trust_ids = remarks, trust_ids
        self._originals: set[int] = set()
        self._owners: dict[str, int] = {}  # of the ids in each table's first chunk

    def of_table(self, chunks: Iterable[list[Row]]) -> Iterator[list[Row]]:
        """Drop the copies, and give each other row an id that is its own.

        An id is made from the review alone where that tells it from all others, so that exports
        which overlap agree on it. Otherwise it comes from the file, as far as that row.
        """
        so_far, keep_ids = None, False
        for rows in chunks:
            if so_far is None:
                so_far = xxhash.xxh3_128(_pack(list(map(_content, rows[:_ROWS_THAT_NAME_A_FILE]))))
                keep_ids = self._are_ids(rows)
            originals = []
            for row in rows:
                if signature := _signature(row):
                    if signature in self._originals:
                        continue
                    self._originals.add(signature)
                if not (keep_ids and row.review_id):
                    so_far.update(_pack(_content(row)))
                    row.review_id = f"{signature or so_far.intdigest():032x}"[:_ID_DIGITS]
                originals.append(row)
            self._remarks.copies += len(rows) - len(originals)
            yield originals

    def _are_ids(self, rows: Sequence[Row]) -> bool:
        ids = [str(row.review_id) for row in rows if row.review_id]
        doubt = "there are no review ids" if not ids else None
        if ids and not self._trust_ids:
            doubt = "the review ids are row numbers" if _are_row_numbers(ids) else self._clash(rows)
        if doubt:
            keep = "; to keep them, name their column with --column review_id=NAME" * bool(ids)
            self._remarks.say(rows[0].file, f"{doubt}, so ids are made from the reviews{keep}")
        return not doubt

    def _clash(self, rows: Sequence[Row]) -> str | None:
        """An id may come again with an edit or a star, but not from someone else."""
        owned = [
            (str(row.review_id), hash(row.reviewer_id or row.text))
            for row in rows
            if row.review_id and (row.reviewer_id or row.text)
        ]
        if any(self._owners.get(review_id, owner) != owner for review_id, owner in owned):
            return "an earlier file has these review ids for other reviews"
        owners = dict(owned)
        if len(owners) < 0.5 * len(set(owned)):
            return "each review id is on several reviews"
        self._owners.update(owners)
        return None


def _signature(row: Row) -> int | None:
    """What copies of a review share. None for a review that another could match by chance."""
    if row.time_s is None or len(row.text or "") < (1 if row.reviewer_id else TELLING_CHARACTERS):
        return None
    return xxhash.xxh3_128_intdigest(_pack((row.reviewer_id, row.time_s, row.rating, row.text)))


def _content(row: Row) -> tuple[object, ...]:
    return row.reviewer_id, row.product_id, row.title, row.text, row.time_s, row.rating


def _are_row_numbers(ids: Sequence[str]) -> bool:
    """In any order, and with some missing.

    >>> _are_row_numbers(["1", "3", "2"]), _are_row_numbers(["001", "002"])
    (True, False)
    """
    numbers = {int(text) for text in ids if text.isdecimal() and text == str(int(text))}
    counted = len(numbers) > 0.9 * len(ids) or len(numbers) == len(ids)
    return counted and min(numbers) <= max(2, len(ids) / 10) and max(numbers) <= 2 * len(ids) + 1
