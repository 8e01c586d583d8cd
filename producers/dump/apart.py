"""A dump that a second process reads, so that parsing it takes none of this one's GIL.

`sender.py` is the other end.
"""

import logging
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import msgspec

from producers.dump import wire
from producers.dump.remarks import Reject
from producers.dump.row import Row
from producers.dump.wire import Kind
from producers.errors import InputError
from producers.scale import Scale

if TYPE_CHECKING:  # These wait for numpy, and the process should start at once.
    from producers.dump.identity import Seen
    from producers.dump.reader import Reading

_decode_rows = msgspec.msgpack.Decoder(list[Row]).decode


class DumpApart:
    """Its process starts at once, and ends with its `with` block. Once open, it is a `Dump`."""

    scale: Scale
    order: str
    length: int | None
    # These come with the end of the chunks.
    files: list[str]
    rejected: int
    copies: int

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._messages = self._socket.makefile("rb")
        with theirs:
            theirs.set_inheritable(True)
            self._process = subprocess.Popen(  # noqa: S603
                [sys.executable, "-P", "-m", "producers.dump.sender", str(theirs.fileno())],
                close_fds=False,  # The shell's <(...) names a descriptor that it must inherit.
                start_new_session=True,  # Ctrl-C is for this process, which then ends that one.
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._messages.close()
        self._socket.close()

    @contextmanager
    def open(
        self,
        names: Sequence[str],
        reading: Reading,
        on_reject: Callable[[Reject], None],
        on_read: Callable[[int], object],
    ) -> Iterator[Self]:
        self._on_reject, self._on_read = on_reject, on_read
        self.scale, self.order, self.length = self._ask((names, reading), wire.Opened)
        yield self

    def chunks(self) -> Iterator[list[Row]]:
        while (answer := self._next_answer())[0] == Kind.ROWS:
            yield _decode_rows(answer[1])
        self.files, self.rejected, self.copies = wire.unpack(answer[1], wire.Ended)

    def seen(self) -> Seen:
        """After the last chunk, this is all that can be asked."""
        from producers.dump.identity import Seen

        seen: Seen = self._ask(None, Seen)
        return seen

    def _ask(self, question: object, answer: Any) -> Any:
        with self._explaining():
            wire.send(self._socket, Kind.QUESTION, wire.pack(question))
        return wire.unpack(self._next_answer()[1], answer)

    def _next_answer(self) -> tuple[Kind, bytes]:
        """All that the reader said before it happens here, in the same order."""
        while True:
            with self._explaining():
                kind, content = wire.receive(self._messages)
            match kind:
                case Kind.ANSWER | Kind.ROWS:
                    return kind, content
                case Kind.ERROR:
                    raise InputError(wire.unpack(content, str))
                case Kind.LOG:
                    name, level, message = wire.unpack(content, tuple[str, int, str])
                    logging.getLogger(name).log(level, "%s", message)
                case Kind.REJECT:
                    self._on_reject(wire.unpack(content, Reject))
                case Kind.READ:
                    self._on_read(wire.unpack(content, int))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except EOFError, ConnectionError:
            status = self._process.wait()
            raise InputError(
                f"the process that reads the dump ended with status {status}"
                + ", perhaps for lack of memory" * (status == -signal.SIGKILL)
            ) from None
