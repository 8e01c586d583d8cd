"""Writes rows as JSON Lines, CSV or Parquet, by the file's extension."""

import csv
import io
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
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
_OPEN_FILES = (Path("/dev"), Path("/dev/fd"))  # /dev/stdout may lead to a file of the shell's.


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """It takes its place once it is whole, so a failure leaves what was there."""
    if str(path) == "-":
        raise InputError("cannot write -; for standard output, name /dev/stdout")
    with _explaining(path):
        if path.exists() and (not path.is_file() or path.parent in _OPEN_FILES):
            with path.open("ab") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())  # Or a power cut could leave the new name with no bytes.
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def table_file(path: Path, columns: Columns) -> Iterator[Write]:
    kind = path.suffix.lower()
    if kind not in (*_SEPARATORS, *_JSON_LINES, ".parquet"):
        raise InputError(f"cannot write {path}: end its name in .jsonl, .csv, .tsv or .parquet")
    with new_file(path) as file, ExitStack() as stack:
        if kind == ".parquet":
            write = stack.enter_context(_parquet(file, columns))
        elif kind in _SEPARATORS:
            write = _csv(file, columns, _SEPARATORS[kind])
        else:
            write = _json_lines(file, columns)
        # Its own errors are named at once, before another open file takes them for its own.
        yield _explaining(path)(write)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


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
