"""One file's bytes, however they were stored."""

import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from producers.errors import InputError

BLOCK_BYTES = 2 << 20

# How the files begin whose readers must seek. An xlsx is a zip.
ZIP, PARQUET, XLS = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


class Source:
    def __init__(self, name: str, stream: IO[bytes], *, among_others: bool) -> None:
        self.name, self.stream = name, stream
        self.among_others = among_others  # in a folder or an archive, which may hold anything
        self.head = stream.read(BLOCK_BYTES)
        if not self.head:
            raise InputError(f"{name} is empty")

    def blocks(self) -> Iterator[bytes]:
        yield self.head
        with explaining(self.name):
            yield from iter(partial(self.stream.read, BLOCK_BYTES), b"")


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turn a library's failure to read a file into an `InputError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except (EOFError, zipfile.BadZipFile, tarfile.ReadError) as error:
        raise InputError(f"cannot read {name}: it is truncated or damaged ({error})") from None
    except BaseException as error:  # Each decompressor and parser has error classes of its own.
        # A panic in a Rust library is no `Exception`, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None
