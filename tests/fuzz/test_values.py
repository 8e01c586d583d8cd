"""Cells, options and settings: each is understood, or refused with the project's own error."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import click
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import KafkaConsumer, KafkaProducer

from producers import kafka_settings
from producers.dump.cells import StarColumn
from producers.dump.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, written_to_s
from producers.dump.file_names import shown, stem
from producers.dump.scales import infer_scale
from producers.errors import InputError
from producers.scale import Scale
from producers.topics import Topics
from worker.cli.options import Duration

NUMBERS = [
    "0",
    "1",
    "5",
    "12",
    "31",
    "0.5",
    "2021",
    "1e9",
    "1e308",
    "9" * 30,
    "nan",
    "inf",
    "٣",
    "²",
]


def made_of(*pieces):
    """Text that is nearly right gets further into a parser than noise does."""
    return st.lists(st.sampled_from([*pieces, *NUMBERS, "\0", "\udcff"]), max_size=9).map("".join)


@given(made_of(*"/., -+e★☆", " out of ", " stars") | st.text() | st.floats() | st.integers())
def test_a_cell_is_a_finite_star_or_none(cell):
    (star,) = StarColumn().read([cell], errors := {})
    assert star is None or (math.isfinite(star) and not errors)


@given(st.floats(-1e9, 1e9), st.sampled_from(["{}", " {} stars", "{}/10", "{} out of 5"]))
def test_a_written_star_is_read_back(star, form):
    assert StarColumn().read([form.format(star)], {}) == [star]


@given(st.lists(st.integers(0, 10) | st.floats(-1e9, 1e9) | st.floats(), max_size=30))
def test_any_numbers_give_a_scale_that_leaves_out_only_strays(stars):
    scale = infer_scale(np.array(stars, float))
    usable = [star for star in stars if abs(star) <= 1e8]
    off = sum(not scale.low - scale.step < star < scale.high + scale.step for star in usable)
    assert off <= max(2, len(usable) / 5)


@given(
    made_of(*"/.,:-+ TZhms()", "Feb", "Mon", "pm", "UTC", "GMT", " of ", " on ", "10:30", "1/2/21"),
    st.sampled_from([None, DAY_FIRST, MONTH_FIRST, YEAR_FIRST]),
)
def test_any_text_is_a_time_or_no_date(text, order):
    with suppress(ValueError, ArithmeticError):  # which the reader turns into a rejected row
        assert math.isfinite(written_to_s(text, order))


DATES = {
    "%Y-%m-%dT%H:%M:%S%z": None,
    "%Y/%m/%d %H:%M:%S %z": None,
    "%a, %d %b %Y %H:%M:%S %z": None,
    "%B %d, %Y at %I:%M:%S %p GMT%z": None,
    "%d.%m.%Y %H:%M:%S %z": DAY_FIRST,
    "%m/%d/%Y %I:%M:%S %p %z": MONTH_FIRST,
}


@given(
    st.datetimes(datetime(1900, 1, 1), datetime(2199, 1, 1)),
    st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters))),
    st.sampled_from(sorted(DATES)),
)
def test_a_time_that_datetime_writes_is_read_back(moment, zone, form):
    moment = moment.replace(microsecond=0, tzinfo=zone)
    assert datetime.fromtimestamp(written_to_s(moment.strftime(form), DATES[form]), UTC) == moment


@given(made_of(*"./@?#%\n", ".gz", ".CSV", "https://", "%0A"))
def test_any_file_name_can_be_shown_and_has_a_stem(name):
    assert shown(name).isprintable()
    assert stem(name) in name
    assert stem(f"{name}/x.y.csv.gz") == "x.y"


BOUNDS = st.sampled_from([*NUMBERS, "", "-1", "0.1", "1e-6", "999999999.9999"]) | st.floats().map(
    str
)


@given(st.lists(BOUNDS, min_size=1, max_size=4).map(":".join))
def test_a_scale_is_refused_or_has_rising_stars_and_can_be_written(text):
    try:
        scale = Scale.parse(text)
    except InputError:
        return
    assert scale.stars() == sorted(set(scale.stars()))
    assert Scale.parse(str(scale)).stars() == pytest.approx(scale.stars())


@given(made_of(*".-e smhd\n", "ms"))
def test_a_duration_is_finite_or_a_usage_error(text):
    with suppress(click.UsageError):
        assert 0 <= Duration().convert(text, None, None) < math.inf


SETTINGS = sorted(KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG)


@given(st.sampled_from(SETTINGS), made_of(*".:-", "true", "null", "ssl", "math", "pi"))
def test_a_kafka_variable_is_taken_or_refused_and_cannot_undo_the_guarantees(name, text):
    with suppress(InputError):
        settings = kafka_settings.complete({}, {kafka_settings.PREFIX + name.upper(): text})
        assert settings.items() >= kafka_settings.FIXED.items()


TOPICS = made_of(*"._-a \n", "a" * 240, ".reviews")


@given(TOPICS, TOPICS)
def test_topics_are_refused_or_are_five_that_kafka_allows(name, ratings):
    with suppress(InputError):
        topics = set(Topics.of(name, predictions=ratings)) - {".", ".."}
        assert sum(bool(re.fullmatch(r"[\w.-]{1,249}", topic, re.ASCII)) for topic in topics) == 5


@pytest.mark.parametrize("dots", [".", ".."])
def test_a_topic_of_only_dots_is_refused(dots):
    with pytest.raises(InputError, match="no topic named"):
        Topics.of("shop", ratings=dots)
