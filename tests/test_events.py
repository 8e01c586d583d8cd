import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.errors import BadMessage, InputError
from producers.events import MAX_MESSAGE_BYTES, Decoder, Review, Star, encode
from producers.scale import Scale

REVIEWS, STARS = Decoder(Review, Scale()), Decoder(Star, Scale())


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"five stars", "not valid JSON"),
        (b'{"review_id": "\xff"}', "UTF-8"),
        (b"[1]", "Expected `object`"),
        (b'{"text": "fine"}', "missing required field `review_id`"),
        (b'{"review_id": ""}', "`review_id` is empty"),
        (b'{"review_id": 1.5}', "review_id"),
        (b'{"review_id": "%s"}' % (b"x" * 1025), "length <= 1024"),
        (b'{"review_id": "r", "rating": NaN}', "not valid JSON"),
        (b'{"review_id": "r", "rating": "nan"}', "rating nan is off the scale 1:5"),
        (b'{"review_id": "r", "rating": 6}', "rating 6 is off the scale 1:5"),
        (b'{"review_id": "r", "rating": true}', "rating"),
        (b'{"review_id": "r", "x": ' + b"[" * 500_000, "nested too deeply"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "size limit"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_message_is_refused_with_its_reason(message, reason):
    with pytest.raises(BadMessage, match=reason):
        REVIEWS.decode(message)


def test_a_star_needs_its_rating():
    with pytest.raises(BadMessage, match="`rating`"):
        STARS.decode(b'{"review_id": "r"}')


def test_unknown_fields_nulls_a_byte_order_mark_and_a_quoted_star_are_fine():
    message = b'\xef\xbb\xbf{"review_id": "007", "title": null, "rating": "4.5", "votes": [1]}'
    assert REVIEWS.decode(message) == Review("007", rating=4.5)


def test_a_nan_star_is_not_written_as_no_star():
    with pytest.raises(BadMessage, match="not a finite number"):
        encode(Review("r", rating=math.nan))


@given(st.integers(0, 60), st.binary(max_size=8))
def test_a_damaged_message_raises_nothing_but_bad_message(at, damage):
    whole = b'{"review_id": "r1", "text": "caf\\u00e9", "rating": 4, "x": [{}]}'
    with contextlib.suppress(BadMessage):
        review = REVIEWS.decode(whole[:at] + damage + whole[at + 1 :])
        assert review.rating is None or 1 <= review.rating <= 5


@pytest.mark.parametrize(
    ("text", "size"), [("1:5", 5), ("0.5:5:0.5", 10), ("80:100", 21), ("-1:1:0.1", 21), ("0:1", 2)]
)
def test_a_scale_is_written_as_it_was_read(text, size):
    scale = Scale.parse(text)
    assert (str(scale), scale.size, scale.stars()[-1]) == (text, size, scale.high)


@pytest.mark.parametrize(
    "text", ["5", "1-5", "5:1", "1:1", "1:5:0", "1:5:3", "1:5:inf", "nan:5", "0:5000", "1:2:3:4"]
)
def test_a_scale_that_makes_no_sense_is_refused(text):
    with pytest.raises(InputError, match="scale"):
        Scale.parse(text)
