"""One run of the suite: its size, its scratch folder, and servers that start on first use."""

import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import redis

from benchmarks.watcher import peaks_kib
from tests.driving import without_starcast_variables
from tests.servers.kafka_server import start_kafka
from tests.servers.redis_server import start_redis


class Session(ExitStack):
    def __init__(self, runs, copies):
        super().__init__()
        self.runs, self.copies = runs, copies
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="starcast-")))
        self._numbers = count()

    def new_name(self):
        """For a model or a file."""
        return f"bench-{next(self._numbers)}"

    @cached_property
    def kafka(self):
        return self._start(start_kafka).address

    @cached_property
    def redis(self):
        return self._start(start_redis).url

    def empty_redis(self):
        with redis.Redis.from_url(self.redis) as client:
            client.flushall()

    def _start(self, server):
        (folder := self.folder / self.new_name()).mkdir()
        return self.enter_context(server(folder))


@contextmanager
def in_background(*command, **streams):
    command = list(map(str, command))
    with subprocess.Popen(command, env=without_starcast_variables(), text=True, **streams) as child:
        try:
            yield child
        finally:
            child.terminate()


def peak_mb(child):
    return sum(peaks_kib(child.pid).values()) * 1024 / 1e6
