"""Runs one server, in a container or as a process, until a `with` block ends."""

import functools
import gc
import os
import signal
import socket
import subprocess
import time
import warnings
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress

import docker
from testcontainers.core.container import DockerContainer

from tests.servers.install import NoServer

START_TIMEOUT_S = 120


@functools.cache
def docker_answers():
    # Docker's client leaks its socket when nothing answers.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        with suppress(docker.errors.DockerException), closing(docker.from_env(timeout=5)) as client:
            return client.ping()
        gc.collect()
    return False


def listen_host(contained):
    """Inside a container, Docker's port mapping does the limiting to loopback."""
    return "0.0.0.0" if contained else "127.0.0.1"


def free_ports(count):
    with ExitStack() as sockets:
        bound = [
            sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in bound]


@contextmanager
def container(image, command, folder, ports, ready):
    """The folder has the same path inside, so one configuration file serves both ways."""
    server = DockerContainer(image, command=command).with_volume_mapping(folder, str(folder), "rw")
    server.with_kwargs(user=str(os.getuid()), entrypoint=[])
    for port in ports:
        server.with_bind_ports(port, ("127.0.0.1", port))
    with server:
        _wait(ready, lambda: True, lambda: b"".join(server.get_logs()).decode())
        yield


class Process(AbstractContextManager):
    """A server that a test may kill and start again."""

    def __init__(self, command, folder, ready):
        self._command, self._log, self._ready = command, folder / "server.log", ready

    def start(self):
        with self._log.open("ab") as output:
            # In a session of its own, so that Ctrl-C reaches only the code that stops it in order.
            self._server = server = subprocess.Popen(
                self._command, stdout=output, stderr=output, start_new_session=True
            )
        with ExitStack() as on_failure:
            on_failure.callback(self.kill)
            _wait(self._ready, lambda: server.poll() is None, self._log.read_text)
            on_failure.pop_all()

    def kill(self, cleanly=False):
        self._server.send_signal(signal.SIGTERM if cleanly else signal.SIGKILL)
        self._server.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


def wait_until(condition, timeout_s=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def _wait(ready, alive, log):
    deadline = time.monotonic() + START_TIMEOUT_S
    while not ready():
        if not alive() or time.monotonic() > deadline:
            raise NoServer(f"the server did not start:\n{log()[-2000:]}")
        time.sleep(0.05)
