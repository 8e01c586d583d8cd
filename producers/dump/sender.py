"""The process behind a `DumpApart`. It reads a `Dump`, and sends all that comes of it."""

import logging
import os
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from queue import Queue

import msgspec

from producers.dump import wire
from producers.dump.reader import Dump, Reading
from producers.dump.source import BLOCK_BYTES
from producers.dump.wire import Kind
from producers.errors import InputError
from producers.tuning import tune_for_batches

# Each may be a chunk. Reading goes on while the other process loads its model.
MESSAGES_AHEAD = 16


class _Channel(logging.Handler):
    """To the other process. This one ends when that has gone, even while it waits for its input."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        with suppress(OSError):  # With room for a whole chunk, neither side is woken for each part.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * BLOCK_BYTES)
        self.unsent, self.questions = Queue[tuple[Kind, bytes]](MESSAGES_AHEAD), Queue[bytes]()
        for work in self._keep_sending, self._keep_listening:
            threading.Thread(target=work, daemon=True).start()

    def send(self, kind: Kind, content: object) -> None:
        self.unsent.put((kind, wire.pack(content)))

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Kind.LOG, (record.name, record.levelno, record.getMessage()))

    def _keep_sending(self) -> None:
        with suppress(ConnectionError):
            while True:
                wire.send(self._connection, *self.unsent.get())

    def _keep_listening(self) -> None:
        with suppress(EOFError, ConnectionError), self._connection.makefile("rb") as asked:
            while True:
                self.questions.put(wire.receive(asked)[1])
        os._exit(0)


def serve(channel: _Channel) -> None:
    logging.basicConfig(level=logging.INFO, handlers=[channel])
    answer, on_reject, on_read = (
        partial(channel.send, to) for to in (Kind.ANSWER, Kind.REJECT, Kind.READ)
    )
    names, reading = wire.unpack(channel.questions.get(), tuple[list[str], Reading])
    try:
        with Dump(names, reading, on_reject, on_read) as dump:
            answer(wire.Opened(dump.scale, dump.order, dump.length))
            for rows in dump.chunks():
                channel.unsent.put((Kind.ROWS, msgspec.msgpack.encode(rows)))
    except InputError as error:
        channel.send(Kind.ERROR, str(error))
    else:
        answer(wire.Ended(dump.files, dump.rejected, dump.copies))
    while channel.questions.get():
        answer(dump.seen())


if __name__ == "__main__":
    tune_for_batches()
    serve(_Channel(socket.socket(fileno=int(sys.argv[1]))))
