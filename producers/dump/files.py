"""Opens what a command line names: files, folders, URLs, and `-` for standard input."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from producers.dump.archives import unpack
from producers.dump.file_names import dumps_among, shown
from producers.dump.source import Source, explaining

log = logging.getLogger(__name__)

DOWNLOAD_SILENCE_S = 30


def open_files(names: Sequence[str]) -> Iterator[Source]:
    """Each is open until the next is asked for. A missing one is found before any is read."""
    for files in [_files_in(name) for name in names]:
        for name in files:
            with explaining(shown(name)), _open(name) as file:
                yield from unpack(shown(name), file, among_others=len(files) > 1)


def _is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _files_in(name: str) -> list[str]:
    if name == "-" or _is_url(name):
        return [name]
    path = Path(name)
    with explaining(shown(name)):
        path.stat()
        if not path.is_dir():
            return [name]
        inside = [
            str(Path(folder, file).relative_to(path))
            for folder, _, files in os.walk(path, onerror=_raise, followlinks=True)
            for file in files
        ]
    return [str(path / file) for file in dumps_among(shown(name), inside)]


def _raise(error: OSError) -> None:
    raise error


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
    log.info("downloading %s", shown(url))
    # The bytes as they are, as httpx would unpack a truncated gzip body without a word.
    plain = {"Accept-Encoding": "identity"}
    try:
        with httpx.stream(
            "GET", url, headers=plain, follow_redirects=True, timeout=DOWNLOAD_SILENCE_S
        ) as response:
            if not response.is_success:
                raise OSError(f"HTTP {response.status_code} {response.reason_phrase}")
            file.writelines(response.iter_raw())
    except httpx.InvalidURL:  # Its text may quote a password.
        raise OSError("that is no valid URL") from None
