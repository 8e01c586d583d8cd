"""The worker when something is wrong: settings, credentials, crashes, a full Redis."""

import re
import socket
from contextlib import suppress

import pytest
from kafka import KafkaAdminClient, KafkaConsumer
from kafka.errors import RetriableError

from model_store.contract import Commit
from model_store.redis_keys import Keys
from tests.deployment import Deployment
from tests.driving import error_of, new_engine, starcast, starcast_json
from tests.servers.kafka_server import second_broker, start_kafka
from tests.servers.launch import free_ports, wait_until
from tests.servers.redis_groups import Node
from worker.live.messages import Message
from worker.live.outbox import pack


def test_a_later_start_keeps_the_models_settings_and_refuses_others_by_name(live):
    live.drain("--scale", "1:10", "--learner", "paper")
    status = live.drain()
    assert (status["scale"], status["learner"]) == ("1:10", "paper")
    error = error_of(starcast("run", "--scale", "1:5", "--learner", "paper", "--dimensions", 4))
    assert "--scale 1:10 (not 1:5) and --dimensions 3 (not 4)" in error


def test_tls_and_passwords_come_from_the_environment(live, kafka_server, redis_server, monkeypatch):
    for variable, value in kafka_server.secure_environment.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv("STARCAST_KAFKA", kafka_server.secure_address)
    monkeypatch.setenv("STARCAST_REDIS", redis_server.secure_url)
    starcast_json("publish", "--synthetic", 20)
    done = starcast("run", "--drain")
    assert (done.returncode, live.tally().rated) == (0, 20)
    assert redis_server.password not in done.stderr
    assert kafka_server.secure_environment["STARCAST_KAFKA_SASL_PLAIN_PASSWORD"] not in done.stderr

    monkeypatch.setenv("STARCAST_KAFKA_SASL_PLAIN_PASSWORD", "hunter2")
    monkeypatch.setenv("STARCAST_KAFKA_BOOTSTRAP_TIMEOUT_MS", "2000")
    done = starcast("run")
    # The broker sometimes hangs up before kafka-python has read its answer.
    assert re.search("cannot connect.*(Authentication failed|disconnected)", error_of(done))
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(("option", "prefix"), [("--kafka", ""), ("--redis", "redis://")])
def test_a_server_that_is_not_there_at_the_start_is_an_error(live, monkeypatch, option, prefix):
    monkeypatch.setenv("STARCAST_KAFKA_BOOTSTRAP_TIMEOUT_MS", "500")
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert address in error_of(starcast("run", option, prefix + address))


def test_a_silent_broker_in_the_list_is_passed_over(live):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        brokers = f"127.0.0.1:{silent.getsockname()[1]},{live.address}"
        assert live.drain("--kafka", brokers)["rated"] == 0


def test_status_says_when_there_is_no_model(live, name):
    assert f"there is no model '{name}'" in error_of(starcast("status"))


def test_a_standby_finishes_the_work_of_a_killed_worker(live):
    learner = live.start("run")
    live.wait_for_log("learning model")
    live.start("run")
    live.wait_for_log("standing by")
    publisher = live.start("publish", "--synthetic", 3000, "--rate", 1500, "--delay", "100ms")
    wait_until(lambda: live.tally().rated > 500)
    learner.kill()
    assert publisher.wait(60) == 0
    wait_until(lambda: live.tally().rated == 3000 and not live.store.outbox())

    tally, records = live.tally(), live.records(live.topics.predictions)
    assert (tally.reviews, tally.repeats, tally.waiting_reviews) == (3000, 0, 0)
    # A prediction may come twice, and is then identical.
    assert len({record.key for record in records}) == len({r.value for r in records}) == 3000


def test_messages_that_a_dead_worker_committed_are_sent_by_the_next(live):
    assert live.store.lease.acquire()
    engine = new_engine(store=live.store)
    engine.commit(Commit(engine.header, messages=pack([Message("predictions", b"r", b"{}")])))
    live.store.lease.release()
    live.drain()
    assert (live.predictions(), live.store.outbox()) == ([{}], {})


