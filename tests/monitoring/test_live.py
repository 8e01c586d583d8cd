"""Monitoring of real workers, on real Kafka and Redis."""

import json
import random
import subprocess

import httpx
import numpy as np
import pytest
from msgspec.structs import replace

from model_store import heartbeats
from producers import Publisher, Star
from producers.synthetic import synthetic_reviews
from tests.driving import STARCAST, error_of, new_engine, starcast, starcast_json
from tests.servers.launch import wait_until
from worker.live import heartbeat
from worker.monitor.pulse import Pulse
from worker.serve import probe
from worker.serve.access import Access
from worker.serve.listener import listening


def get(url):
    return httpx.get(url, trust_env=False, timeout=30)


def assert_agrees_with_the_topics(live, status):
    """From what any consumer could read. Stars came after their reviews, in one partition."""
    stars = [json.loads(record.value) for record in live.records(live.topics.ratings)]
    by_id = {prediction["review_id"]: prediction for prediction in live.predictions()}
    star = np.array([each["rating"] for each in stars])
    column = {
        name: np.array([by_id[each["review_id"]][name] for each in stars])
        for name in (
            "predicted_rating",
            "predicted_star",
            "text_rating",
            "reviewer_history",
            "model_version",
        )
    }
    mean = np.array([star[:known].mean() if known else 3 for known in column["model_version"]])
    history = np.digitize(column["reviewer_history"], [1, 2, 5, 20])

    for name, first in ("last_stars", len(star) - 1000), ("last_hour", 0), ("last_day", 0):
        window, within = status["windows"][name], np.arange(len(star)) >= first
        groups = [(group, within & (history == n)) for n, group in enumerate(window["by_history"])]
        for scores, chosen in [(window, within), *groups]:
            for errors, rating, whole in [
                (scores, column["predicted_rating"], column["predicted_star"]),
                (scores["text_rating"], column["text_rating"], column["text_rating"].round()),
                (scores["running_mean"], mean, mean.round()),
            ]:
                off, whole_off = abs(rating - star)[chosen], abs(whole - star)[chosen]
                expected = (
                    [np.mean(off**2) ** 0.5, off.mean(), whole_off.mean()]
                    if len(off)
                    else [None] * 3
                )
                found = [errors[key] for key in ("rated", "rmse", "mae", "star_mae")]
                assert found == pytest.approx([len(off), *expected])


def test_the_monitor_outlives_a_takeover_and_never_shows_a_dead_worker_as_healthy(live, name):
    rng, reviews = random.Random(0), list(synthetic_reviews(4000))
    # The last 800 stars are mirrored half of the time.
    stars = [
        6 - r.rating if n >= 3200 and rng.random() < 0.5 else r.rating
        for n, r in enumerate(reviews)
    ]

    def publish(first, last):
        with Publisher(live.address, name=name) as publisher:
            for start in range(first, last, 200):
                some = range(start, start + 200)
                publisher.send(replace(reviews[n], rating=None) for n in some)
                publisher.send(Star(reviews[n].review_id, stars[n]) for n in some)
        wait_until(lambda: live.tally().rated == last and live.at_rest())

    def roles():
        return sorted(each["role"] for each in get(f"{site}/status").json().get("workers", ()))

    live.create_topics()
    live.start("serve", "--port", 0)
    learner = live.start("run", "--metrics-port", 0)
    site, own = live.wait_for_url("serving"), live.wait_for_url("answering")
    live.wait_for_log("learning model")
    standby = live.start("run")
    publish(0, 3000)
    wait_until(lambda: roles() == ["learning", "standby"])
    assert starcast("status", "--check").returncode == 0
    state = get(f"{own}/healthz").json()
    assert (state["role"], state["worker"].endswith(f":{learner.pid}")) == ("learning", True)
    assert state["batches_s"] >= state["last_batch_s"] > 0
    assert f'role="learning",worker="{state["worker"]}"}} 1.0' in get(f"{own}/metrics").text

    learner.kill()
    publish(3000, 4000)
    wait_until(lambda: roles() == ["learning", "waiting"])
    status = starcast_json("status")
    assert_agrees_with_the_topics(live, status)
    assert "drift alarm at star 3" in live.log.read_text()
    assert status["drift_alarms"] == len(status["latest_alarms"]) > 0

    sent = {r.key.decode(): json.loads(r.value) for r in live.records(live.topics.mismatches)}
    mirrored = {r.review_id for r, star in zip(reviews, stars, strict=True) if star != r.rating}
    assert len(sent) == status["mismatches"]
    assert len(sent.keys() & mirrored) > 0.8 * len(sent) > 10

    asked = {"text": "The sound is superb.", "reviewer_id": "reviewer-1"}
    explained = httpx.post(f"{site}/predict?explain=true", json=asked, trust_env=False).json()
    assert starcast_json("predict", asked["text"], "--reviewer", "reviewer-1") == explained

    assert "no star has been" in error_of(starcast("status", "--check", "--max-star-age", "1ms"))
    standby.terminate()
    standby.wait(30)
    failed = starcast("status", "--check")
    assert "no worker is learning: the last heartbeat was" in error_of(failed)
    assert f":{learner.pid}" in failed.stdout
    assert f":{standby.pid}" not in failed.stdout
    assert f'starcast_learning{{model="{name}"}} 0.0' in get(f"{site}/metrics").text
    assert get(f"{site}/healthz").status_code == 200


def test_a_worker_that_hangs_fails_its_health_check_and_gives_up_the_lease(open_store, monkeypatch):
    for module in heartbeat, probe:
        monkeypatch.setattr(module, "HUNG_S", 0.5)
    monkeypatch.setattr(heartbeat, "EVERY_S", 0.05)
    store, other, pulse = open_store(hold_lease=True), open_store(), Pulse()
    app = probe.probe("shop", pulse, store.lease)
    with listening(app, Access(), 0) as url, heartbeat.heartbeat(store, pulse):
        pulse.beat("learning")
        wait_until(other.lease.acquire)
        assert get(f"{url}/healthz").status_code == 503
        (beat,) = wait_until(other.heartbeats.read).values()
        assert (beat.age_s > 0.3, beat.holds_lease) == (True, False)
    assert not other.heartbeats.read()


def test_a_dead_workers_heartbeat_stays_until_a_live_one_clears_it(open_store):
    beats = open_store().heartbeats
    beats.send("dead", b"", heartbeats.FORGET_AFTER_S + 1)
    assert beats.read()["dead"].age_s > heartbeats.FORGET_AFTER_S
    beats.send("alive", b"", 0)
    assert list(beats.read()) == ["alive"]
    for number in range(9):
        beats.send(f"crashed {number}", b"", 100 - number)
    beats.send("alive", b"", 0)
    assert list(beats.read()) == ["alive", *(f"crashed {number}" for number in range(4, 9))]


def test_watching_goes_on_while_there_is_no_model(redis_server, open_store, name):
    command = [STARCAST, "status", "--watch", "--redis", redis_server.url, "--name", name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        try:
            assert "PROBLEM: there is no model" in watching.stdout.readline()
            new_engine(store=open_store(hold_lease=True))
            assert any("last hour" in line and "no data" in line for line in watching.stdout)
        finally:
            watching.terminate()
            watching.communicate()
    assert watching.returncode == 0
