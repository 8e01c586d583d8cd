"""What each kind of message is taken for."""

import json

import pytest

from producers.errors import BadMessage, InputError
from producers.events import Deletion, Review, Star
from producers.scale import Scale
from producers.site.fields import parse_columns
from producers.site.reader import Reader, Site
from producers.site.where import Where
from producers.topics import Topics
from tests.nesting import ever_deeper_json
from tests.site import debezium
from tests.site.debezium import change, row

UNAVAILABLE = "__debezium_unavailable_value"
LAMP = Review("7", "u1", "lamp", text="A fine lamp")


def read(
    value,
    key=None,
    columns=(),
    stars=(),
    where=(),
    stars_where=(),
    topic="in",
    shared=False,
    doubt=False,
):
    site = Site(*parse_columns(columns, stars), Where(where), Where(stars_where))
    topics = Topics.of("shop", reviews="in", ratings="in" if shared else "stars")
    key, value = (
        x if isinstance(x, bytes | None) else json.dumps(x).encode() for x in (key, value)
    )
    event, doubted = Reader(site, topics, Scale()).read(topic, key, value)
    return doubted if doubt else event


def captured(message, **options):
    key, value = message
    return read(value, key, **{"columns": debezium.COLUMNS} | options)


def test_fields_are_found_by_path_and_read_as_a_dumps_cells():
    value = {
        "Author": {"ID": 12.0},
        "item.sku": "lamp",
        "score": "4,5 stars",
        "title": "Sent from my phone",
        "meta": {"verified": "yes", "price": None},
        "signals": {"age": 3},
        "timestamp": {"seconds": 1},
    }
    columns = ["review_id=@key", "reviewer_id=author.id", "product_id=item.sku", "rating=score"]
    columns += ["text=title", "signals.verified=meta.verified", "signals.price=meta.price"]
    signals = {"age": 3, "verified": 1}
    expected = Review("007", "12", "lamp", None, "Sent from my phone", None, 4.5, signals)
    assert read(value, b"007", columns) == expected


@pytest.mark.parametrize(
    ("key", "name"),
    [(b"7", "@key"), ("7", "@key"), (debezium.key(7, True), "@key"), ({"a": 1, "b": 7}, "@key.b")],
)
def test_the_id_may_be_the_key_and_its_tombstone_agrees(key, name):
    assert read({"text": "Fine"}, key, [f"review_id={name}"]) == Review("7", text="Fine")
    assert read(None, key, [f"review_id={name}"]) == Deletion("7")


@pytest.mark.parametrize(
    ("key", "reason"),
    [(None, "`review_id`"), ({"a": 1, "b": 2}, "@key.id"), (b"\0\0\0\7", "key is neither")],
)
def test_a_key_that_is_no_id_is_a_bad_message(key, reason):
    with pytest.raises(BadMessage, match=reason):
        read({"text": "Fine"}, key, ["review_id=@key"])


@pytest.mark.parametrize(
    ("columns", "stars", "error"),
    [
        (["signals.x=rating"], [], "cannot be a signal"),
        (["rating=stars", "signals.x=Stars"], [], "cannot be a signal"),
        (["product_id=@file"], [], "no @file"),
        ([], ["text=body"], "--ratings-column"),
    ],
)
def test_a_mapping_that_cannot_be_right_is_refused(columns, stars, error):
    with pytest.raises(InputError, match=error):
        parse_columns(columns, stars)


def test_a_star_has_the_reviews_names_or_starcasts_but_no_guess_between_them():
    options = {"columns": debezium.COLUMNS, "topic": "stars"}
    assert read({"id": 7, "stars": 4}, **options) == Star("7", 4)
    assert read({"review_id": 7, "rating": 4}, **options) == Star("7", 4)
    of_its_own_table = {"id": 1, "review_id": 7, "stars": 4}
    with pytest.raises(BadMessage, match="--ratings-column review_id"):
        read(of_its_own_table, **options)
    assert read(of_its_own_table, stars=["review_id=review_id"], **options) == Star("7", 4)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"text": "Fine", "rating": 4}, Review),
        ({"text": None, "rating": 4}, Review),
        ({"reviewer_id": "u", "product_id": "p", "rating": 4}, Review),
        ({"reviewer_id": "u", "rating": 4}, Star),
        ({"reviewer_id": "a-voter", "helpful": True}, type(None)),
    ],
)
def test_on_a_shared_topic_the_fields_tell_what_a_message_is(fields, kind):
    assert type(read({"review_id": 7} | fields, shared=True)) is kind


