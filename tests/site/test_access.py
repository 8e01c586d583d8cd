"""TLS, SASL and an authorizer, for a user that may create nothing."""

import json

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from tests.driving import error_of, starcast
from tests.servers.launch import wait_until
from tests.site import debezium
from tests.site.debezium import change, row


@pytest.fixture
def grant(live, kafka_server, monkeypatch):
    for variable, value in kafka_server.secure_environment.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv("STARCAST_KAFKA", kafka_server.secure_address)
    monkeypatch.setenv("STARCAST_KAFKA_SASL_PLAIN_USERNAME", "guest")

    def grant(operation, kind, name):
        resource = ResourcePattern(ResourceType[kind], name)
        acl = ACL("User:guest", "*", ACLOperation[operation], ACLPermissionType.ALLOW, resource)
        assert not live.admin.create_acls([acl])["failed"]
        wait_until(lambda: live.admin.describe_acls(acl)[0])

    return grant


def check(*options):
    done = starcast("run", "--check", "--json", *options)
    found = json.loads(done.stdout)
    assert done.returncode == bool(found["problems"])
    return found


def test_check_names_each_right_and_the_least_ones_are_enough(live, grant, name):
    source, guesses, group = f"{name}-theirs", live.topics.predictions, f"{name}-group"
    live.create(source, guesses)
    live.send(source, change("c", row(1, 4)), b"bad", change("c", row(2)))
    options = [f"--reviews-topic={source}", f"--group={group}", *debezium.OPTIONS]
    grant("DESCRIBE", "TOPIC", guesses)
    lacking = [f"Read topic {source}", f"Write topic {guesses}"]
    lacking += [f"Write topic {topic}" for topic in live.topics[3:]] + [f"Read group {group}"]
    for problem, lack in zip(check(*options)["problems"], lacking, strict=True):
        assert f"may not {lack}" in problem

    grant("READ", "TOPIC", source)
    grant("WRITE", "TOPIC", guesses)
    grant("READ", "GROUP", group)
    assert f"would not create {live.topics.dead_letters}" in error_of(starcast("run", *options))
    options += ["--dead-letters-topic=off", "--mismatches-topic=off"]
    assert check(*options)["problems"] == []
    assert group not in [each["group_id"] for each in live.admin.list_groups()]

    done = starcast("run", "--drain", *options)
    assert f"the latest rejected message is {source}:0:1: not valid JSON" in done.stderr
    assert (done.returncode, live.tally().rated, len(live.predictions())) == (0, 1, 2)
    assert [at.offset for at in live.admin.list_group_offsets({group: None})[group].values()] == [3]
    assert {topic for topic in live.admin.list_topics() if name in topic} == {source, guesses}


def test_check_shows_messages_names_fields_and_writes_nothing(live, name, redis_client):
    live.create(source := f"{name}-theirs")
    rows = [{"id": n, "user_id": f"u{n}", "body": "A fine\x1b lamp", "stars": 4} for n in range(3)]
    live.send(source, *rows)
    options = [f"--reviews-topic={source}", "--column=review_id=id", "--column=text=bdy"]
    found = check(*options, f"--ratings-topic={name}-typo", "--column=rating=stars")
    assert found["counts"] == {source: {"review": 3}}
    assert found["problems"] == [
        f"topic {name}-typo is missing; create it, or turn it off",
        "no review has the field 'reviewer_id'; add --column reviewer_id=user_id",
        "no review has the field 'bdy', for its text; add --column text=body",
    ]
    shown = starcast(
        "run", "--check", *options, "--column=text=body", "--reviews-where=id=2"
    ).stdout
    assert f"review at {source}:0:2\n  review_id    '2'\n  text         'A fine\\x1b lamp'" in shown
    assert [topic for topic in live.admin.list_topics() if name in topic] == [source]
    assert redis_client.keys() == []