def test_a_prediction_that_kafka_refuses_stops_the_worker_and_is_kept(live):
    live.create_topics(predictions={"max.message.bytes": "100"})
    starcast_json("publish", "--synthetic", 1)
    assert f"refused a message for {live.topics.predictions}" in error_of(starcast("run"))
    assert "and said: Kafka refused a message" in error_of(starcast("status", "--check"))
    assert live.drain(f"--predictions-topic={live.topics.predictions}-2")["rated"] == 1
    assert len(live.records(f"{live.topics.predictions}-2")) == 1


def test_a_worker_that_loses_the_lease_reloads_and_goes_on(live, redis_client, name):
    live.start("run")
    publisher = live.start("publish", "--synthetic", 3000, "--rate", 1000)
    wait_until(lambda: live.tally().rated)
    redis_client.delete(Keys.of(name).lease)
    live.wait_for_log("lost the lease")
    assert publisher.wait(60) == 0
    wait_until(lambda: live.tally().rated == 3000)
    assert (live.tally().reviews, live.tally().repeats) == (3000, 0)


def test_a_full_redis_pauses_the_worker_until_there_is_room(live, tmp_path, monkeypatch):
    with Node(tmp_path, 'save ""\nmaxmemory-policy volatile-lru') as node:
        monkeypatch.setenv("STARCAST_REDIS", node.url)
        live.start("run")
        live.wait_for_log("learning model")
        node.client.config_set("maxmemory", 1)
        starcast_json("publish", "--synthetic", 50)
        live.wait_for_log("it is full")
        assert (starcast_json("status")["reviews"], live.predictions()) == (0, [])
        node.client.config_set("maxmemory", 0)
        wait_until(lambda: starcast_json("status")["rated"] == 50)
        assert starcast_json("status")["repeats"] == 0


@pytest.mark.usefixtures("kafka_server")  # which skips this where there is no Kafka
def test_a_worker_waits_while_a_partition_has_no_leader(open_store, redis_server, name, tmp_path):
    with (
        start_kafka(tmp_path, as_process=True) as kafka,
        Deployment(kafka.address, name, open_store(), tmp_path) as live,
    ):
        where = "--kafka", kafka.address, "--name", name
        worker = live.start("run", *where, "--redis", redis_server.url)
        live.wait_for_log("learning model")
        second = live.enter_context(second_broker(tmp_path / "second", kafka))
        # Closed before the broker stops, as kafka-python leaks the socket of a refused connection.
        with KafkaAdminClient(bootstrap_servers=kafka.address) as admin:
            admin.create_partitions({live.topics.reviews: {"count": 2, "assignments": [[2]]}})
        wait_until(lambda: live.store.header().offsets.count(b'"1":'))
        second.kill(cleanly=True)
        live.wait_for_log("UnknownBrokerIdError: -1")
        second.start()
        starcast_json("publish", "--synthetic", 20, *where)
        wait_until(lambda: live.tally().rated == 20 or worker.poll())
        assert worker.poll() is None, live.log.read_text()


def test_kafkas_lag_tools_find_the_offsets_in_the_group(live, name):
    live.create_topics(2)
    live.start("run")
    starcast_json("publish", "--synthetic", 30)

    def read():
        with suppress(RetriableError):
            return sum(place.offset for place in live.admin.list_group_offsets(name)[name].values())

    wait_until(lambda: read() == 60)
    assert name in [group["group_id"] for group in live.admin.list_groups()]


def test_a_group_that_others_use_is_left_alone_with_a_warning(live, name):
    starcast_json("publish", "--synthetic", 5)
    theirs = {"group_id": name, "auto_offset_reset": "earliest"}
    with KafkaConsumer(live.topics.reviews, bootstrap_servers=live.address, **theirs) as member:
        next(member)
        member.commit()
        done = starcast("run", "--drain")
    assert (done.returncode, live.tally().rated) == (0, 5)
    assert done.stderr.count("lag tools will not see") == 1
