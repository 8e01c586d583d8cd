"""A text file as UTF-8, in blocks or in numbered lines."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from producers.dump.layouts.page import Fault
from producers.dump.source import BLOCK_BYTES, Source, explaining
from producers.errors import BadRow

MAX_ROW_BYTES = BLOCK_BYTES
TOO_LONG = BadRow(
    f"larger than the size limit of {MAX_ROW_BYTES} bytes", "the file has no line ends between rows"
)

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Given more to choose from, chardet takes English with a few accents for Baltic or Czech.
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030"]


class Lines(NamedTuple):
    first: int  # the number of the first
    lines: list[bytes]  # with their ends; one that is too long is blank here, and a fault
    faults: list[Fault]
    is_last: bool


def encoding_of(head: bytes) -> str:
    if head.isascii() and b"\0" not in head:  # chardet would take a tenth of a second to agree.
        return "ascii"
    import chardet

    found = chardet.detect(
        head,
        max_bytes=len(head),
        include_encodings=UNICODE + _CODE_PAGES,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def utf8_blocks(source: Source, encoding: str) -> Iterator[bytes]:
    """A byte that does not belong to this encoding passes, and costs only the row that it is in."""
    blocks = source.blocks()
    if codecs.lookup(encoding).name not in ("ascii", "utf-8"):
        texts = codecs.iterdecode(blocks, encoding, "surrogateescape")
        blocks = codecs.iterencode(texts, "utf-8", "surrogateescape")
    with explaining(source.name):
        head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        if head.count(b"\r") > 2 * head.count(b"\r\n") + head.count(b"\n"):  # an old Mac's lines
            yield from (block.replace(b"\r", b"\n") for block in chain([head], blocks))
        else:
            yield from chain([head], blocks)


def as_text(utf8: bytes) -> str:
    return utf8.decode(errors="surrogateescape")


def split_lines(blocks: Iterable[bytes]) -> Iterator[Lines]:
    first, unfinished = 1, b""
    for block, following in pairwise(chain(filter(None, blocks), [b""])):
        lines = io.BytesIO(block).readlines()
        lines[0] = unfinished[: MAX_ROW_BYTES + 1] + lines[0]
        unfinished = lines.pop() if following and not block.endswith(b"\n") else b""
        faults = []
        if lines and len(lines[0]) > MAX_ROW_BYTES:
            faults.append(Fault(first, TOO_LONG, as_text(lines[0][:1000])))
            lines[0] = b"\n"
        yield Lines(first, lines, faults, not following)
        first += len(lines)
