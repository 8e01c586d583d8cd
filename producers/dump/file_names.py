"""What a file's name says: whether it is a dump, and how to show it."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from urllib.parse import unquote

from producers.errors import InputError

log = logging.getLogger(__name__)

_COMPRESSED = {".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz"}
_DATA = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".ss", ".parquet", ".xlsx", ".xls"}
_EXTENSIONS = _DATA | _COMPRESSED
_ABOUT = ("readme", "license", "licence", "copying", "citation", "changelog")
# Also macOS's and Spark's markers, and Excel's lock files.
_HIDDEN = (".", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log", "~$")
_URL = re.compile(r"(\w+://)(?:[^?]*@)?([^?#]*)")


def shown(name: str) -> str:
    """A name that is fit for a log: with no password, signed query or control character.

    >>> shown("https://me:secret@example.org/my%20reviews.csv?key=secret")
    'https://example.org/my reviews.csv'
    """
    if url := _URL.match(name):
        name = url[1] + unquote(url[2])
    name = "".join(character if character.isprintable() else "?" for character in name)
    return "standard input" if name == "-" else name


def stem(name: str) -> str:
    """A file's name, without its folders and its extensions.

    >>> stem("films/Dr. No.CSV.gz")
    'Dr. No'
    """
    parts = PurePath(name).name.split(".")
    while len(parts) > 1 and f".{parts[-1].lower()}" in _EXTENSIONS:
        parts.pop()
    return ".".join(parts)


def dumps_among(container: str, names: Sequence[str]) -> list[str]:
    """Of the files in a folder or an archive."""
    dumps, others = [], []
    for name in sorted(names):
        if _is_dump(path := PurePath(name)):
            dumps.append(name)
        elif not _is_hidden(path):
            others.append(name)
    if others:
        some = ", ".join(map(shown, others[:3])) + (", ..." if others[3:] else "")
        log.info("%s: left out by name, as no dump: %s", container, some)
    if not dumps:
        raise InputError(f"{container} has no file with a dump's extension, such as .csv or .jsonl")
    return dumps


def would_read(names: Sequence[str], path: Path) -> bool:
    """Whether a file written at `path` would replace one of these dumps, or become a part of it."""
    for given in map(Path, filter(os.path.exists, names)):
        if path.exists() and path.samefile(given):
            return True
        folder, file = given.resolve(), path.resolve()
        if file.is_relative_to(folder) and _is_dump(file.relative_to(folder)):
            return True
    return False


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith(_HIDDEN) for part in path.parts)


def _is_dump(path: PurePath) -> bool:
    name = path.name.lower()
    known = path.suffix.lower() in _EXTENSIONS or name.startswith("part-")
    return known and not _is_hidden(path) and stem(name) not in _ABOUT
