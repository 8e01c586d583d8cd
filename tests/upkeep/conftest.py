"""Models of synthetic reviews, in real Redis."""

import pytest

from model_store import model_file
from model_store.contract import KEPT, ROW_KINDS, Commit
from tests.driving import feed, new_engine
from tests.test_engine import untidy_stream
from worker.offsets import Offsets, Place, TopicOffsets


def all_of(store):
    header, table = store.load()
    return {
        "header": header,
        "terms": hash(table.tobytes()),
        **{
            kind: {k: v for page in store.every_row(kind) for k, v in page.items()}
            for kind in ROW_KINDS
        },
        "waiting": {key: half for page in store.every_waiting() for key, half in page.items()},
        "learned": {key for page in store.every_learned() for key in page},
        "journals": store.journals(*KEPT)[1],
        "outbox": list(store.outbox().values()),
    }


def busy_model(store=None, seed=0, topic_id=None, scale="1:5"):
    """With halves that wait and, if it has read a topic, a message that is not yet sent."""
    engine, (events, times_s) = new_engine(scale=scale, store=store), untidy_stream(80, seed)
    feed(engine, events, times_s=times_s)
    if topic_id:
        offsets = Offsets({"reviews": TopicOffsets(topic_id, {0: Place(100 + seed)})})
        header = engine.header._replace(offsets=offsets.encode())
        engine.commit(Commit(header, messages=b"\x90"))
    return engine.store


@pytest.fixture
def in_redis(redis_server, open_store, name, monkeypatch):
    """Makes the model that commands in the test reach."""
    monkeypatch.setenv("STARCAST_REDIS", redis_server.url)
    monkeypatch.setenv("STARCAST_NAME", name)

    def in_redis(**how):
        store = busy_model(open_store(hold_lease=True), **how)
        store.lease.release()
        return store

    return in_redis


@pytest.fixture
def in_file(tmp_path):
    def in_file(**how):
        store = busy_model(**how)
        with (tmp_path / "file.model").open("wb") as file:
            model_file.save(store, file)
        return tmp_path / "file.model", all_of(store)

    return in_file
