"""One object a line: JSON, or a Python literal as in Amazon's 2014 and the UCSD dumps."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec

from producers.dump.layouts.lines import Lines, as_text
from producers.dump.layouts.page import Fault, Page, Record, page_of_records
from producers.errors import BadRow

_CAUSE = "the file is not one JSON object a line"
_NO_LITERAL = ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError
_LONG_LITERAL = 3000
_WRITTEN_BY_REPR = re.compile(
    r"""(?: [-+.,:\s\d{}\[\]()]++ | e | True | False | None
          | [ub]? (?: '(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+" ) (?!['"])
        )*+""",
    re.VERBOSE,
)
_decode = msgspec.json.Decoder(dict).decode


def fits(first_lines: Sequence[bytes]) -> bool:
    """Whether most objects that open a line also close it. An array's have commas after them."""
    opening = [line for line in map(bytes.lstrip, first_lines) if line.startswith(b"{")]
    whole = 0
    for line in opening:
        with suppress(BadRow):
            _record(line)
            whole += 1
    return whole >= max(len(opening) / 2, 1) and not first_lines[0].lstrip().startswith(b"[")


def pages(batches: Iterable[Lines]) -> Iterator[Page]:
    for first, lines, faults, _ in batches:
        records, numbers = [], []
        for number, line in enumerate(lines, first):
            try:
                records.append(_record(line))
                numbers.append(number)
            except BadRow as error:
                if not line.isspace():
                    faults.append(Fault(number, error, as_text(line).rstrip()))
        yield page_of_records(records, numbers, faults)


def _record(line: bytes) -> Record:
    try:
        return _decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = f"not a JSON object ({error})"
    # Python's own writers: `json.dumps` gives NaN and halves of emoji, and `repr` single quotes.
    if (text := as_text(line).strip()).startswith("{"):
        for parse in (json.loads, _literal):
            with suppress(*_NO_LITERAL):
                if isinstance(record := parse(text), dict):
                    return record
    raise BadRow(reason, _CAUSE)


def _literal(text: str) -> object:
    # A long f-string takes quadratic time to parse, and a long 0x... is too large to write out.
    if len(text) > _LONG_LITERAL and not _WRITTEN_BY_REPR.fullmatch(text):
        return None
    with warnings.catch_warnings(action="ignore"):  # of escapes such as \/
        return ast.literal_eval(text)
