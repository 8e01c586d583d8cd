"""The process behind a `DumpApart`. It reads a `Dump`, and sends all that comes of it."""

import logging
import os
import pickle
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from queue import Queue
from types import SimpleNamespace
from typing import Any

import msgspec

from producers.dump.reader import Dump
from producers.dump.source import BLOCK_BYTES
from producers.dump.tuning import tune_for_batches
from producers.errors import InputError

# Each may be a chunk. Reading goes on while the other process loads its model.
MESSAGES_AHEAD = 16


class _Channel(logging.Handler):
    """To the other process. This one ends when that has gone, even while it waits for its input."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        with suppress(OSError):  # With room for a whole chunk, neither side is woken for each part.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * BLOCK_BYTES)
        self._unsent, self.questions = Queue[object](MESSAGES_AHEAD), Queue[Any]()
        for work in self._keep_sending, self._keep_listening:
            threading.Thread(target=work, daemon=True).start()

    def send(self, kind: str, content: object) -> None:
        self._unsent.put((kind, content))

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", (record.name, record.levelno, record.getMessage()))

    def _keep_sending(self) -> None:
        file = SimpleNamespace(write=self._connection.sendall)  # A chunk reaches it uncopied.
        with suppress(ConnectionError):
            while True:
                pickle.dump(self._unsent.get(), file)

    def _keep_listening(self) -> None:
        with suppress(EOFError, ConnectionError), self._connection.makefile("rb") as asked:
            while True:
                self.questions.put(pickle.load(asked))  # noqa: S301  It is our own process.
        os._exit(0)


def serve(channel: _Channel) -> None:
    logging.basicConfig(level=logging.INFO, handlers=[channel])
    answer, on_reject, on_read = (partial(channel.send, to) for to in ("answer", "reject", "read"))
    names, reading = channel.questions.get()
    try:
        with Dump(names, reading, on_reject, on_read) as dump:
            answer((dump.scale, dump.order, dump.length))
            for rows in dump.chunks():
                answer(msgspec.msgpack.encode(rows))
    except InputError as error:
        channel.send("error", str(error))
    else:
        answer(None)
        answer((dump.files, dump.rejected, dump.copies))
    while channel.questions.get():
        answer(dump.seen())


if __name__ == "__main__":
    tune_for_batches()
    serve(_Channel(socket.socket(fileno=int(sys.argv[1]))))
