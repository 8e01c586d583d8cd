"""Reviews from JSON Lines files."""

import codecs
import io
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, cast

from xopen import xopen

from producers.errors import BadMessage, InputError, OffScale
from producers.events import MAX_MESSAGE_BYTES, Decoder, Review
from producers.scale import Scale

log = logging.getLogger(__name__)

CHUNK_BYTES = 2 << 20
REJECTS_SHOWN = 5
# Fewer bad lines than this say nothing about the file as a whole.
FEW_LINES = 20


class Dump:
    """Files, plain or compressed, read in order. `-` is standard input.

    A bad line is counted in `rejected` and skipped. With `scale_is_a_guess`, so many stars off the
    scale that it must be the wrong one are an error.
    """

    def __init__(
        self, paths: Sequence[str], scale: Scale | None, *, scale_is_a_guess: bool = False
    ) -> None:
        self._paths = paths
        self._decode = Decoder(Review, scale).decode
        self._guessed_scale = scale if scale_is_a_guess else None
        self.accepted = self.rejected = self._off_scale = 0
        self._last_reason = ""

    def chunks(self) -> Iterator[list[Review]]:
        for path in self._paths:
            try:
                with xopen(path, "rb", threads=0) as stream:
                    lines = io.BufferedReader(cast(io.RawIOBase, stream), CHUNK_BYTES)
                    yield from self._read(path, lines)
            except InputError:
                raise
            except Exception as error:  # Each decompressor has error classes of its own.
                reason = getattr(error, "strerror", None) or error
                raise InputError(f"cannot read {path}: {reason}") from None
        if not self.accepted:
            reason = self._last_reason or "the input is empty"
            raise InputError(f"found no reviews in JSON Lines: {reason}")

    def _read(self, path: str, stream: IO[bytes]) -> Iterator[list[Review]]:
        read_line = partial(stream.readline, MAX_MESSAGE_BYTES + 1)
        chunk: list[Review] = []
        size = 0
        for number, line in enumerate(iter(read_line, b""), 1):
            size += len(line)
            try:
                chunk.append(self._decode(line))
            except BadMessage as error:
                self._reject(line, f"{path} line {number}", error)
                while line and not line.endswith(b"\n"):  # the rest of a line past the limit
                    line = read_line()
            if size >= CHUNK_BYTES:
                yield self._accept(chunk)
                chunk, size = [], 0
        yield self._accept(chunk)

    def _reject(self, line: bytes, where: str, error: BadMessage) -> None:
        if len(line) <= MAX_MESSAGE_BYTES and not line.removeprefix(codecs.BOM_UTF8).strip():
            return
        self.rejected += 1
        self._off_scale += isinstance(error, OffScale)
        self._last_reason = f"{where}: {error}"
        if self.rejected <= REJECTS_SHOWN:
            log.warning("skipped %s", self._last_reason)

    def _accept(self, chunk: list[Review]) -> list[Review]:
        self.accepted += len(chunk)
        lines = self.accepted + self.rejected
        if self._guessed_scale and self._off_scale > max(1, lines / 100):
            raise InputError(
                f"{self._off_scale:,} of the first {lines:,} stars are off the default scale "
                f"{self._guessed_scale}; give the scale, as in --scale 1:10"
            )
        if self.rejected > max(self.accepted, FEW_LINES):
            wrong_scale = self._off_scale > self.rejected / 2
            fault = (
                "have a star off the --scale" if wrong_scale else "are not reviews in JSON Lines"
            )
            raise InputError(
                f"{self.rejected:,} of the first {lines:,} lines {fault}; "
                f"the last was {self._last_reason}"
            )
        return chunk
