"""What format 1 stored still opens whole. The folder's README says what is in it."""

import json
import lzma
from pathlib import Path

import msgspec
import pytest

from model_store.redis_keys import Keys
from producers.events import Review, Star
from tests.driving import feed, in_process, in_process_json, write_dump
from worker.engine import Engine
from worker.live.outbox import unpack
from worker.offsets import Offsets

FOLDER = Path(__file__).with_name("format-1")
QUESTION = "The sound is superb. 音が良い", "--reviewer", "reviewer-3", "--product", "product-1"
COUNTS = "scale", "reviews", "rated", "waiting_reviews", "waiting_stars", "rmse", "rolling_rmse"
# What is stored must come back exactly. Format 2 reads the same weights with zones and negation,
# so a new prediction may move by 0.1 of a star, and with it the errors that include it.
TOLERANCES = {
    "live": {"predicted": 0.1, "then": 0.1, "rmse after": 0.001},
    "replayed": {"rmse": 0.001, "rolling_rmse": 0.001, "gain": 0.001},
}


def fill_redis(client, name):
    stored = msgspec.msgpack.decode(lzma.decompress((FOLDER / "redis.msgpack.xz").read_bytes()))
    for key, (kind, value) in stored.items():
        key = key.replace("{shop}", f"{{{name}}}")
        if kind == "hash":
            client.hset(key, mapping=value)
        elif kind == "zset":
            client.zadd(key, value)
        else:
            client.rpush(key, *value)


def answers(store):
    """What reads each part of the model, and then goes on learning."""
    status = in_process_json("status")
    found = {
        **{key: status[key] for key in COUNTS},
        "mismatches": [each["excerpt"] for each in status["latest_mismatches"]],
        "alarms": [each["message"] for each in status["latest_alarms"]],
        "predicted": in_process_json("predict", *QUESTION, "--signal", "n=2")["predicted_rating"],
        "unsent": [m.key.decode() for packed in store.outbox().values() for m in unpack(packed)],
        "topics": sorted(Offsets.decode(store.header().offsets).topics),
    }
    assert store.lease.acquire()
    engine = Engine(store)
    feed(engine, [Star("waits", 2), Review("early", text="Fine"), Star("synthetic-0-0", 1)])
    asked = Review("", "reviewer-3", text="Waits for its star", signals={"n": 1})
    after = engine.summary().rmse, engine.predict([asked])[0].predicted_rating
    return found | {"repeats": engine.tally.repeats, "rmse after": after[0], "then": after[1]}


def replayed(folder):
    rows = [Review("new", "reviewer-3", text="Good", timestamp=1.7e9, rating=4)]
    dump = write_dump(folder / "more.jsonl", rows)
    found = in_process_json("replay", dump, "--delay", "1d", "--model", FOLDER / "replayed.model")
    return {key: found[key] for key in (*COUNTS, "gain", "expired")}


@pytest.fixture
def expected():
    text = (FOLDER / "expected.json").read_text("utf-8")
    found = json.loads(text)
    for part, tolerances in TOLERANCES.items():
        for key, value in found[part].items():
            if isinstance(value, float):
                found[part][key] = pytest.approx(value, abs=tolerances.get(key, 1e-6))
    return found


@pytest.mark.usefixtures("in_redis")
@pytest.mark.parametrize("copy", ["redis", "file"])
def test_a_live_model_opens(open_store, redis_client, name, expected, copy):
    if copy == "redis":
        fill_redis(redis_client, name)
    else:
        in_process("import", FOLDER / "shop.model")
    assert answers(open_store()) == expected["live"]


@pytest.mark.usefixtures("in_redis")
def test_the_first_commit_makes_it_a_format_that_an_older_starcast_refuses(
    open_store, redis_client, name
):
    fill_redis(redis_client, name)
    store, header = open_store(), Keys.of(name).header
    assert store.lease.acquire()
    engine = Engine(store)
    assert redis_client.hget(header, "format") == b"1"
    feed(engine, [Star("waits", 2)])
    assert redis_client.hget(header, "format") == b"2"
    assert len(store.header().shared_row) == engine.learner.new_shared.nbytes


def test_a_replay_goes_on(tmp_path, expected):
    assert replayed(tmp_path) == expected["replayed"]
