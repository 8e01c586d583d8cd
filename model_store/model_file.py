"""A whole model as one file: a zip, whose checksums cover every byte of the model.

format             its version, as digits
parts/N.msgpack    each a `Part`, from 0
terms.float32      the term table, little-endian, row after row
model.msgpack      `_Contents`

It is written and read a part at a time, so neither takes memory for all of a model's rows.
"""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec
import numpy as np

from model_store.contract import KEPT, ROW_KINDS, Commit, Header, Journal, RowKind, Store, Waiting
from model_store.errors import StoreError
from model_store.format import FORMAT, check_format

# A table that has learned nothing packs to almost nothing. Texts pack to a third or so.
MAX_UNPACKED_BYTES, MAX_UNPACKED_PER_BYTE = 1 << 30, 100

_VALUE = np.dtype("<f4")


class Part(msgspec.Struct, omit_defaults=True):
    """Some of what a model has beside its header and its terms."""

    rows: dict[RowKind, dict[str, bytes]] = {}
    waiting: dict[bytes, Waiting] = {}  # oldest first
    learned: list[bytes] = []
    journals: dict[Journal, list[bytes]] = {}
    messages: bytes = b""  # of one commit, not yet confirmed

    def add_to(self, store: Store, header: Header) -> None:
        new = list(set(self.learned) - store.learned(self.learned))
        store.commit(
            Commit(
                header,
                rows=self.rows,
                started_waiting=self.waiting,
                learned=new,
                journals=dict(self.journals),
                messages=self.messages,
            )
        )


class _Contents(msgspec.Struct):
    header: Header
    term_shape: tuple[int, int]
    parts: int
    bookmark: bytes


def save(
    store: Store,
    file: IO[bytes],
    bookmark: bytes = b"",
    still: AbstractContextManager[None] | None = None,
) -> Header:
    """A replay leaves a `bookmark`. The store is read within `still`, which keeps any other process
    from committing. If one does, this raises `Doubt`.
    """
    # Given the chance, zipfile would seek back, which a file that is open for appending ignores.
    forwards: Any = SimpleNamespace(write=file.write, flush=file.flush)
    with ZipFile(forwards, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format", str(FORMAT))
        with still or nullcontext():
            (header, terms), parts = store.load(), 0
            for part in _parts_of(store):
                # Packing these would save little, and take most of the time.
                method = ZIP_STORED if part.rows or part.learned else ZIP_DEFLATED
                archive.writestr(f"parts/{parts}.msgpack", msgspec.msgpack.encode(part), method)
                parts += 1
        archive.writestr("terms.float32", terms.astype(_VALUE, copy=False).data.cast("B"))
        contents = _Contents(header, terms.shape, parts, bookmark)
        archive.writestr("model.msgpack", msgspec.msgpack.encode(contents))
    return header


def _parts_of(store: Store) -> Iterator[Part]:
    # These two are read with no check of the version, so they go before those that have one.
    yield Part(journals=dict(zip(KEPT, store.journals(*KEPT)[1], strict=True)))
    yield from (Part(messages=messages) for messages in store.outbox().values())
    for kind in ROW_KINDS:
        yield from (Part(rows={kind: rows}) for rows in store.every_row(kind) if rows)
    yield from (Part(waiting=halves) for halves in store.every_waiting())
    yield from (Part(learned=keys) for keys in store.every_learned() if keys)


class ModelFile:
    """Close it after use. Each member's checksum is verified as it is read."""

    def __init__(self, path: Path) -> None:
        self.path, self.description = path, f"model file {path.name}"
        with self.explaining():
            self._archive = ZipFile(path)
            try:
                self._read_all_but_the_parts()
            except BaseException:
                self.close()
                raise

    def parts(self) -> Iterator[Part]:
        with self.explaining():
            for number in range(self._parts):
                yield msgspec.msgpack.decode(self._read(f"parts/{number}.msgpack"), type=Part)

    def close(self) -> None:
        self._archive.close()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A `ValueError` says how the file is damaged."""
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot read {self.path}: {error.strerror or error}") from None
        except (BadZipFile, KeyError, ValueError, EOFError, RuntimeError, zlib.error) as error:
            raise StoreError(
                f"{self.path} is not a model file, or is damaged ({error}); "
                "`export` and `replay --save` write one"
            ) from None

    def _read_all_but_the_parts(self) -> None:
        limit = MAX_UNPACKED_BYTES + MAX_UNPACKED_PER_BYTE * self.path.stat().st_size
        if sum(member.file_size for member in self._archive.infolist()) > limit:
            raise ValueError(f"it unpacks to over {limit:,} bytes")
        check_format(self._read("format"), self.description)
        contents = msgspec.msgpack.decode(self._read("model.msgpack"), type=_Contents)
        self.header, self.bookmark, self._parts = contents.header, contents.bookmark, contents.parts
        terms = np.frombuffer(self._read("terms.float32"), _VALUE)
        self.terms = terms.reshape(contents.term_shape).astype(np.float32)

    def _read(self, name: str) -> bytes:
        """No more than its stated size, to which zipfile keeps only with these two methods."""
        member = self._archive.getinfo(name)
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{name} is packed by another method than deflate")
        with self._archive.open(member) as packed:
            return packed.read(member.file_size + 1)
