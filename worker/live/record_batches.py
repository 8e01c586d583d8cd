"""Unpacks Kafka's record batches in kafka-python's place, so that none can stall a partition.

kafka-python fails at every attempt on a header whose name is not UTF-8, which a broker accepts,
and it expands a compressed batch in memory whatever its size. This skips headers, which starcast
does not use, and has limits.
"""

import gzip
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lz4.frame
import snappy
import zstandard
from kafka import KafkaConsumer
from kafka.codec import snappy_decode
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.memory_records import MemoryRecords
from kafka.record.util import decode_varint

MAX_EXPANDED_BYTES = 64 << 20  # of one batch
MAX_RECORDS = 200_000  # of one batch. Without compression, 1 MiB holds fewer.
FETCH_BYTES = 8 << 20  # Once a fetch has expanded to this, the rest is left for the next.
_BYTES_PER_RECORD = 256  # about what its objects take
_PIECE_BYTES = 64 << 10

# The one header that a record can have here: why its whole batch was not read.
UNREADABLE = "unreadable"

# By the codec's number in Kafka's protocol.
_OPEN: dict[int, Callable[[io.BytesIO], Any]] = {
    0: lambda packed: packed,
    1: gzip.open,
    2: lambda packed: io.BytesIO(snappy_decode(packed.read())),  # It expands 22 times at most.
    3: lz4.frame.open,
    4: lambda packed: zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True),
}
# What those and the parser raise for bad bytes. No other failure may cost a batch its messages.
_DAMAGE = (
    *(ValueError, IndexError, EOFError, struct.error),
    *(gzip.BadGzipFile, zlib.error, snappy.UncompressError, zstandard.ZstdError),
    RuntimeError,  # lz4's
)


def guard(consumer: KafkaConsumer) -> None:
    """kafka-python has no public hook for this."""
    consumer._fetcher.PartitionRecords = partial(_guarded, consumer._fetcher.PartitionRecords)


def _guarded(unpack: Any, offset: int, partition: Any, batches: MemoryRecords, **how: Any) -> Any:
    return unpack(offset, partition, _Fetch(batches), **how)


class _Fetch:
    """One partition's batches from one fetch."""

    def __init__(self, batches: MemoryRecords) -> None:
        self._batches = batches
        self._latest: Batch | None = None
        self._bytes = 0

    def next_batch(self) -> Any:
        self._bytes += self._latest.unpacked_bytes if self._latest else 0
        batch = self._batches.next_batch() if self._bytes < FETCH_BYTES else None
        self._latest = None
        if isinstance(batch, DefaultRecordBatch) and not batch.is_control_batch:
            self._latest = Batch(batch._buffer)
        return self._latest or batch


class Batch(DefaultRecordBatch):  # type: ignore[misc]
    unpacked_bytes = 0

    def __iter__(self) -> Iterator[DefaultRecord]:
        """Its records, or else one at its last offset that stands for them all."""
        try:
            return iter(self._parse(self._expand()))
        except _DAMAGE as error:
            where = f"offsets {self.base_offset} to {self.last_offset}"
            headers = [(UNREADABLE, f"the batch at {where} cannot be read: {error}".encode())]
            stamp = self.max_timestamp, self.timestamp_type
            return iter([DefaultRecord(0, self.last_offset, *stamp, None, None, headers)])

    def _expand(self) -> bytes:
        if self.records_count > MAX_RECORDS:
            raise ValueError(f"it has over {MAX_RECORDS:,} messages")
        expanded = io.BytesIO()
        with _OPEN[self.compression_type](io.BytesIO(self._buffer[self._pos :])) as source:
            while expanded.tell() <= MAX_EXPANDED_BYTES and (piece := source.read(_PIECE_BYTES)):
                expanded.write(piece)
        self.unpacked_bytes = expanded.tell() + self.records_count * _BYTES_PER_RECORD
        if expanded.tell() > MAX_EXPANDED_BYTES:
            raise ValueError(f"it expands to over {MAX_EXPANDED_BYTES >> 20} MiB")
        return expanded.getvalue()

    def _parse(self, data: bytes) -> list[DefaultRecord]:
        records, end = [], 0
        base_offset, first_ms, stamped_by = (
            self.base_offset,
            self.first_timestamp,
            self.timestamp_type,
        )
        appended_ms = self.max_timestamp if stamped_by == self.LOG_APPEND_TIME else None
        for _ in range(self.records_count):
            # length, attributes, time and offset after the batch's first, key, value, headers
            length, start = decode_varint(data, end)
            later_ms, at = decode_varint(data, start + 1)
            place, at = decode_varint(data, at)
            key, at = _sized(data, at)
            value, at = _sized(data, at)
            if not at < (end := start + length) <= len(data):
                raise ValueError("a message's length is wrong")
            time_ms = appended_ms or first_ms + later_ms
            records.append(
                DefaultRecord(length, base_offset + place, time_ms, stamped_by, key, value, [])
            )
        return records


def _sized(data: bytes, at: int) -> tuple[bytes | None, int]:
    size, at = decode_varint(data, at)
    return (None, at) if size < 0 else (data[at : at + size], at + size)
