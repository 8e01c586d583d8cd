"""A bad deploy upstream, and the ways on from it."""

import time
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from tests.driving import error_of, in_process, in_process_json, starcast
from tests.proof.simulated_kafka import Record
from tests.servers.launch import wait_until
from worker.live.rejections import MOST_BAD, WINDOW, watch


def good(first, count):
    return [{"review_id": n, "text": "Fine", "rating": 4} for n in range(first, first + count)]


def renamed(first, count):
    return [{"id": n, "text": "Fine", "rating": 4} for n in range(first, first + count)]


def test_a_worker_pauses_before_a_flood_and_follows_a_seek_past_it(live):
    live.create_topics()
    live.send(live.topics.reviews, *good(0, 5), b"junk", *renamed(5, 300))
    time.sleep(0.01)
    fixed = datetime.now(UTC).isoformat()
    time.sleep(0.01)
    live.send(live.topics.reviews, *good(1000, 3))
    worker = live.start("run")
    live.wait_for_log(f"paused before offset 5 of {live.topics.reviews}, partition 0")
    assert "missing required field `review_id`" in live.log.read_text()
    assert (live.tally().rated, live.tally().rejected, len(live.predictions())) == (5, 0, 5)
    wait_until(lambda: "starcast seek" in str(in_process_json("status")["problems"]))

    moved = in_process_json("seek", fixed, "--topic", live.topics.reviews)
    assert moved == {"offsets": {live.topics.reviews: {"0": 306}}, "lag": 3}
    wait_until(lambda: live.tally().rated == 8)
    in_process("seek", "latest")  # from a worker that is learning
    assert (worker.poll(), live.count(live.topics.dead_letters)) == (None, 0)


def test_the_run_is_counted_across_restarts_and_other_options_recover_it(live):
    live.create_topics()
    live.send(live.topics.reviews, *renamed(0, MOST_BAD))
    assert live.drain()["rejected"] == MOST_BAD
    live.send(live.topics.reviews, *renamed(MOST_BAD, 11))
    assert "--accept-loss --drain" in error_of(starcast("run", "--drain"))
    assert live.drain("--accept-loss")["rejected"] == live.count(live.topics.dead_letters) == 200

    assert in_process_json("seek", "1h")["lag"] == 200
    misspelt = starcast("run", "--drain", "--column=review_id=id", "--column=text=txt")
    assert "no field 'txt'" in error_of(misspelt)
    assert live.drain("--column=review_id=id")["rated"] == 200


def test_a_paused_worker_does_not_wake_for_one_with_better_options(live):
    live.create_topics()
    live.send(live.topics.reviews, *renamed(0, 200))
    live.start("run")
    live.wait_for_log("paused before offset 0")
    assert live.store.header().offsets  # for `seek`
    assert live.drain("--column=review_id=id")["rated"] == 200
    time.sleep(0.5)
    assert live.log.read_text().count("INFO learning") == 1


def test_from_is_only_for_a_new_model_and_going_back_learns_nothing_twice(live):
    live.create_topics(partitions=2)
    live.send(live.topics.reviews, *good(0, 10))
    assert "no model" in in_process("seek", "latest", fails=True)
    assert live.drain("--from=latest")["reviews"] == 0
    live.send(live.topics.reviews, *good(10, 3))
    assert live.drain("--from=latest")["rated"] == 3
    assert in_process_json("seek", "earliest")["lag"] == 13
    status = live.drain("--predictions-topic=off")
    assert (status["rated"], status["repeats"], len(live.predictions())) == (13, 3, 3)


runs = st.lists(st.tuples(st.sampled_from("ab"), st.booleans(), st.integers(1, 150)), max_size=8)


@given(runs, st.integers(1, 400))
def test_a_flood_is_found_in_the_batch_where_one_topic_has_it_whatever_the_batches(runs, size):
    flat = [(topic, bad) for topic, bad, length in runs for _ in range(length)]
    verdicts = [
        (Record(topic, 0, n, 0, 0, None, b"", []), "bad" if bad else None)
        for n, (topic, bad) in enumerate(flat)
    ]
    seen, expected = {"a": [], "b": []}, None
    for n, (topic, bad) in enumerate(flat):
        seen[topic].append(bad)
        if expected is None and sum(seen[topic][-WINDOW:]) > MOST_BAD:
            expected = n // size
    recent, found = {}, None
    for first in range(0, len(flat), size):
        recent, flood = watch(recent, verdicts[first : first + size])
        if flood and found is None:
            found = first // size
    assert found == expected
