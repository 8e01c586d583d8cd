"""`forget` on real Redis, with no worker."""

import pytest

from model_store.contract import Commit
from producers.events import Review, Star
from producers.synthetic import synthetic_reviews
from tests.driving import feed, in_process, in_process_json, new_engine
from tests.monitoring.watching import PRAISE, watch
from tests.upkeep.conftest import all_of
from worker.engine import Engine
from worker.live.messages import Message, announce
from worker.live.outbox import pack, unpack

ANN, BOB = 'ann "é"', "bob"
HEADERS = [("topic", b"t"), ("partition", b"0"), ("offset", b"7")]


def every_byte(client):
    reads = {b"hash": client.hgetall, b"list": lambda key: client.lrange(key, 0, -1)}
    found = []
    for key in client.scan_iter():
        if (kind := client.type(key)) in reads:
            value = reads[kind](key)
            found += [*value, *value.values()] if kind == b"hash" else value
    return b"".join(found)


@pytest.mark.usefixtures("in_redis")
def test_nothing_of_a_reviewer_is_left_and_all_else_is(open_store, redis_client):
    engine = new_engine(store=open_store(hold_lease=True))
    watch(engine, synthetic_reviews(1500))
    for who in ANN, BOB:
        secret = f"secret-of-{who[:3]}"
        watch(engine, [Review(f"slip-{who[0]}", who, text=f"{secret} {PRAISE}", rating=1)])
        predictions = feed(engine, [Review(f"waits-{who[0]}", who, title=secret)])
        dead = Message("dead_letters", b"key", f"{secret}{{".encode(), HEADERS)
        unsent = announce("predictions", predictions) + [dead] * (who == ANN)
        engine.commit(Commit(engine.header, messages=pack(unsent)))
    engine.store.lease.release()
    before = all_of(engine.store)
    assert every_byte(redis_client).count(b"secret-of-ann") == 3

    gone = in_process_json("forget", ANN, "nobody")
    assert gone == {"rows": 1, "waiting_reviews": 1, "mismatches": 1, "unsent_messages": 2}
    after, stored = all_of(engine.store), every_byte(redis_client)
    assert not any(trace in stored for trace in (b"secret-of-ann", b'ann "', b'ann \\"'))
    assert stored.count(b"secret-of-bob") == 2
    assert after["reviewers"] | {ANN: before["reviewers"][ANN]} == before["reviewers"]
    assert (after["terms"], after["products"]) == (before["terms"], before["products"])
    assert [message.key for message in unpack(*after["outbox"])] == [b"t:0:7", b"waits-b"]
    assert not any(in_process_json("forget", ANN).values())

    engine = Engine(open_store(hold_lease=True))
    feed(engine, [Review("waits-a", ANN, title="secret-of-ann"), Star("waits-a", 5)])
    assert (engine.tally.repeats, engine.summary().pending) == (2, 1)
    assert engine.predict([Review("", ANN)])[0].reviewer_history == 0


@pytest.mark.usefixtures("in_redis")
def test_no_model_and_no_id_are_errors():
    assert "there is no model" in in_process("forget", "ann", fails=True)
    assert "no one's id" in in_process("forget", "", fails=True)
