"""Two layouts of the research data sets: SNAP's blocks, and the `.ss` of Tang et al."""

import re
from collections.abc import Iterable, Iterator, Sequence

from producers.dump.layouts.lines import MAX_ROW_BYTES, Lines, as_text
from producers.dump.layouts.page import Fault, Page, Record, page_of_cells, page_of_records
from producers.errors import BadRow

_SNAP_KEY = re.compile(r"\s*([A-Za-z]+/\w+):(?:\s|$)")
_SNAP_NOBODY = "unknown"  # the user id of every anonymous review

_TANG_LINE = re.compile(rb"[^\t]+\t\t[^\t]+\t\t\d+(\.\d+)?\t\t")
_TANG_NAMES = ["user", "product", "rating", "text"]
_SENTENCE_END = re.compile(r" ?<sssss>", re.IGNORECASE)
_NOT_TANG = BadRow("does not have four parts between double tabs", "the file mixes layouts")


def fits_snap(first_lines: Sequence[bytes]) -> bool:
    return sum(bool(_SNAP_KEY.match(as_text(line))) for line in first_lines[:10]) >= 2


def fits_tang(first_lines: Sequence[bytes]) -> bool:
    return sum(bool(_TANG_LINE.match(line)) for line in first_lines) > len(first_lines) / 2


def snap_pages(batches: Iterable[Lines]) -> Iterator[Page]:
    """A review ends at a blank line after its text, or where one of its keys comes again."""
    block: dict[str, list[str]] = {}
    key, start, size, has_ended = "", 0, 0, True
    for first, lines, faults, is_last in batches:
        records, starts = [], []
        for number, line in enumerate(map(as_text, lines), first):
            if found := _SNAP_KEY.match(line):
                key, line = found[1], line[found.end() :]
                if has_ended or key in block:
                    if block:
                        records.append(_snap_record(block))
                        starts.append(start)
                    block, start, size, has_ended = {}, number, 0, False
                block[key] = [line]
            elif line.isspace():
                has_ended = has_ended or key.lower().endswith("/text")
            elif block and size <= MAX_ROW_BYTES:  # It goes on with the last value.
                block[key].append(line)
                size += len(line)
        if is_last:
            records.append(_snap_record(block))
            starts.append(start)
        yield page_of_records(records, starts, faults)


def _snap_record(block: dict[str, list[str]]) -> Record:
    record = {key: "".join(lines).strip() for key, lines in block.items()}
    for key, value in record.items():
        if value == _SNAP_NOBODY and key.lower() == "review/userid":
            record[key] = ""
    return record


def tang_pages(batches: Iterable[Lines]) -> Iterator[Page]:
    for first, lines, faults, _ in batches:
        rows, numbers = [], []
        for number, line in enumerate(map(as_text, lines), first):
            cells = _SENTENCE_END.sub("", line).split("\t\t", 3)
            if line.isspace():
                continue
            if len(cells) == len(_TANG_NAMES):
                rows.append(cells)
                numbers.append(number)
            else:
                faults.append(Fault(number, _NOT_TANG, line.rstrip()))
        yield page_of_cells(_TANG_NAMES, rows, numbers, faults)
