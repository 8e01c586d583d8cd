"""Export, import and forget beside a running worker, on real Kafka and Redis."""

import threading

import pytest

from model_store import lease
from model_store.errors import StoreError
from producers.events import Review, Star
from producers.publisher import Publisher
from producers.synthetic import synthetic_reviews
from producers.timeline import paced
from tests.driving import in_process, in_process_json, write_dump
from tests.monitoring.watching import served
from tests.servers.launch import wait_until
from tests.upkeep.conftest import all_of
from worker.upkeep.checked_file import load


def test_a_worker_lends_its_lease_and_a_restore_learns_the_same_again(
    live, name, open_store, redis_client, tmp_path
):
    backup, warm, reviews = tmp_path / "backup", tmp_path / "warm", list(synthetic_reviews(1200))
    worker = live.start("run", "--dimensions", 3)
    live.wait_for_log("learning")
    with Publisher(live.address, name=name) as publisher, served(open_store()) as client:
        stream = threading.Thread(target=publisher.send, args=[paced(reviews, 400, 0.2)])
        stream.start()
        live.wait_for_stars()
        in_process("export", backup)
        stream.join()
        wait_until(lambda: live.tally().rated == 1200 and live.at_rest())
        assert live.count(live.topics.predictions) == 1200  # none twice

        copy = load(backup)
        held = all_of(copy.store)
        assert 0 < len(held["learned"]) == copy.file.tally.rated < 1200
        assert 0 < len(held["waiting"]) == copy.file.tally.waiting_reviews

        publisher.send([Review("waits", "ann", text="Good"), Review("erased", "bob", text="Bad")])
        wait_until(lambda: live.tally().waiting_reviews == 2)
        assert in_process_json("forget", "bob")["waiting_reviews"] == 1

        assert client.post("/predict", json={"text": "x"}).json()["model_version"] == 1200
        dump = write_dump(tmp_path / "history.jsonl", synthetic_reviews(50, seed=1))
        in_process("replay", dump, "--dimensions", 2, "--scale", "1:5", "--save", warm)
        in_process("import", warm, "--replace")
        assert client.post("/predict", json={"text": "x"}).json()["model_version"] == 50
        publisher.send([Star("waits", 5), reviews[0]])
        wait_until(lambda: (live.tally().rated, live.tally().repeats) == (51, 1))
    worker.terminate()
    assert worker.wait() == 0
    assert "WARNING" not in live.log.read_text()

    redis_client.flushall()
    assert in_process_json("import", backup)["join"] == "to be confirmed"
    restored = live.drain()
    assert [restored[key] for key in ("rated", "pending", "repeats", "expired")] == [1201, 1, 1, 0]

    # On other topics the same file is a warm start.
    in_process("import", backup, "--name", f"{name}-other")
    other = live.drain("--name", f"{name}-other")
    assert (other["rated"], other["pending"]) == (len(held["learned"]), 0)


def test_a_borrower_goes_before_any_worker_and_does_not_wait_for_ever(open_store, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_EVERY_S", 0.02)
    monkeypatch.setattr(lease, "MAX_WAIT_TO_BORROW_S", 0.2)
    learner, standby, borrower = open_store(hold_lease=True), open_store(), open_store()
    assert not learner.lease.wanted
    assert not borrower.lease.acquire("me")
    wait_until(lambda: learner.lease.wanted)
    learner.lease.release()
    assert not standby.lease.acquire()
    assert not standby.lease.acquire("another")
    assert borrower.lease.acquire("me")

    with pytest.raises(StoreError, match="not given up"), standby.lease.borrowed():
        pass
