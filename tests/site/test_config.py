"""`--config`, and the times that `seek` and `--from` take."""

import os
import time

import pytest

from tests.driving import in_process, in_process_json, write_dump
from worker.cli.options import When


@pytest.fixture
def replay(tmp_path):
    dump, config = tmp_path / "dump.jsonl", tmp_path / "starcast.toml"
    write_dump(dump, []).write_text('{"a": "Fine", "b": 4, "c": {"d": 1}}')

    def replay(text):
        config.write_text(text, "utf-8-sig")
        return "replay", dump, "--config", config

    return replay


def test_flags_and_variables_go_before_the_file_and_other_commands_options_pass(
    replay, monkeypatch
):
    monkeypatch.setattr(os, "environ", {"STARCAST_KAFKA_CLIENT_ID": "theirs"})
    command = replay("""
        scale = "0:10"
        dimensions = 2
        content_only = true
        reviews-topic = "for run alone"
        column = { text = "a", rating = "b", signals.n = "c.d" }
        kafka-settings = { "linger.ms" = 5, client_id = "ours" }
    """)
    found = in_process_json(*command)
    assert [found[key] for key in ("scale", "dimensions", "content_only")] == ["0:10", 2, True]
    assert os.environ["STARCAST_KAFKA_CLIENT_ID"] == "theirs"
    assert os.environ["STARCAST_KAFKA_LINGER_MS"] == "5"
    os.environ["STARCAST_SCALE"] = "1:9"
    found = in_process_json(*command, "--dimensions=1")
    assert (found["scale"], found["dimensions"], found["rated"]) == ("1:9", 1, 1)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('review-topic = "a"', "is it 'reviews-topic'?"),
        ("accept-loss = true", "no option that"),
        ("scale = 1:5", "line 1"),
        ("scale = [1, 5]", "one text or number"),
        ("dimensions = 2.5", "not a valid integer"),
    ],
)
def test_a_wrong_file_is_refused(replay, text, error):
    assert error in in_process(*replay(text), fails=True)


def test_help_shows_no_password_and_publish_takes_no_topic_from_the_file(replay):
    *_, config = replay('redis = "redis://:hunter2@nowhere"\nreviews-topic = "theirs"')
    assert "hunter2" not in in_process("run", "--config", config, "--help")
    assert "a site's own" in in_process("publish", "--synthetic=1", "--config", config, fails=True)


def test_times():
    when = When()
    assert when("2024-05-01") == when("2024-05-01T02:00+02:00") == 1714521600
    assert when("2h") == pytest.approx(time.time() - 7200, abs=60)
    assert "is not earliest, latest" in in_process("seek", "1714521600", fails=True)
