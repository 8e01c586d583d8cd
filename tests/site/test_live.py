"""A site's own topics and fields, on the real broker."""

import re
import textwrap
from pathlib import Path

import pytest

from tests.driving import starcast_json
from tests.site import debezium
from tests.site.debezium import change, row

GUIDE = Path(__file__).parents[2] / "docs" / "your-kafka.md"


def counts(status, *names):
    return tuple(status[name] for name in names)


def test_one_topic_of_nested_events_keyed_by_id(live, name):
    def event(kind, **data):
        return b"r1", {"meta": {"type": kind}, "data": data}

    live.create(topic := f"{name}-events")
    posted = event("posted", body="A fine lamp", user={"id": 5}, sku="lamp")
    reply = event("reply", body="Thank you", user={"id": 6})
    live.send(topic, posted, reply, event("rated", score="4/5"), event("seller-rated", score=1))
    columns = ["review_id=@key", "reviewer_id=data.user.id", "text=data.body", "rating=data.score"]
    status = live.drain(
        f"--reviews-topic={topic}",
        "--reviews-where=meta.type=posted",
        "--ratings-where=meta.type=rated",
        *(f"--column={column}" for column in columns),
    )
    assert counts(status, "reviews", "rated", "skipped", "edits", "rejected") == (1, 1, 2, 0, 0)
    assert live.tally().sum_of_stars == 4
    assert [(p["review_id"], p["reviewer_id"]) for p in live.predictions()] == [("r1", "5")]
    assert live.topics.ratings not in live.admin.list_topics()


def test_by_default_a_helpful_vote_neither_replaces_a_review_nor_stands_for_one(live):
    def vote(review_id):
        return {"review_id": review_id, "reviewer_id": "a-voter", "helpful": True}

    live.create_topics()
    review = {"review_id": "r", "reviewer_id": "author", "text": "A fine lamp"}
    live.send(live.topics.reviews, vote("r"), review, vote("r"), vote("r") | {"product_id": "p"})
    live.send(live.topics.ratings, {"review_id": "r", "rating": 5})
    assert counts(live.drain(), "reviews", "rated", "edits", "skipped") == (1, 1, 0, 2)
    assert [prediction["reviewer_id"] for prediction in live.predictions()] == ["author"]
    live.store.load()
    assert list(map(bool, live.store.rows("reviewers", ["author", "a-voter"]))) == [True, False]


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_guides_file_follows_a_debezium_topic_through_a_new_snapshot(
    live, name, tmp_path, wrapped
):
    def changed(op, after=None, before=None):
        return change(op, after, before, wrapped)

    config, topic = tmp_path / "starcast.toml", f"{name}.public.reviews"
    text = re.search(r"```toml\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
    config.write_text(textwrap.dedent(text).replace("shop.public.reviews", topic))
    live.create(topic)
    live.send(
        topic,
        *(changed("r", row(1, 5)), changed("c", row(2)), changed("c", row(3))),
        changed("u", row(2, "LQ==" if wrapped else 4.5, "__debezium_unavailable_value")),
        *(changed("d", before={"id": 3}), (debezium.key(3, wrapped), None)),
        *(changed("c", row(4)), (debezium.key(4, wrapped), None), changed("c", row(5))),
    )
    assert starcast_json("run", "--config", config, "--check")["problems"] == []
    status = live.drain("--config", config, "--horizon=0s")
    assert counts(status, "reviews", "rated", "deleted", "expired", "edits") == (5, 2, 2, 1, 0)

    live.send(topic, changed("r", row(1, 5)), changed("r", row(2, 4)), changed("r", row(5, 1)))
    status = live.drain("--config", config)
    assert counts(status, "rated", "pending", "rejected") == (3, 0, 0)
    assert live.tally().sum_of_stars == 5 + 4.5 + 1
