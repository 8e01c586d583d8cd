"""The layouts that reviews are saved in. A file's content says which it has, never its name."""

import io
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice

from producers.dump.columns import Overrides
from producers.dump.layouts import delimited, json_lines, json_stream, research
from producers.dump.layouts.lines import UNICODE, encoding_of, split_lines, utf8_blocks
from producers.dump.layouts.page import Table
from producers.dump.source import PARQUET, XLS, ZIP, Source
from producers.errors import InputError

log = logging.getLogger(__name__)

_LINES_JUDGED = 50
_NO_DUMPS = [
    (rb"(?i)\s*<(!doctype|html|\?xml)", "a web page or XML, and no dump"),
    (
        rb'\{"[^"]*":\{"\d+":[^{}]*,"\d+":|\{"columns":\[|\{"0":\{',
        'JSON by column or index, as pandas writes it; save it with orient="records"',
    ),
]


def tables(source: Source, overrides: Overrides, encoding: str | None) -> Iterator[Table]:
    # Only a file that needs a large library waits for its import.
    if source.head.startswith(PARQUET):
        from producers.dump.layouts import parquet

        yield Table("Parquet", parquet.pages(source))
    elif source.head.startswith((ZIP, XLS)):
        from producers.dump.layouts import workbook

        yield from workbook.tables(source, overrides)
    else:
        yield _text_table(source, overrides, encoding)


def _text_table(source: Source, overrides: Overrides, given: str | None) -> Table:
    encoding = given or encoding_of(source.head)
    if not given and encoding not in UNICODE:
        log.warning(
            "%s is not UTF-8, and is read as %s; if that is wrong, give --encoding",
            source.name,
            encoding,
        )
    rest = utf8_blocks(source, encoding)
    head = next(rest)
    blocks = chain([head], rest)
    lines = list(islice((line for line in io.BytesIO(head) if line.strip()), _LINES_JUDGED))
    if not lines:
        raise InputError(f"{source.name} is empty")

    for pattern, what in _NO_DUMPS:
        if re.match(pattern, head):
            raise InputError(f"{source.name} is {what}")

    wrapper = json_stream.wrapper_of(head)
    if json_lines.fits(lines) and not (wrapper and len(lines) == 1):
        return Table("one object a line", json_lines.pages(split_lines(blocks)))
    if json_stream.fits(lines):
        return Table("JSON", json_stream.pages(source.name, blocks, wrapper))
    if research.fits_snap(lines):
        return Table("SNAP's blocks", research.snap_pages(split_lines(blocks)))
    if research.fits_tang(lines):
        return Table("Tang's .ss", research.tang_pages(split_lines(blocks)))
    return delimited.table(source.name, split_lines(blocks), overrides)
