"""A dictionary of integers that takes 16 bytes an entry, where Python's takes over 100."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_SAVED = np.dtype("<i8")


class FirstValues:
    """Sorted runs, each under half as long as the one before, so there are few to search.

    >>> first = FirstValues()
    >>> first.setdefault(np.array([7, 8, 7]), np.array([1, 2, 3])).tolist()
    [1, 2, 1]
    """

    def __init__(self, saved: bytes = b"") -> None:
        self._runs: list[tuple[Integers, Integers]] = []
        self.setdefault(*np.frombuffer(saved, _SAVED).reshape(-1, 2).T)

    def saved(self) -> bytes:
        return b"".join(np.column_stack(run).astype(_SAVED).tobytes() for run in self._runs)

    def setdefault(self, keys: Integers, values: Integers) -> Integers:
        """As `dict.setdefault` would give for each pair in turn."""
        distinct, first, places = np.unique(keys, return_index=True, return_inverse=True)
        found, is_new = values[first], np.ones(len(distinct), bool)
        for run_keys, run_values in self._runs:
            at = run_keys[:-1].searchsorted(distinct)
            known = run_keys[at] == distinct
            found[known], is_new[known] = run_values[at[known]], False
        if is_new.any():
            self._add(distinct[is_new], found[is_new])
        return found[places]

    def _add(self, keys: Integers, values: Integers) -> None:
        while self._runs and len(self._runs[-1][0]) <= 2 * len(keys):
            run_keys, run_values = self._runs.pop()
            at = run_keys.searchsorted(keys)
            keys, values = np.insert(run_keys, at, keys), np.insert(run_values, at, values)
        self._runs.append((keys, values))
