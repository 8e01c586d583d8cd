"""Files that once crashed the reader, held it up or were misread. `tests/fuzz` looks for more."""

import io
import json
import tarfile
import time
import tracemalloc
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from producers.dump.file_names import stem
from producers.errors import InputError
from producers.events import MAX_MESSAGE_BYTES, encode
from tests.dumps.reading import as_json_lines, read
from tests.nesting import ever_deeper_json

GOOD = as_json_lines([{"text": "Fine", "rating": 4, "date": "2021-03-14"}] * 3)

BAD_ROWS = {
    "a star that overflows the scale": '{"text": "a", "rating": "-1e308"}',
    "an hour of 30 digits": json.dumps({"text": "a", "date": "9" * 30 + "h"}),
    "a number too long to write": "{'text': 0x" + "f" * 5000 + "}",
    "a complex number that overflows": "{'text': " + "9" * 400 + "+1j}",
}


@pytest.mark.parametrize("what", BAD_ROWS)
def test_it_costs_only_its_row(save, what):
    found = read(save(GOOD + BAD_ROWS[what]))
    assert (len(found.reviews), [reject.line for reject in found.rejects]) == (3, [4])


def test_a_long_python_literal_is_still_read(save):
    text = 'It\'s "5\\5"\n' * 1000 + "é"
    record = {"text": text, "rating": 4.0, "other": [None, True, (-1e-30, b"\xff"), {1: "'"}]}
    assert read(save(repr(record))).column("text") == [text]


def test_json_nested_about_as_deep_as_python_allows_is_no_crash(save):
    for value in ever_deeper_json():
        with suppress(InputError):
            path = save(GOOD + '{"text": ' + value + "}")
            assert len(read(path, encoding="utf-8").rejects) == 1


def test_a_number_that_a_block_cuts_is_one_bad_row(save, monkeypatch):
    path = save('[{"text": "a"}, {"text": "b"}, -1.5e+30]')
    for block_bytes in range(31, 41):
        monkeypatch.setattr("producers.dump.source.BLOCK_BYTES", block_bytes)
        assert [reject.row for reject in read(path).rejects] == ["-1.5e+30"]


def test_a_review_still_fits_a_message_once_it_has_its_time_and_a_new_id(save):
    sizes = range(MAX_MESSAGE_BYTES - 160, MAX_MESSAGE_BYTES - 40, 30)
    long = ({"id": n, "text": "x" * size, "date": "2021-03-14"} for n, size in enumerate(sizes))
    reviews = read(save(as_json_lines(long) + GOOD), encoding="utf-8").reviews
    assert MAX_MESSAGE_BYTES - 100 < max(map(len, map(encode, reviews))) <= MAX_MESSAGE_BYTES


def test_a_repeated_name_does_not_hide_a_column_that_has_its_number(save):
    path = save("text,text #2,text\na,b,c\n")
    assert read(path, columns={"text": "text #3"}).column("text") == ["c"]


def test_parquet_may_repeat_a_name(tmp_path):
    pq.write_table(pa.table([["a"], ["b"]], names=["text", "text"]), path := tmp_path / "r.parquet")
    assert read(path, columns={"text": "text #2"}).column("text") == ["b"]


@pytest.mark.parametrize(("days", "form"), [(1e10, "[h]:mm:ss"), (-1e300, "yyyy-mm-dd")])
def test_a_workbook_with_a_time_that_overflows_is_an_error(save, days, form):
    book = openpyxl.Workbook()
    book.active.append(["text", "date"])
    book.active.append(["Fine", days])
    book.active["B2"].number_format = form
    book.save(content := io.BytesIO())
    with pytest.raises(InputError, match="cannot read"):
        read(save(content.getvalue()))


def test_a_tar_whose_file_has_a_negative_size_is_an_error(save):
    first, second = tarfile.TarInfo("a.csv"), tarfile.TarInfo("b.csv")
    second.size = -tarfile.BLOCKSIZE
    with pytest.raises(InputError, match="damaged"):
        read(save(first.tobuf() + second.tobuf(tarfile.GNU_FORMAT) + bytes(1024)))


ONCE_QUADRATIC = {
    "a run of accents": lambda: "text,rating\na" + "\u0301" * 80_000 + "\u0316" * 80_000 + ",5\n",
    "an f-string": lambda: GOOD + "{'text': f'" + "{x}" * 300_000 + "'}",
}


@pytest.mark.parametrize("what", ONCE_QUADRATIC)
def test_it_takes_little_time(save, what):
    path, start_s = save(ONCE_QUADRATIC[what]()), time.process_time()
    assert read(path).reviews
    assert time.process_time() - start_s < 3


def test_a_name_with_many_extensions_takes_little_time():
    start_s = time.process_time()
    assert stem("a" + ".gz" * 500_000) == "a"
    assert time.process_time() - start_s < 3


GREEDY = {
    "many keys under a long one": [{"text": "a", "k" * 200_000: dict.fromkeys(range(500))}],
    "many rare keys like text": [{f"text {n}": "a" for n in range(1500)}, *[{"stars": 4}] * 5000],
}


@pytest.mark.parametrize("what", GREEDY)
def test_it_takes_little_memory(save, what):
    path = save(as_json_lines(GREEDY[what]))
    tracemalloc.start()
    try:
        assert read(path, encoding="utf-8").reviews
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()
