"""A whole model as one file: a zip, whose checksums cover every byte of the model.

format            its version, as digits
model.msgpack     `_Contents`
terms.float32     the term table, little-endian, row after row
"""

import zlib
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import numpy as np

from model_store.contract import Commit, Header, Journal, RowKind, Waiting
from model_store.errors import StoreError
from model_store.format import FORMAT, check_format
from model_store.memory import MemoryStore

_VALUE = np.dtype("<f4")


class _Contents(msgspec.Struct):
    header: Header
    term_shape: tuple[int, int]
    rows: dict[RowKind, dict[str, bytes]]
    waiting: dict[bytes, Waiting]  # oldest first
    learned: list[bytes]
    journals: dict[Journal, list[bytes]]


def save(store: MemoryStore, file: IO[bytes]) -> None:
    (header, terms), whole = store.load(), store.as_one_commit()
    contents = _Contents(
        header,
        terms.shape,
        {kind: dict(rows) for kind, rows in whole.rows.items()},
        dict(whole.started_waiting),
        list(whole.learned),
        {name: list(entries) for name, entries in whole.journals.items()},
    )
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format", str(FORMAT))
        archive.writestr("model.msgpack", msgspec.msgpack.encode(contents))
        archive.writestr("terms.float32", terms.astype(_VALUE, copy=False).data.cast("B"))


def load(path: Path) -> MemoryStore:
    store = MemoryStore(f"model file {path.name}")
    try:
        with ZipFile(path) as archive:
            check_format(archive.read("format"), store.description)
            contents = msgspec.msgpack.decode(archive.read("model.msgpack"), type=_Contents)
            terms = np.frombuffer(archive.read("terms.float32"), _VALUE)
        store.create(contents.header, terms.reshape(contents.term_shape).astype(np.float32))
    except OSError as error:
        raise StoreError(f"cannot read {path}: {error.strerror or error}") from None
    except (BadZipFile, KeyError, ValueError, EOFError, RuntimeError, zlib.error) as error:
        raise StoreError(
            f"{path} is not a model file, or is damaged ({error}); `replay --save` writes one"
        ) from None
    store.commit(
        Commit(
            contents.header,
            rows=contents.rows,
            started_waiting=contents.waiting,
            learned=contents.learned,
            journals=dict(contents.journals),
        )
    )
    return store
