"""A loopback proxy in front of one of the tests' own Redis servers, which can lose traffic."""

import socket
import threading
from contextlib import AbstractContextManager, suppress


class Proxy(AbstractContextManager):
    def __init__(self, to_port):
        self._target, self._listener = (
            ("127.0.0.1", to_port),
            socket.create_server(("127.0.0.1", 0)),
        )
        self.port = self._listener.getsockname()[1]
        self.commit_replies_to_drop = 0
        self.replicating = True  # While it is False, a replica gets nothing and is told nothing.
        threading.Thread(target=self._accept, daemon=True).start()

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        seen = set()  # what kind of request this connection has carried

        def request(data):
            if b"PSYNC" in data[:20]:
                seen.add("replica")
            if self.commit_replies_to_drop and b"#!lua" in data:
                seen.add("commit")
            return data

        def reply(data):
            # Up to EXEC's own reply, an array, Redis has only queued the commands.
            if "commit" in seen and b"*3\r\n" in data:
                self.commit_replies_to_drop = max(self.commit_replies_to_drop - 1, 0)
                raise ConnectionAbortedError
            return data if self.replicating or "replica" not in seen else b""

        with (
            suppress(OSError),
            client,
            socket.create_connection(self._target) as server,
        ):
            requests = threading.Thread(target=_pipe, args=[client, server, request], daemon=True)
            requests.start()
            _pipe(server, client, reply)
            requests.join()


def _pipe(source, sink, passing):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 20):
            sink.sendall(passing(data))
    for end in (source, sink):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
