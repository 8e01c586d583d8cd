"""The files inside a file, decompressed."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from xopen import xopen

from producers.dump.file_names import dumps_among, shown
from producers.dump.source import PARQUET, XLS, ZIP, Source, explaining
from producers.errors import InputError

MAX_DEPTH = 3

Members = Mapping[str, Callable[[], Any]]  # each opens its file


def unpack(name: str, file: IO[bytes], among_others: bool, depth: int = 0) -> Iterator[Source]:
    """A file that is no archive gives itself."""
    if depth > MAX_DEPTH:
        raise InputError(f"{name} lies in more than {MAX_DEPTH} nested archives")
    with explaining(name), ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(xopen(file, "rb", threads=0))
        source = Source(name, stream, among_others=among_others)
        if _is_tar(source.head) or source.head.startswith((ZIP, PARQUET, XLS)):
            if depth or stream is not file or not file.seekable():
                source.stream = stack.enter_context(tempfile.TemporaryFile())
                source.stream.write(source.head)
                shutil.copyfileobj(stream, source.stream)
            source.stream.seek(0)

        if (members := _members(source)) is None:
            yield source
            return
        dumps = dumps_among(name, list(members))
        for member in dumps:
            several = among_others or len(dumps) > 1
            yield from unpack(f"{name}/{shown(member)}", members[member](), several, depth + 1)


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def _members(source: Source) -> Members | None:
    if _is_tar(source.head):
        tar = tarfile.TarFile(fileobj=source.stream)
        files = {}
        for entry in tar:
            if tar.offset <= entry.offset:  # Older Pythons would go round for ever.
                raise tarfile.ReadError("a file in it has a negative size")
            if entry.isfile():
                files[entry.name] = partial(tar.extractfile, entry)
        source.stream.seek(tar.offset)  # tarfile takes a cut between two files for the end.
        if source.stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it has no end mark")
        return files
    if source.head.startswith(ZIP):
        zipped = zipfile.ZipFile(source.stream)
        names = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
        if "xl/workbook.xml" not in names:
            return {name: partial(zipped.open, name) for name in names}
    return None
