"""A dictionary of integers that takes 30 to 50 bytes an entry, where Python's takes over 100."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_SAVED = np.dtype("<i8")
_FREE = 0  # No entry has this number.
_FIRST_ROOM = 1 << 14
# With most slots free, even the unluckiest key of a batch takes few rounds of probing.
_SLOTS_PER_ENTRY = 4


class FirstValues:
    """A hash table like Python's own, which takes many keys at once. They must be hashes already.

    >>> first = FirstValues()
    >>> first.setdefault(np.array([7, 8, 7]), np.array([1, 2, 3])).tolist()
    [1, 2, 1]
    """

    _used: int  # of the entries, among which a repeated key has one that no slot leads to

    def __init__(self, saved: bytes = b"") -> None:
        self._start(_FIRST_ROOM)
        self.setdefault(*np.frombuffer(saved, _SAVED).reshape(-1, 2).T)

    def saved(self) -> bytes:
        return np.column_stack(self._items()).astype(_SAVED).tobytes()

    def setdefault(self, keys: Integers, values: Integers) -> Integers:
        """As `dict.setdefault` would give for each pair in turn."""
        if self._used + len(keys) > len(self._keys):
            self._grow(len(keys))
        entries = slice(self._used, self._used + len(keys))
        self._keys[entries], self._values[entries], self._used = keys, values, entries.stop
        return self._values[self._place(keys, np.arange(entries.start, entries.stop))]

    def _place(self, keys: Integers, entries: Integers) -> Integers:
        """Give each of these new entries a slot, unless its key has one. Returns the keys' entries.

        Equal keys probe the same slots in the same rounds, so the first of them gets the slot.
        """
        found, pending, at = np.empty_like(entries), np.arange(len(keys)), keys
        while len(pending):
            at = at & (len(self._slots) - 1)
            free = np.flatnonzero(self._slots[at] == _FREE)[::-1]  # The last to be written wins.
            self._slots[at[free]] = entries[pending[free]]
            found[pending] = holders = self._slots[at]
            taken = np.flatnonzero(self._keys[holders] != keys)
            pending, keys = pending[taken], keys[taken]
            at = at[taken] + (keys >> 32 | 1)
        return found

    def _items(self) -> tuple[Integers, Integers]:
        placed = np.zeros(self._used, bool)
        placed[self._slots] = True
        placed[_FREE] = False
        return self._keys[: self._used][placed], self._values[: self._used][placed]

    def _start(self, room: int) -> None:
        self._keys, self._values = np.empty(room, np.int64), np.empty(room, np.int64)
        self._slots, self._used = np.zeros(_SLOTS_PER_ENTRY * room, np.uint32), _FREE + 1

    def _grow(self, more: int) -> None:
        keys, values = self._items()
        self._start(1 << (3 * len(keys) // 2 + more).bit_length())
        for first in range(0, len(keys), _FIRST_ROOM):  # which bounds the memory that this takes
            some = slice(first, first + _FIRST_ROOM)
            self.setdefault(keys[some], values[some])
