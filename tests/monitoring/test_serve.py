"""The HTTP API, on a real server."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import msgspec
import pytest
from openapi_spec_validator import validate

from model_store.memory import MemoryStore
from producers.errors import InputError
from producers.events import Review
from producers.synthetic import synthetic_reviews
from tests.driving import feed, new_engine
from tests.monitoring.watching import served, watch
from worker.serve import queue
from worker.serve.access import Access
from worker.serve.charts import SPANS
from worker.serve.listener import listening

ASKED = {"text": "The sound is superb.", "reviewer_id": "reviewer-1", "product_id": "product-1"}
TOKEN = "sixteen-letters-é"
PATHS = ["/", "/status", "/examples", "/metrics", "/docs", "/openapi.json", "/static/try-it.js"]


@pytest.fixture(scope="module")
def engine():
    engine = new_engine()
    watch(engine, synthetic_reviews(2000))
    return engine


@pytest.fixture(scope="module")
def client(engine):
    with served(engine.store) as client:
        yield client


def test_a_prediction_is_the_one_that_the_worker_makes_next_and_nothing_is_stored(
    open_store, redis_client
):
    worker = new_engine(store=open_store(hold_lease=True))
    with served(open_store()) as client:
        for seed in range(3):
            watch(worker, synthetic_reviews(300, seed))
            before = redis_client.info("persistence")["rdb_changes_since_last_save"]
            asked = ASKED | {"review_id": f"r{seed}", "rating": 1}
            one, many = (client.post("/predict", json=body).json() for body in (asked, [asked] * 2))
            assert all(client.get(path).status_code == 200 for path in PATHS)
            # The lease is renewed once a second.
            assert redis_client.info("persistence")["rdb_changes_since_last_save"] <= before + 2
            assert worker.store.header() == worker.header
            (next_one,) = feed(worker, [Review(f"r{seed}", **ASKED)])
            assert [one, one] == many == msgspec.to_builtins([next_one] * 2)


def test_while_a_worker_learns_each_answer_is_of_one_version(open_store):
    worker, review = new_engine(store=open_store(hold_lease=True)), Review("", **ASKED)
    expected = {0: worker.predict([review])[0].predicted_rating}
    with served(open_store()) as client, ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(client.post, "/predict", json=ASKED) for _ in range(150)]
        while not replies[-1].done():
            number = worker.tally.rated
            feed(worker, [Review(number, **ASKED, rating=number % 5 + 1)])
            expected[number + 1] = worker.predict([review])[0].predicted_rating
    found = [reply.result().json() for reply in replies]
    assert len({each["model_version"] for each in found}) > 5
    assert all(each["predicted_rating"] == expected[each["model_version"]] for each in found)


def test_an_explanation_comes_on_request(client):
    plain, explained = (
        client.post(f"/predict?explain={e}", json=ASKED).json() for e in (0, "true")
    )
    why = explained.pop("explanation")
    assert explained == plain
    assert "".join(piece["text"] for piece in why["text"]) == ASKED["text"]


@pytest.mark.parametrize(
    ("query", "body", "status", "reason"),
    [
        ("", b"{", 400, "not valid JSON"),
        ("", b'{"text": "\\ud83d"}', 400, "not valid JSON"),
        ("", b'[{"text": ""}, {"text": 5}]', 400, "$[1].text"),
        ("", b'{"review": "good"}', 400, "review 1 has no `text`"),
        ("", b'{"x": ' + b"[" * 500_000, 400, "nested too deeply"),
        ("", json.dumps({"reviewer_id": "r" * 1025}), 400, "length <= 1024"),
        ("?explain=1", json.dumps({"text": "\ufdfa" * 4000}), 400, "once normalised"),
        ("?explain=maybe", b"{}", 400, "true or false"),
        ("", json.dumps([ASKED] * 1001), 413, "1000 reviews"),
        ("?explain=true", json.dumps([ASKED] * 21), 413, "20 reviews with explain"),
        ("", iter([b" " * (1 << 20)] * 5), 413, "4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_request_is_refused_with_its_cause(client, query, body, status, reason):
    reply = client.post(f"/predict{query}", content=body)
    assert (reply.status_code, reason in reply.json()["error"]) == (status, True), reply.text


def test_the_openapi_document_is_valid_and_its_example_works(client):
    document = client.get("/openapi.json").json()
    validate(document)
    body = document["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
    answer = client.post("/predict?explain=true", json=body["example"]).json()
    assert answer.keys() == document["components"]["schemas"]["Explained"]["properties"].keys()
    assert all(field in client.get("/docs").text for field in answer)


@pytest.mark.parametrize("scale", ["1:10", "0.5:5:0.5", "0:100"])
def test_a_model_with_one_star_has_a_dashboard_even_once_nothing_learns(scale):
    engine = new_engine(scale=scale)
    watch(engine, [Review("r", text="fine", rating=1)])
    with served(engine.store, heartbeats=None) as client:
        for span in SPANS:
            assert 'aria-label="Error over time"' in client.get("/", params={"span": span}).text
        assert "starcast_learning" not in client.get("/metrics").text


def test_a_stuck_model_turns_requests_away_and_holds_up_no_other_path(engine, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr(
        engine.store, "view", lambda ids, view=engine.store.view: go_on.wait() and view(ids)
    )
    monkeypatch.setattr(queue, "MAX_REQUESTS", 50)
    with served(engine.store) as client, ThreadPoolExecutor(51) as pool:
        replies = [pool.submit(client.post, "/predict", json=ASKED) for _ in range(51)]
        try:
            assert "50 requests are under way" in next(as_completed(replies)).result().text
            assert client.get("/healthz").status_code == 200
            assert sum(reply.done() for reply in replies) == 1
        finally:
            go_on.set()
        assert sorted(reply.result().status_code for reply in replies) == [200] * 50 + [503]


def test_with_no_model_it_says_so_and_is_not_healthy():
    with served(MemoryStore()) as client:
        replies = client.get("/"), client.get("/healthz"), client.post("/predict", json=ASKED)
        assert [(r.status_code, "no model" in r.text) for r in replies] == [(503, True)] * 3
        assert 'starcast_model_up{model="shop"} 0.0' in client.get("/metrics").text


def test_with_a_token_all_but_the_health_check_need_it(engine):
    with served(engine.store, access=Access(token=TOKEN)) as client:
        assert client.get("/healthz").status_code == 200
        assert {client.get(path).status_code for path in PATHS} == {401}
        assert client.post("/predict", json=ASKED).status_code == 401
        for offered, status in (
            (f"Bearer {TOKEN}", 200),
            (f"Bearer {TOKEN}x", 401),
            ("Basic é", 401),
        ):
            assert (
                client.get("/", headers={"Authorization": offered.encode()}).status_code == status
            )
        assert client.get("/", auth=("anyone", TOKEN)).status_code == 200
        assert client.get("/", auth=(TOKEN, "")).status_code == 401


def test_with_no_token_a_strangers_domain_is_refused(engine):
    ours = ["localhost:8000", "127.0.0.1", "[::1]:80", "[::1]", "serve:8000", "Stars.example:1"]
    with served(engine.store, access=Access(names=["stars.example"])) as client:
        for host in [
            *ours,
            "evil.example",
            "127.0.0.1.evil.example:8000",
            "localhost.evil.example",
        ]:
            status = client.get("/status", headers={"Host": host}).status_code
            assert status == (200 if host in ours else 403), host


def test_it_does_not_listen_beyond_loopback_unasked_or_on_a_port_in_use():
    with pytest.raises(InputError, match="set STARCAST_TOKEN, or add --no-token"):
        listening(None, Access("0.0.0.0"), 0).__enter__()
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        listening(None, Access(), taken.getsockname()[1]).__enter__()
