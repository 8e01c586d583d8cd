"""Each request to `serve`, from one client, with one review against an empty endpoint.

The model has learned `movies` in Redis, spread over a full day of the monitor's minutes.
"""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from statistics import median

import msgspec

from benchmarks.measure import starcast
from benchmarks.streams import print_row
from benchmarks.suite.inputs import Input
from benchmarks.suite.session import in_background, peak_mb
from benchmarks.suite.tables import (
    Sample,
    in_turn,
    print_comparison,
    print_comparison_head,
    print_head,
)
from model_store.redis_store import RedisStore
from producers.events import Review
from tests.driving import STARCAST, new_engine
from tests.monitoring.watching import watch
from worker import Model

MINUTES = 24 * 60
REQUESTS = 3000


class Client:
    """On a bare socket: `http.client` takes as long as an empty endpoint, and would flatter us."""

    def __init__(self, server, connection):
        self._server, self._connection = server, connection
        self._replies = connection.makefile("rb")

    def times_s(self, path, bodies):
        return [self._time_s(_request(path, body)) for body in bodies]

    def rate(self, reviews):
        return Sample(len(reviews) / sum(self.times_s("/predict", reviews)), peak_mb(self._server))

    def _time_s(self, request):
        began_s = time.perf_counter()
        self._connection.sendall(request)
        head = b"".join(iter(self._replies.readline, b"\r\n")) if self._replies.peek(1) else b""
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"a request failed: {head}")
        self._replies.read(int(re.search(rb"content-length: (\d+)", head)[1]))
        return time.perf_counter() - began_s


def _request(path, body):
    method, content = ("POST", json.dumps(body).encode()) if body else ("GET", b"")
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content


@contextmanager
def client_of(*command):
    with in_background(*command, stderr=subprocess.PIPE) as server:
        address = re.search(r"http://(.*):(\d+)", server.stderr.readline()).groups()
        with socket.create_connection(address) as connection:
            yield Client(server, connection)


def requests_a_second(command, reviews):
    with client_of(*command) as client:
        client.rate(reviews[-REQUESTS // 10 :])  # warms it up
        return client.rate(reviews[:REQUESTS])


def learn(url, movies):
    with closing(RedisStore(url, "starcast")) as store, store.lease.borrowed():
        engine, now_s = new_engine(scale=movies.scale, store=store), time.time()
        for minute in range(MINUTES):
            some = msgspec.convert(movies.originals[minute::MINUTES], list[Review])
            watch(engine, some, now_s=now_s - 60 * (MINUTES - minute - 1))


def in_process_s(movies):
    model = Model(movies.scale)
    for review in movies.originals[:REQUESTS]:
        rest = {key: review.get(key) for key in ("title", "reviewer_id", "product_id")}
        began_s = time.perf_counter()
        model.predict(review["text"], **rest)
        model.learn(review["text"], review["rating"], **rest)
        yield time.perf_counter() - began_s


def measure(session):
    movies = Input("movies")
    reviews = movies.originals
    session.empty_redis()
    learn(session.redis, movies)
    serve = STARCAST, "serve", "--port", 0, "--redis", session.redis
    empty = sys.executable, "-m", "benchmarks.suite.peers.empty_server"
    sides = {command: partial(requests_a_second, command, reviews) for command in (serve, empty)}
    ours, theirs = in_turn(session.runs, sides).values()
    print_comparison_head()
    print_comparison("`POST /predict`, one review", ours, "An empty endpoint", theirs, 0.5)

    thousands = [reviews[start : start + 1000] for start in range(0, 10_000, 1000)]
    with client_of(*serve) as client:
        times_s = {
            "`POST /predict`, one review": client.times_s("/predict", reviews[:500]),
            "With `explain`": client.times_s("/predict?explain=true", reviews[:500]),
            "1,000 reviews": client.times_s("/predict", thousands),
            "The dashboard, over the day": client.times_s("/?span=1d", [None] * 30),
            "`/metrics`": client.times_s("/metrics", [None] * 30),
        }
    for command in ["status"], ["predict", "good"]:
        runs = [starcast(*command, "--redis", session.redis) for _ in range(session.runs)]
        times_s[f"`starcast {command[0]}`, as a whole process"] = [each.seconds for each in runs]
    times_s["`Model.predict` and then `learn`, with no server"] = in_process_s(movies)
    print_head("Request", "Median time")
    for request, each in times_s.items():
        print_row(request, f"{1000 * median(each):,.2f} ms")
