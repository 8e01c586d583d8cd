"""Short ways for tests to run the monitor, and to serve what it has stored."""

import time
from contextlib import contextmanager

import httpx

from model_store.heartbeats import Heartbeat
from worker.monitor.recorder import News, Recorder
from worker.monitor.status import Observer
from worker.serve.access import Access
from worker.serve.app import Site
from worker.serve.listener import listening

LEARNER = {"host:1": Heartbeat(0.2, True, b'{"role": "learning"}')}
LOOPBACK = Access()
PRAISE = "The sound is superb. The case is perfect. The build is simply excellent."


def watch(engine, events, batch_size=500, now_s=None):
    """Learn under a new monitor, as after a restart, and return all of its news."""
    events, monitor, news = list(events), Recorder(engine), News([], [])
    for start in range(0, len(events), batch_size):
        some = events[start : start + batch_size]
        result = engine.process(engine.prepare(some, [0.0] * len(some)))
        alarms, mismatches = monitor.note(result, now_s or time.time())
        engine.commit(result.commit)
        news = News(news.alarms + alarms, news.mismatches + mismatches)
    return news


@contextmanager
def served(store, heartbeats=LEARNER, access=LOOPBACK):
    """A client of a real server on a free port."""
    app = Site("shop", Observer(store, heartbeats and heartbeats.copy, 3600)).app()
    with (
        listening(app, access, 0) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client
