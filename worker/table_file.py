"""Writes rows as JSON Lines, CSV or Parquet, by the file's extension."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from producers.errors import InputError

Columns = Mapping[str, type]  # str, int, float, or a list of floats
Write = Callable[[Sequence[Sequence[Any]]], None]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES = ("", ".jsonl", ".ndjson", ".json", ".txt", ".log")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_PARQUET_GROUP_ROWS = 1000


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """It takes its place once it is whole, so a failure leaves what was there."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device
    target = path.resolve()
    draft = path if in_place else target.with_name(f".{target.name}.partial")
    try:
        with draft.open("wb") as file:
            yield file
        if not in_place:
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if not in_place and draft.exists():
            draft.unlink()


@contextmanager
def table_file(path: Path, columns: Columns) -> Iterator[Write]:
    kind = path.suffix.lower()
    if kind not in (*_SEPARATORS, *_JSON_LINES, ".parquet"):
        raise InputError(f"cannot write {path}: end its name in .jsonl, .csv, .tsv or .parquet")
    with new_file(path) as file:
        if kind == ".parquet":
            with _parquet(file, columns) as write:
                yield write
        elif kind in _SEPARATORS:
            yield _csv(file, columns, _SEPARATORS[kind])
        else:
            yield _json_lines(file, columns)


def _json_lines(file: IO[bytes], columns: Columns) -> Write:
    line = msgspec.defstruct("Line", list(columns))
    encode = msgspec.json.Encoder().encode_lines

    def write(rows: Sequence[Sequence[Any]]) -> None:
        file.write(encode([line(*row) for row in rows]))

    return write


def _csv(file: IO[bytes], columns: Columns, separator: str) -> Write:
    def write(rows: Sequence[Sequence[Any]]) -> None:
        text = io.StringIO()
        # All text is in quotes, so that no spreadsheet starts a cell in the middle of it.
        writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in rows)
        file.write(text.getvalue().encode())

    write([list(columns)])
    return write


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


@contextmanager
def _parquet(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), list: pa.list_(pa.float64())}
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    group: list[Sequence[Any]] = []

    def write(rows: Sequence[Sequence[Any]], at_least: int = _PARQUET_GROUP_ROWS) -> None:
        group.extend(rows)
        if len(group) >= at_least:
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))
            group.clear()

    with pq.ParquetWriter(file, schema) as writer:
        yield write
        write([], at_least=1)
