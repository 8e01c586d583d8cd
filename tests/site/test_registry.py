"""Bytes from Confluent's own serializers, with schemas from a stand-in for its registry."""

import json
import warnings
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from producers.errors import Away, BadMessage, InputError
from producers.site.registry import PREFIX, Registry
from producers.site.values import decode_value
from tests.servers.launch import wait_until
from tests.site import debezium
from tests.site.registry import PASSWORD, USER, start_registry

with warnings.catch_warnings(action="ignore"):  # of the libraries that Confluent's imports
    from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
    from confluent_kafka.schema_registry.avro import AvroSerializer
    from confluent_kafka.schema_registry.json_schema import JSONSerializer
    from confluent_kafka.serialization import SerializationContext

LOGIN = {f"{PREFIX}USER": USER, f"{PREFIX}PASSWORD": PASSWORD}


def record(name, /, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


STARS = ["null", {"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 1}]
ROW = record("Row", id="long", user_id="string", sku="string", body="string", stars=STARS)
ENVELOPE = record("Envelope", before=["null", ROW], after=["null", "Row"], op="string")


@pytest.fixture
def registry():
    with start_registry() as server:
        yield server


@pytest.fixture
def client(registry):
    login = {"url": registry.url, "basic.auth.user.info": f"{USER}:{PASSWORD}"}
    with SchemaRegistryClient(login) as client:
        yield client


@pytest.fixture
def avro(client):
    def serialize(schema, value, references=()):
        serializer = AvroSerializer(client, Schema(json.dumps(schema), "AVRO", list(references)))
        return serializer(value, SerializationContext(schema["name"], "value"))

    return serialize


def test_avro_with_references_and_a_time_out_of_range(registry, client, avro):
    client.register_schema("shop/user", Schema(json.dumps(record("User", name="string")), "AVRO"))
    uuid, time = (
        {"type": t, "logicalType": n} for t, n in [("string", "uuid"), ("long", "timestamp-millis")]
    )
    schema = record("Review", id=uuid, at=time, by="User")
    value = {"id": UUID(int=1), "at": 2**62, "by": {"name": "Zoë"}}
    framed = avro(schema, value, [SchemaReference("User", "shop/user", 1)])
    expected = {"id": str(UUID(int=1)), "at": 2**62, "by": {"name": "Zoë"}}

    ours, before = Registry(registry.url, LOGIN), registry.requests
    assert decode_value(framed, ours) == decode_value(framed, ours) == expected
    assert registry.requests - before == 2


def test_protobuf_and_unknown_schemas_are_bad_messages_at_one_request_each(registry, client):
    number = client.register_schema("p", Schema('syntax = "proto3"; message R {}', "PROTOBUF"))
    ours = Registry(registry.url, LOGIN)
    for number_, reason in [
        (number, "'Protobuf', which is not supported"),
        (99, "not in the"),
        (2**31, "in no"),
    ] * 3:
        with pytest.raises(BadMessage, match=reason):
            decode_value(number_.to_bytes(5) + b"\0", ours)
    assert registry.requests == 2


@pytest.mark.parametrize("outage", [(500, {}), (429, {}), (404, "a proxy's page"), (200, "Log in")])
def test_any_other_answer_is_an_outage(registry, outage):
    registry.outage = outage
    with pytest.raises(Away, match="not available"):
        decode_value(b"\0\0\0\0\1\0", Registry(registry.url, LOGIN))


def test_a_wrong_password_is_an_error_that_does_not_show_it(registry):
    with pytest.raises(InputError, match=f"{PREFIX}USER") as caught:
        Registry(registry.url.replace("//", "//reader:sesame@"), {}).avro_schema(1)
    assert caught.type is InputError
    assert "sesame" not in str(caught.value)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_damaged_avro_is_a_value_or_a_bad_message(registry, avro, kept_between_examples, data):
    if not kept_between_examples:
        framed = avro(ENVELOPE, {"before": None, "after": debezium.row(7, Decimal(4)), "op": "c"})
        kept_between_examples += framed, Registry(registry.url, LOGIN)
    framed, ours = kept_between_examples
    at = data.draw(st.integers(6, len(framed)))
    try:
        value = decode_value(
            framed[:at] + data.draw(st.binary(max_size=9)) + framed[at + 1 :], ours
        )
    except BadMessage as error:
        value = str(error)
    assert "not valid Avro" in value or value.keys() == {"before", "after", "op"}


@pytest.fixture
def kept_between_examples():
    return []


def test_an_outage_pauses_the_worker_and_makes_no_dead_letter(
    live, registry, client, avro, monkeypatch
):
    def changed(op, number, stars=None):
        side = {
            "before": None,
            "after": None,
            "before" if op == "d" else "after": debezium.row(number, stars),
        }
        return avro(record("Key", id="long"), {"id": number}), avro(ENVELOPE, side | {"op": op})

    schema = {"title": "Row", "type": "object", "properties": {"id": {"type": "integer"}}}
    as_json = JSONSerializer(json.dumps(schema), client)
    framed_json = as_json(debezium.row(4, 2), SerializationContext("json", "value"))
    messages = [changed("c", 1), changed("u", 1, Decimal("4.5")), changed("c", 2), changed("d", 2)]
    messages += [changed("c", 3), (changed("c", 3)[0], None), framed_json]
    live.create_topics()
    live.send(live.topics.reviews, debezium.row(0, 5))
    for variable, value in LOGIN.items():
        monkeypatch.setenv(variable, value)
    live.start("run", f"--schema-registry={registry.url}", *debezium.OPTIONS)
    wait_until(lambda: live.tally().rated)

    registry.outage = 503, {}
    live.send(live.topics.reviews, *messages)
    live.wait_for_log(f"the schema registry at {registry.url} is not available (HTTP 503)")
    assert live.tally().reviews == 1
    registry.outage = None
    wait_until(live.at_rest)
    tally = live.tally()
    assert (tally.rated, tally.sum_of_stars, tally.deleted, tally.pending) == (3, 11.5, 2, 0)
    assert (live.count(live.topics.dead_letters), live.count(live.topics.predictions)) == (0, 5)
    assert PASSWORD not in live.log.read_text()
