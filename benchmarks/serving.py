"""The time of each request to `serve`: python -m benchmarks.serving DUMP SCALE

The model has learned the dump in Redis, spread over a full day of the monitor's minutes.
"""

import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec

from benchmarks.measure import RUNS, read_reviews, starcast
from model_store.redis_store import RedisStore
from producers.events import Review
from tests.driving import STARCAST, new_engine, without_starcast_variables
from tests.monitoring.watching import watch
from tests.servers.redis_server import start_redis

MINUTES = 24 * 60


def learn(url, reviews, scale):
    with closing(RedisStore(url, "starcast")) as store:
        store.lease.acquire()
        engine, now_s = new_engine(scale=scale, store=store), time.time()
        for minute in range(MINUTES):
            some = msgspec.convert(reviews[minute::MINUTES], list[Review])
            watch(engine, some, now_s=now_s - 60 * (MINUTES - minute - 1))
        store.lease.release()


def median_ms(client, path, bodies):
    times_s = []
    for body in bodies:
        body, began_s = body and json.dumps(body).encode(), time.perf_counter()
        client.request("POST" if body else "GET", path, body)
        reply = client.getresponse()
        assert reply.read()
        assert reply.status == 200
        times_s.append(time.perf_counter() - began_s)
    return f"{1000 * statistics.median(times_s):.1f} ms"


def main(dump, scale, folder):
    reviews = read_reviews(dump)
    with start_redis(folder) as redis:
        learn(redis.url, reviews, scale)
        for command in ["status"], ["predict", "good"]:
            times_s = [starcast(*command, "--redis", redis.url)[0] for _ in range(RUNS)]
            print(f"starcast {command[0]}: {statistics.median(times_s):.2f} s")
        command = [STARCAST, "serve", "--port", "0", "--redis", redis.url]
        options = {"stderr": subprocess.PIPE, "text": True, "env": without_starcast_variables()}
        with subprocess.Popen(command, **options) as server:
            try:
                client = http.client.HTTPConnection(
                    re.search("http://(.*)", server.stderr.readline())[1]
                )
                print("one review:", median_ms(client, "/predict", reviews[:2000]))
                print("explained:", median_ms(client, "/predict?explain=true", reviews[:500]))
                thousands = [reviews[start : start + 1000] for start in range(0, 10_000, 1000)]
                print("1,000 reviews:", median_ms(client, "/predict", thousands))
                for path in "/?span=1d", "/metrics", "/healthz":
                    print(f"{path}:", median_ms(client, path, itertools.repeat(None, 30)))
            finally:
                server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="starcast-") as scratch:
        main(*sys.argv[1:], Path(scratch))
