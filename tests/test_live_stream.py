"""Reviews through real Kafka and real Redis, with the worker as a process."""

import gzip
import json
import signal

import pytest

from producers import BadMessage, InputError, Publisher, Review
from tests.driving import starcast_json
from tests.dumps.reading import FORMATS
from tests.servers.launch import wait_until


@pytest.fixture
def instruments(data):
    return data / "instruments.jsonl.gz"


def assert_all_of_it_was_learned_once(live, dump):
    status, predictions = starcast_json("status"), live.predictions()
    assert len(predictions) == len({p["review_id"] for p in predictions}) == 10_261
    expected = {"reviews": 10_261, "rated": 10_261, "pending": 0, "repeats": 0, "lag": 0}
    assert {key: status[key] for key in expected} == expected
    assert status["rmse"] == pytest.approx(starcast_json("replay", dump)["rmse"], rel=0.02)


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_backlog_is_learned_as_well_as_in_a_replay(live, instruments, partitions):
    live.create_topics(partitions)
    assert starcast_json("publish", instruments) == {"reviews": 10_261, "rejected": 0, "copies": 0}
    live.drain()
    assert_all_of_it_was_learned_once(live, instruments)


def test_a_worker_may_be_stopped_and_started_midway(live, instruments):
    live.create_topics(3)
    lines = gzip.decompress(instruments.read_bytes()).decode().splitlines(keepends=True)
    starcast_json("publish", "-", input="".join(lines[:9000]))  # more than two batches
    worker = live.start("run")
    wait_until(lambda: live.tally().rated)
    worker.terminate()
    assert worker.wait(30) == 0
    starcast_json("publish", "-", input="".join(lines[9000:]))
    live.drain()
    assert_all_of_it_was_learned_once(live, instruments)


def test_any_dump_is_published_as_its_reviews_and_a_second_time_adds_nothing(live):
    for _ in range(2):
        starcast_json("publish", FORMATS / "snap-blocks.txt")  # which has no review ids
    live.drain()
    status = starcast_json("status")
    assert (status["rated"], status["repeats"]) == (6, 12)
    first = json.loads(live.records(live.topics.reviews)[0].value)
    expected = json.loads((FORMATS / "expected.jsonl").read_bytes().splitlines()[0])
    assert first | {"review_id": "R4", "rating": 4} == expected
    assert "rating" not in first


def test_a_title_that_states_the_star_teaches_a_live_model_nothing(live, name):
    titles = {1: "One Star", 5: "Five Stars"}
    with Publisher(live.address, name=name) as publisher:
        publisher.send(Review(n, title=titles[s], rating=s) for n, s in enumerate([1, 5] * 50))
        publisher.send(Review(title, title=title) for title in titles.values())
    live.drain()
    one, five = live.predictions()[-2:]
    assert one["probabilities"] == five["probabilities"]


def test_a_backend_publishes_and_a_running_worker_predicts_learns_and_stops(live, name):
    worker = live.start("run")
    live.wait_for_log("learning model")
    with Publisher(live.address, name=name, scale="1:5") as publisher:
        publisher.review(1, "A fine lamp", title="Bright", reviewer_id="ann", product_id=7)
        wait_until(lambda: live.tally().waiting_reviews == 1)
        with pytest.raises(BadMessage, match="off the scale"):
            publisher.star(1, 6)
        publisher.star("1", 5)
    wait_until(lambda: live.tally().rated == 1)
    wait_until(lambda: starcast_json("status")["learning"])

    worker.send_signal(signal.SIGINT)
    assert worker.wait(30) == 0
    assert "rolling error: RMSE 2.000, MAE 2.000" in live.log.read_text()
    assert not starcast_json("status")["learning"]
    (record,) = live.records(live.topics.predictions)
    assert record.key == b"1"
    assert json.loads(record.value) == {
        "review_id": "1",
        "reviewer_id": "ann",
        "product_id": "7",
        "predicted_rating": pytest.approx(3),
        "predicted_star": 3,
        "probabilities": pytest.approx([0.01, 0.21, 0.56, 0.21, 0.01], abs=0.01),
        "text_rating": pytest.approx(3),
        "reviewer_history": 0,
        "model_version": 0,
    }


def test_a_publisher_goes_on_after_kafka_refuses_a_message(live, name):
    live.create_topics(reviews={"max.message.bytes": "5000"})
    with Publisher(live.address, name=name) as publisher:
        with pytest.raises(InputError, match="MessageSizeTooLarge"):
            publisher.review("long", "x" * 10_000)
        publisher.review("short", "x")
    assert [record.key for record in live.records(live.topics.reviews)] == [b"short"]


def test_a_star_in_the_backlog_meets_its_review_before_anything_expires(live, name):
    with Publisher(live.address, name=name) as publisher:
        publisher.review("rated late", "fine")
        publisher.review("never rated", "fine", timestamp="1970-01-01")
        assert live.drain()["pending"] == 2
        publisher.star("rated late", 4)
    status = live.drain("--horizon", "1ms")
    assert (status["rated"], status["expired"], status["pending"]) == (1, 1, 0)


def test_publishing_twice_to_topics_of_ones_own_teaches_nothing_twice(live, name):
    topics = [f"--{role}-topic={name}-own-{role}" for role in ("reviews", "ratings")]
    for _ in range(2):
        starcast_json("publish", "--synthetic", 50, "--rate", 1000, "--delay", "20ms", *topics)
    status = live.drain(*topics, f"--predictions-topic={name}-out")
    assert (status["rated"], status["repeats"]) == (50, 100)
    assert len(live.records(f"{name}-out")) == 50


def test_an_added_partition_is_picked_up(live):
    live.start("run")
    live.wait_for_log("learning model")
    live.admin.create_partitions({live.topics.reviews: 2})
    wait_until(lambda: len(live.admin.describe_topics([live.topics.reviews])[0]["partitions"]) == 2)
    with live.producer() as producer:
        producer.send(live.topics.reviews, b'{"review_id": "r", "rating": 4}', partition=1)
    wait_until(lambda: live.tally().rated == 1)
    assert live.tally().repeats == 0
