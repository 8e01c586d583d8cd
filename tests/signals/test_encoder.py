"""Where an encoder is applied, with a stand-in that reads what the terms cannot: + and -."""

import json
import subprocess
import sys
import time

import pytest

from model_store.memory import MemoryStore
from producers.events import Review, Star, encode
from producers.scale import Scale
from tests.driving import feed, in_process, in_process_json, write_dump
from tests.monitoring.watching import served
from tests.servers.launch import wait_until
from tests.signals.stand_in import StandIn
from worker.encoder import signals
from worker.engine import Engine
from worker.settings import Settings
from worker.upkeep.checked_file import load

STARCAST = sys.executable, "-m", "tests.signals.stand_in"


@pytest.fixture
def asked(monkeypatch):
    monkeypatch.setattr(signals, "Classifier", StandIn)
    signals.encoder_of.cache_clear()
    StandIn.asked.clear()
    yield StandIn.asked
    signals.encoder_of.cache_clear()


def reviews(count):
    return [
        Review(f"r{n}", text=f"{'+' * (n % 5)}{'-' * (4 - n % 5)} {n}", rating=1 + n % 5)
        for n in range(count)
    ]


def test_each_prediction_scores_its_text_once_and_never_a_title_that_is_the_star(asked):
    engine = Engine.create(MemoryStore(), Settings(Scale(), encoder="owner/model"))
    first = Review("a", title="Five Stars", text="Caf&eacute;<br>Good", signals={"own": 1})
    events = [
        *(first, first, Star("a", 5), first),
        Review("b", title="5.0 out of 5 stars Sturdy", text="It is"),
        Review("b", text="Edited"),
        Review("scored", text="Elsewhere", signals={"model:score": 0.5}),
        Review("wordless", rating=3),
    ]
    feed(engine, events, batch_size=1)
    assert asked == ["Café Good", "Sturdy. It is", "Edited"]
    assert list(*engine.store.every_row("signals")) == ["model:0", "model:1", "model:score", "own"]


def test_a_model_remembers_its_encoder_for_every_command(asked, tmp_path):
    dump, model = write_dump(tmp_path / "d.jsonl", reviews(300)), tmp_path / "m"
    options = "--encoder", "owner/model", "--save", model, "--report", tmp_path / "r.html"
    assert in_process_json("replay", dump, *options)["rmse"] < 0.7
    assert len(asked) == 300

    more = write_dump(tmp_path / "e.jsonl", reviews(310))
    assert in_process_json("replay", more, "--model", model)["encoder"] == "owner/model"
    assert len(asked) == 310
    assert in_process_json("predict", "++++", "--model", model)["predicted_star"] == 5
    without = in_process_json("predict", "++++", "--model", model, "--encoder", "none")
    assert without["explanation"]["signals"] == 0
    with served(load(model).store) as client:
        answers = client.post("/predict", json=[{"text": "++++"}, {"text": "----"}]).json()
        assert [answer["predicted_star"] for answer in answers] == [5, 1]
        assert client.post("/predict", json=[{"text": "+"}] * 17).status_code == 413


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    replay = "replay", write_dump(tmp_path / "d.jsonl", reviews(9)), "--encoder"
    assert "pip install '.[encoder]'" in in_process(*replay, "absent", fails=True)
    assert "is no folder" in in_process(*replay, "./no/such", fails=True)
    assert "takes no signals" in in_process(*replay, "x", "--learner", "paper", fails=True)


def test_a_group_loses_nothing_when_a_member_dies_and_the_worker_scores_the_rest(
    live, name, monkeypatch
):
    monkeypatch.setenv("STARCAST_KAFKA_SESSION_TIMEOUT_MS", "6000")  # the least that Kafka allows
    monkeypatch.setenv("STARCAST_KAFKA_HEARTBEAT_INTERVAL_MS", "200")
    live.create_topics(partitions=2)
    encoded, sent, sent_ms = f"{name}.encoded", {}, int(time.time() - 60) * 1000
    live.admin.create_topics({encoded: {"num_partitions": 1}}, wait_for_metadata=True)
    with live.producer() as producer:
        for number, review in enumerate(reviews(1000)):
            sent[b"%d" % number] = encode(review)[:-1] + b',"other":{"kept":1.50}}'
        sent[b"bad"] = b"\xff not JSON"
        sent[b"deleted"] = None
        sent[b"odd"] = b'{"review_id":"odd","text":"+","\xff":1}'
        for key, value in sent.items():
            producer.send(live.topics.reviews, value, key, timestamp_ms=sent_ms)

    def member():
        log = live.enter_context(live.log.open("a"))
        command = [*STARCAST, "encode", "--encoder", "slow", "--drain"]
        process = live.enter_context(subprocess.Popen(command, stderr=log, stdout=log))
        live.callback(process.kill)
        return process

    doomed, survivor = member(), member()
    wait_until(lambda: live.log.read_text().count("encoding") == 2 and live.count(encoded) > 200)
    assert live.count(encoded) < len(sent)
    doomed.kill()
    assert survivor.wait(60) == 0, live.log.read_text()

    copies = {record.key: record for record in live.records(encoded)}
    assert copies.keys() == sent.keys()
    assert copies.pop(b"deleted").value is None
    assert copies.pop(b"bad").value == sent[b"bad"]
    assert "slow:score" in json.loads(copies.pop(b"odd").value)["signals"]
    for key, record in copies.items():
        assert record.value.startswith(sent[key][:-1])
        assert "slow:score" in json.loads(record.value)["signals"]
        assert record.timestamp == sent_ms

    with live.producer() as producer:
        producer.send(encoded, encode(Review("raw", text="++++")))
    command = [
        *STARCAST,
        "run",
        "--drain",
        "--json",
        "--encoder",
        "slow",
        "--reviews-topic",
        encoded,
    ]
    status = json.loads(subprocess.check_output(command))
    assert (status["rated"], status["pending"]) == (1000, 2)
    assert status["rejected"] >= 1
    assert [p["predicted_star"] for p in live.predictions() if p["review_id"] == "raw"] == [5]
