import bz2
import gzip
import lzma
from itertools import chain

import pytest

from producers.dump import Dump
from producers.errors import InputError
from producers.events import MAX_MESSAGE_BYTES, encode
from producers.scale import Scale
from producers.synthetic import synthetic_reviews

REVIEWS = list(synthetic_reviews(100))
LINES = b"".join(encode(review) + b"\n" for review in REVIEWS)


@pytest.fixture
def read(tmp_path):
    def read(content, suffix="", scale="1:5", **options):
        path = tmp_path / f"reviews.jsonl{suffix}"
        path.write_bytes(content)
        dump = Dump([str(path)], Scale.parse(scale), **options)
        return list(chain.from_iterable(dump.chunks())), dump.rejected

    return read


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (LINES.rstrip(), ""),
        (b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n \r\n"), ""),
        (gzip.compress(LINES), ".gz"),
        (bz2.compress(LINES), ".bz2"),
        (lzma.compress(LINES), ".xz"),
    ],
    ids=["no last line end", "from Windows", "gz", "bz2", "xz"],
)
def test_the_same_reviews_are_read_however_they_were_saved(read, content, suffix):
    assert read(content, suffix) == (REVIEWS, 0)


def test_a_bad_line_is_counted_named_and_skipped(read, caplog):
    too_long = b'{"review_id": "big", "text": "%s"}\n' % (b"x" * 3 * MAX_MESSAGE_BYTES)
    assert read(too_long + b"oops\n" + LINES) == (REVIEWS, 2)
    assert "line 1: larger than the size limit" in caplog.text
    assert "line 2: not valid JSON" in caplog.text


def test_a_truncated_archive_is_an_error_and_not_a_shorter_result(read):
    with pytest.raises(InputError, match="cannot read"):
        read(gzip.compress(LINES)[:-20], ".gz")


@pytest.mark.parametrize("content", [b"", b"id,text\n1,fine\n", b"1,fine\n" * 500 + LINES])
def test_a_file_of_something_else_is_an_error(read, content):
    with pytest.raises(InputError, match="JSON Lines"):
        read(content)


def test_many_stars_off_a_scale_that_nobody_gave_are_an_error(read):
    assert read(LINES, scale="1:4")[1] == sum(review.rating == 5 for review in REVIEWS)
    with pytest.raises(InputError, match="--scale"):
        read(LINES, scale="1:4", scale_is_a_guess=True)
    with pytest.raises(InputError, match="have a star off the --scale"):
        read(LINES, scale="0:1")
