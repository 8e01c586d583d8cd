"""What the reader tells its user: how it understood each file, and which rows it rejected."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from producers.dump.row import Row
from producers.errors import BadRow, InputError
from producers.events import Review

log = logging.getLogger(__name__)

REJECTS_SHOWN = 5
# Before a file's end, fewer bad rows than this may be only a bad start.
MANY_BAD_ROWS = 10_000


class Reject(NamedTuple):
    file: str
    line: int
    reason: str
    row: str  # the line as it stood, or its cells as JSON


class Remarks:
    def __init__(self, on_reject: Callable[[Reject], None]) -> None:
        self.rejected = self.copies = 0
        self._on_reject = on_reject
        self._said: set[str] = set()
        self._rows = Counter[str]()
        self._causes = defaultdict[str, Counter[str]](Counter)
        self._examples: dict[tuple[str, str], str] = {}

    def say(self, file: str, remark: str, level: int = logging.INFO) -> None:
        """Once, however many files it is true of."""
        if remark not in self._said:
            self._said.add(remark)
            log.log(level, "%s: %s", file, remark)

    def count(self, file: str, rows: int) -> None:
        """Rows that were found, good or bad."""
        self._rows[file] += rows

    def reject(self, file: str, line: int, error: BadRow, row: object) -> None:
        self.rejected += 1
        self._causes[file][error.cause] += 1
        self._examples.setdefault((file, error.cause), f"line {line}: {error}")
        if self.rejected <= REJECTS_SHOWN:
            log.warning("rejected %s line %d: %s", file, line, error)
        self._on_reject(Reject(file, line, str(error), _as_text(row)))
        if self._causes[file].total() >= MANY_BAD_ROWS:
            self.check(file)

    def reject_row(self, row: Row, error: BadRow) -> None:
        cells = {field: getattr(row, field) for field in Review.__struct_fields__}
        self.reject(row.file, row.line, error, cells)

    def check(self, *files: str) -> None:
        """Stop if most rows of one of these files, or else of any file, are bad."""
        for file in files or list(self._causes):
            bad, rows = self._causes[file].total(), self._rows[file]
            if bad <= rows / 2:
                continue
            ((cause, _),) = self._causes[file].most_common(1)
            raise InputError(
                f"{bad:,} of the {rows:,} rows read from {file} are bad "
                f"({self._examples[file, cause]}). The likely cause: {cause}"
            )


def _as_text(row: object) -> str:
    if not isinstance(row, str):
        try:
            row = msgspec.json.encode(row, enc_hook=str).decode()
        except TypeError, ValueError:  # It holds bytes that were no text, or keys that are none.
            row = repr(row)
    return row.encode(errors="backslashreplace").decode()
