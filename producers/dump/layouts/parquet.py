"""Parquet. A row's line is its number, from 1."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from producers.dump.layouts.page import PAGE_ROWS, Page
from producers.dump.names import distinct
from producers.dump.source import BLOCK_BYTES, Source, explaining


def pages(source: Source) -> Iterator[Page]:
    with explaining(source.name):
        # With a buffer and no reading ahead, memory does not grow with a row group.
        file = pq.ParquetFile(
            source.stream,
            buffer_size=BLOCK_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        first = 1
        for batch in file.iter_batches(PAGE_ROWS, use_threads=False):
            yield _page(source.name, pa.Table.from_batches([batch]).flatten(), first)
            first += len(batch)


def _page(file: str, table: pa.Table, first: int) -> Page:
    names = distinct(table.column_names)

    def cells(column: pa.ChunkedArray) -> list[Any]:
        with explaining(file):
            if pa.types.is_timestamp(column.type):  # Python has no nanoseconds.
                column = column.cast(pa.timestamp("us"), safe=False)
            elif pa.types.is_float32(column.type):  # 4.1, and not 4.099999904632568
                column = column.cast(pa.string()).cast(pa.float64())
            return list(column.to_pylist())

    def row(number: int) -> object:
        return {name: cells(table[n].slice(number, 1))[0] for n, name in enumerate(names)}

    lines = range(first, first + len(table))
    return Page(names, lambda name: cells(table[names.index(name)]), row, lines)
