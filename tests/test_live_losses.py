"""When something is gone for good, the worker stops, says what, and goes on only if told to."""

import pytest
from kafka import TopicPartition

from model_store.redis_keys import Keys
from producers.errors import InputError
from tests.driving import error_of, starcast, starcast_json
from tests.servers.launch import wait_until
from worker.live.resume import resume
from worker.offsets import Mark, Offsets, Place, TopicOffsets


def refuses_then_accepts(live, missing):
    """Returns the status after the way on that the error names."""
    error = error_of(starcast("run", "--drain"))
    assert missing in error
    assert error.endswith("--accept-loss --drain")
    done = starcast("run", "--accept-loss", "--drain")
    assert (done.returncode, missing in done.stderr) == (0, True)
    return live.drain()


def test_a_vanished_model_stops_every_worker_and_every_later_start(live, redis_client, name):
    starcast_json("publish", "--synthetic", 10)
    live.drain()
    workers = [live.start("run"), live.start("run")]
    live.wait_for_log("learning model")
    live.wait_for_log("standing by")
    redis_client.flushall()
    assert [worker.wait(30) for worker in workers] == [1, 1]
    assert live.log.read_text().count("has vanished") == 2
    assert refuses_then_accepts(live, f"{live.store.description} has vanished")["rated"] == 10


def test_messages_lost_to_retention_are_named(live):
    live.drain()
    starcast_json("publish", "--synthetic", 10)
    live.admin.delete_records({TopicPartition(live.topics.reviews, 0): 4})
    status = refuses_then_accepts(live, "no longer has offsets 0 to 3 of partition 0")
    assert (status["rated"], status["repeats"]) == (6, 0)


def test_retention_of_what_has_been_read_is_no_loss(live):
    starcast_json("publish", "--synthetic", 10)
    live.drain()
    live.admin.delete_records({TopicPartition(live.topics.reviews, 0): 10})
    assert live.drain()["rated"] == 10


def test_a_recreated_topic_is_not_taken_for_the_old_one(live):
    starcast_json("publish", "--synthetic", 5)
    worker = live.start("run")
    wait_until(lambda: live.tally().rated == 5)
    live.admin.delete_topics([live.topics.ratings])
    live.wait_for_log(f"topic {live.topics.ratings} is missing")
    starcast_json("publish", "--synthetic", 8, "--seed", 1)  # which creates it, past offset 5
    assert worker.wait(30) == 1
    assert refuses_then_accepts(live, "was recreated")["rated"] == 13


def test_other_messages_at_offsets_already_read_are_not_skipped(live, redis_client, name):
    starcast_json("publish", "--synthetic", 5)
    live.drain()
    # As if the broker had lost its tail, and its successor had written these.
    offsets = Offsets.decode(live.store.header().offsets)
    offsets.topics[live.topics.ratings].places[0] = Place(5, Mark(4, leader_epoch=7))
    redis_client.hset(Keys.of(name).header, "offsets", offsets.encode())
    assert refuses_then_accepts(live, "has lost the end of partition 0")["repeats"] == 5


def test_losses_cannot_be_accepted_for_good(live):
    assert "add --drain" in starcast("run", "--accept-loss").stderr


@pytest.mark.parametrize(
    ("places", "missing"),
    [
        ({0: Place(3), 1: Place(0)}, "3 to 4 of partition 0"),
        ({0: Place(12), 1: Place(0)}, "9 to 11 of partition 0"),
        ({1: Place(0)}, "0 to 4 of partition 0"),  # added, and cut, while no worker ran
    ],
)
def test_a_place_outside_what_kafka_has_is_a_loss(places, missing):
    def refuse(text, _):
        raise InputError(text)

    arguments = "t", "id", {0: range(5, 9), 1: range(0)}, TopicOffsets("id", places)
    with pytest.raises(InputError, match=missing):
        resume(*arguments, refuse)
    assert resume(*arguments, lambda *_: None) == {0: Place(5), 1: Place(0)}