def test_conditions_take_any_value_of_each_field():
    where = {"where": ["type=new", "type=edit", "by.staff=false"], "stars_where": ["type=star"]}

    def kind(type_, staff=False):
        value = {"review_id": 7, "text": "Hi", "rating": 4, "type": type_, "by": {"staff": staff}}
        return type(read(value, shared=True, **where)).__name__

    found = kind("new"), kind("edit"), kind("new", staff=True), kind("star"), kind("vote")
    assert found == ("Review", "Review", "NoneType", "Star", "NoneType")


def test_a_review_that_is_not_selected_does_not_pass_for_a_star():
    spam = {"review_id": 7, "text": "Buy", "rating": 5, "status": "spam"}
    assert read(spam, where=["status=ok"], shared=True) is None


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("prefix", ["", "after."])
def test_debeziums_changes(wrapped, prefix):
    columns = [column.replace("=", f"={prefix}") for column in debezium.COLUMNS]

    def event(op, after=None, before=None):
        return captured(change(op, after, before, wrapped), columns=columns)

    assert event("c", row(7)) == event("r", row(7)) == LAMP
    assert event("u", row(7, 4), row(7)).rating == 4
    assert event("u", row(7, 4, UNAVAILABLE)) == Star("7", 4)
    assert event("u", row(7, None, UNAVAILABLE)) is None
    assert event("d", before={"id": 7, "body": None}) == Deletion("7")
    assert event("t") is None


def test_a_decimal_is_read_where_its_scale_is_known():
    assert captured(change("c", row(7, "LQ=="), wrapped=True)).rating == 4.5
    assert captured(change("c", row(7, {"scale": 1, "value": "LQ=="}))).rating == 4.5
    with pytest.raises(BadMessage, match=r"decimal\.handling\.mode"):
        captured(change("c", row(7, "LQ==")))


def test_flattened_rows_and_mongodbs_documents():
    assert captured((None, row(7) | {"__deleted": "false"})) == LAMP
    assert captured((None, row(7) | {"__deleted": "true"})) == Deletion("7")
    assert captured((None, row(7, {"scale": 1, "value": "LQ=="}, UNAVAILABLE))) == Star("7", 4.5)
    assert captured((None, {"op": "c", "after": json.dumps(row(7))})) == LAMP


def test_a_deletion_names_its_review_or_is_skipped():
    assert captured((debezium.key(7), None)) == Deletion("7")
    assert captured((debezium.key(7), None), topic="stars") == Deletion("7", of_star=True)
    assert captured((debezium.key(7), None), columns=["review_id=uuid"]) is None

    tables = {"where": ["source.table=reviews", "sku=lamp"], "shared": True}
    assert captured(change("d", before={"id": 7}), **tables) == Deletion("7")
    assert captured(change("d", before={"id": 7}, table="votes"), **tables) is None
    assert captured((debezium.key(7), None), **tables) is None


@pytest.mark.parametrize("name", ["reviewId", "REVIEW_ID", "comment_id", "post_id"])
def test_a_row_of_a_ratings_table_does_not_go_by_its_own_id(name):
    with pytest.raises(BadMessage, match=f"both 'id' and '{name}'"):
        captured(change("c", {"id": 1, name: 7, "stars": 5}), topic="stars")
    unrated = change("c", {"id": 1, name: 7, "stars": None})
    assert captured(unrated, topic="stars", stars=[f"review_id={name}"]) is None


def test_what_looks_like_a_renamed_field_is_a_doubt_and_a_vote_is_none():
    renamed = {"review_id": 7, "content": "The lamp is very fine"}
    assert "words in 'content'" in read(renamed, doubt=True)
    assert "words in 'content'" in read(renamed | {"rating": 4}, doubt=True)
    assert read({"review_id": 7, "at": "2024-05-01 12:00", "helpful": 1}, doubt=True) is None
    no_stars = change("c", {"id": 7, "body": "Fine", "score": 4})
    assert "no field 'stars'" in captured(no_stars, shared=True, doubt=True)


@pytest.mark.parametrize("column", ["text", "rating", "signals.x"])
def test_no_depth_of_nesting_is_more_than_a_bad_message(column):
    for deep in ever_deeper_json():
        value = b'{"review_id": 1, "title": "", "x": %s}' % deep.encode()
        with pytest.raises(BadMessage):
            read(value, None, [f"{column}=x"])


@pytest.mark.parametrize(
    ("value", "reason"), [(b"\0\0\0\0\1\2", "--schema-registry"), (b"\3\0" + bytes(20), "Glue")]
)
def test_a_frame_that_cannot_be_read_is_named(value, reason):
    with pytest.raises(BadMessage, match=reason):
        read(value)
