"""From the names on a command line to the bytes of each file, out of any folder or archive."""

import logging
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple
from urllib.parse import unquote, urlsplit

from xopen import xopen

from producers.errors import InputError

log = logging.getLogger(__name__)

BLOCK_BYTES = 2 << 20
MAX_ARCHIVE_DEPTH = 3
DOWNLOAD_SILENCE_S = 30

ZIP, PARQUET, XLS = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"

_COMPRESSED = {".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz"}
_DATA = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".ss", ".parquet", ".xlsx", ".xls"}
_ABOUT = ("readme", "license", "licence", "copying", "citation", "changelog")


class Source(NamedTuple):
    """One file, decompressed. Only Parquet and workbooks may seek in their `stream`."""

    name: str
    head: bytes  # the first block
    stream: IO[bytes]

    def blocks(self) -> Iterator[bytes]:
        yield self.head
        with explaining(self.name):
            yield from iter(partial(self.stream.read, BLOCK_BYTES), b"")


def sources(names: Sequence[str]) -> Iterator[Source]:
    """Each is open until the next is asked for. `-` is standard input."""
    for name in [file for given in names for file in _expand(given)]:
        shown = _shown(name)
        with explaining(shown), _open(name) as file:
            yield from _unpack(shown, file, depth=0)


def would_read(names: Sequence[str], path: Path) -> bool:
    """Whether a file written at `path` would replace one of these dumps, or become a part of it."""
    for given in map(Path, filter(os.path.exists, names)):
        if path.exists() and path.samefile(given):
            return True
        folder, file = given.resolve(), path.resolve()
        if file.is_relative_to(folder) and _holds_data(file.relative_to(folder)):
            return True
    return False


def stem(name: str) -> str:
    """A file's name, without its folders and its extensions.

    >>> stem("films/Dr. No.CSV.gz")
    'Dr. No'
    """
    path = PurePath(name)
    while path.suffix.lower() in _DATA | _COMPRESSED:
        path = path.with_suffix("")
    return path.name


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turn a library's failure to read a file into an `InputError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except (EOFError, zipfile.BadZipFile, tarfile.ReadError) as error:
        raise InputError(f"cannot read {name}: it is truncated or damaged ({error})") from None
    except Exception as error:  # Each decompressor and parser has error classes of its own.
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None


def _is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _shown(name: str) -> str:
    """A name that is fit for a log: with no password, signed query or control character."""
    if _is_url(name):
        scheme, place, path, *_ = urlsplit(name)
        name = f"{scheme}://{place.rpartition('@')[2]}{unquote(path)}"
    name = "".join(character if character.isprintable() else "?" for character in name)
    return "standard input" if name == "-" else name


def _expand(name: str) -> list[str]:
    if name == "-" or _is_url(name):
        return [name]
    path = Path(name)
    with explaining(_shown(name)):
        path.stat()
        if not path.is_dir():
            return [name]
        inside = [
            str(Path(folder, file).relative_to(path))
            for folder, _, files in os.walk(path, onerror=_raise, followlinks=True)
            for file in files
        ]
    return [str(path / file) for file in _data_files(_shown(name), inside)]


def _raise(error: OSError) -> None:
    raise error


def _data_files(container: str, names: Sequence[str]) -> list[str]:
    visible = [name for name in sorted(names) if not _is_hidden(PurePath(name))]
    if others := [name for name in visible if not _holds_data(PurePath(name))]:
        shown = ", ".join(map(_shown, others[:3])) + ", ..." * (len(others) > 3)
        log.info("%s: left out by name, as no dump: %s", container, shown)
    if len(others) == len(visible):
        raise InputError(f"{container} has no file with a dump's extension, such as .csv or .jsonl")
    return [name for name in visible if _holds_data(PurePath(name))]


def _is_hidden(path: PurePath) -> bool:
    """Also macOS's and Spark's markers, and Excel's lock files."""
    markers = (".", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log", "~$")
    return any(part.startswith(markers) for part in path.parts)


def _holds_data(path: PurePath) -> bool:
    name = path.name.lower()
    known = path.suffix.lower() in _DATA | _COMPRESSED or name.startswith("part-")
    return known and not _is_hidden(path) and stem(name) not in _ABOUT


@contextmanager
def _open(name: str) -> Iterator[IO[bytes]]:
    if name == "-":
        yield sys.stdin.buffer
    elif _is_url(name):
        with tempfile.TemporaryFile() as file:
            _download(name, file)
            file.seek(0)
            yield file
    else:
        with Path(name).open("rb") as file:
            yield file


def _download(url: str, file: IO[bytes]) -> None:
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL with its secrets.
    log.info("downloading %s", _shown(url))
    with httpx.stream("GET", url, follow_redirects=True, timeout=DOWNLOAD_SILENCE_S) as response:
        if not response.is_success:
            raise OSError(f"HTTP {response.status_code} {response.reason_phrase}")
        file.writelines(response.iter_bytes())


def _unpack(name: str, file: IO[bytes], depth: int) -> Iterator[Source]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise InputError(f"{name} lies in more than {MAX_ARCHIVE_DEPTH} nested archives")
    with explaining(name), ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(xopen(file, "rb", threads=0))
        if not (head := stream.read(BLOCK_BYTES)):
            raise InputError(f"{name} is empty")
        is_tar = head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]
        if is_tar or head.startswith((ZIP, PARQUET, XLS)):
            if depth or stream is not file or not file.seekable():
                rest, stream = stream, stack.enter_context(tempfile.TemporaryFile())
                stream.write(head)
                shutil.copyfileobj(rest, stream)
            stream.seek(0)

        if is_tar:
            tar = stack.enter_context(tarfile.TarFile(fileobj=stream))
            files = {entry.name: entry for entry in tar if entry.isfile()}
            for member in _data_files(name, list(files)):
                if content := tar.extractfile(files[member]):
                    yield from _unpack(f"{name}/{_shown(member)}", content, depth + 1)
        elif head.startswith(ZIP) and not _is_workbook(zipped := zipfile.ZipFile(stream)):
            members = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
            for member in _data_files(name, members):
                yield from _unpack(f"{name}/{_shown(member)}", zipped.open(member), depth + 1)
        else:
            yield Source(name, head, stream)


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()
