"""Whatever a file holds, it gives valid reviews or an `InputError`."""

import gzip
import io
import json
import tarfile
import zipfile
from contextlib import suppress
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from producers.dump.columns import parse_overrides
from producers.dump.names import FIELDS
from producers.errors import InputError
from producers.events import Decoder, Review
from tests.dumps.reading import FORMATS, as_csv, as_json_lines, read

SAMPLES = {path.name: path.read_bytes() for path in sorted(FORMATS.iterdir())}
TEXTS = [name for name in SAMPLES if not name.endswith((".gz", ".parquet", ".xlsx"))]
SYNTAX = [
    *(bytes([byte]) for byte in b"\"'\\,;|\t\r\n\0{}[]:-/.<> 09\xff"),
    *(b"null", b"NaN", b"1e999", b"9" * 30, b"\\ud83d", b"\xef\xbb\xbf", b"\t\t", b"[" * 2000),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999), st.integers(0, 8), st.sampled_from(SYNTAX) | st.binary(max_size=4)
    ),
    min_size=1,
    max_size=4,
)
ODD_CELLS = [
    *("", " ", "n/a", "Total", "4", "4,5", "3/5", "7/10", "★★☆", "-1e308", "1e308", "1e-320"),
    *("01/02/2021", "13/02/2021", "2021-03-14", "0001-01-01T00:00+23:59", "20210314", "1e999"),
    *("x" * 1025, "\ud83d", "\udce9", 10**400, 2021, 44269.5, 1_600_000_000),
]
CELLS = st.one_of(
    st.integers(0, 5), st.sampled_from(ODD_CELLS), st.text(max_size=8), st.floats(), st.none()
)
NESTED = st.sampled_from([True, [], [1], {}, {"id": 7}, {"id": {"": None}}, {1: b"\xff"}, 1j])


@pytest.fixture(scope="module")
def read_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "reviews"

    def read_bytes(content, **reading):
        path.write_bytes(content)
        found = read(path, **reading)
        check = Decoder(Review, found.dump.scale).check
        assert [check(review) for review in found.reviews] == found.reviews
        assert len(found.reviews) == found.dump.accepted
        assert len(found.rejects) == found.dump.rejected
        assert json.dumps(found.rejects, ensure_ascii=False).encode()
        return found

    return read_bytes


def rows_in(found):
    return found.dump.accepted + found.dump.rejected + found.dump.copies


def edited(content, edits):
    for place, cut, new in edits:
        at = place % (len(content) + 1)
        content = content[:at] + new + content[at + cut :]
    return content


def overwritten(content, edits):
    """Binary layouts have offsets, so that nothing may move."""
    return edited(content, [(place, len(new), new) for place, _, new in edits])


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


with zipfile.ZipFile(FORMATS / "shop-export.xlsx") as book:
    BOOK = {name: book.read(name) for name in book.namelist()}
BINARY = {
    "parquet": SAMPLES["amazon-2023.parquet"],
    "gzip": gzip.compress(SAMPLES["yelp.json"], mtime=0),
    "zip": zipped({"a.csv": SAMPLES["fine-food.csv"], "b.ss": SAMPLES["tang.ss"]}),
    "tar": tarred({"é.csv": SAMPLES["fine-food.csv"]})[:4096],
}


@given(
    st.sampled_from(TEXTS),
    EDITS,
    st.sampled_from([None, "utf-8", "utf-8", "cp932"]),
    st.sampled_from([150, 700, 10_000]),
    st.booleans(),
)
def test_a_damaged_text_file_is_read_or_refused(
    read_bytes, name, edits, encoding, block_bytes, by_time
):
    with suppress(InputError), patch("producers.dump.source.BLOCK_BYTES", block_bytes):
        read_bytes(edited(SAMPLES[name], edits), encoding=encoding, by_time=by_time)


@given(st.sampled_from(sorted(BINARY)), EDITS)
def test_a_damaged_archive_or_parquet_file_is_read_or_refused(read_bytes, name, edits):
    with suppress(InputError):
        read_bytes(overwritten(BINARY[name], edits), encoding="utf-8")


@given(st.sampled_from([name for name in BOOK if "sheet" in name or "workbook" in name]), EDITS)
def test_a_workbook_with_damaged_xml_is_read_or_refused(read_bytes, part, edits):
    with suppress(InputError):
        read_bytes(zipped(BOOK | {part: edited(BOOK[part], edits)}))


@given(
    st.lists(st.tuples(st.sampled_from(FIELDS), CELLS | NESTED), max_size=6),
    st.sampled_from([repr, lambda record: json.dumps(record, default=str)]),
    st.sampled_from([None, "1:5", "6:9"]),
)
def test_every_record_is_accepted_rejected_or_a_copy(read_bytes, cells, write, scale):
    good = {"reviewer_id": "ann", "text": "Fine", "rating": 4, "timestamp": 1_600_000_000}
    records = [good | {field: cell} for field, cell in cells] + [good | {"rating": 5}] * 2
    with suppress(InputError):
        found = read_bytes("\n".join(map(write, records)).encode(), encoding="utf-8", scale=scale)
        assert rows_in(found) == len(records)


@given(
    st.lists(st.sampled_from([12345, -1.5e30, "text", None, True, [1, {}], {"text": "é"}])),
    st.integers(30, 60),
)
def test_a_json_array_has_the_rows_that_json_finds_wherever_blocks_end(read_bytes, odd, size):
    values = [value for each in odd for value in ({"text": "Fine"}, each)] + [{"text": "Last"}]
    with patch("producers.dump.source.BLOCK_BYTES", size):
        found = read_bytes(json.dumps(values, ensure_ascii=False).encode(), encoding="utf-8")
    assert found.column("text") == [value["text"] for value in values if isinstance(value, dict)]
    assert rows_in(found) == len(values)


@given(
    st.lists(st.text("ab é,;|\t\"'\n{[", max_size=12).map(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;|\t"),
)
def test_what_csv_writes_is_read_back(read_bytes, texts, separator):
    # With tabs and line ends in a text, a quoted TSV can also be a valid unquoted one.
    assume(separator != "\t" or "\t" not in "".join(texts))
    table = as_csv([("text", "rating"), *((text, 3) for text in texts)], delimiter=separator)
    found = read_bytes(table.encode(), encoding="utf-8")
    assert (found.column("text"), found.rejects) == (texts, [])


NAMES = st.sampled_from([*FIELDS, "Text", "text #2", "id", "user.id", "", "2", "@file", "²", "\n"])
ARROW = [
    *(pa.array([4, None], kind) for kind in (pa.int8(), pa.float32(), pa.decimal128(9, 2))),
    *(pa.array([1, 2**62], kind) for kind in (pa.timestamp("ms"), pa.duration("ns"), pa.uint64())),
    *map(pa.array, (["Fine", "5"], [b"\xff", b""], [[1], []], [{"id": 1}, None], [True, None])),
]


@given(st.lists(st.tuples(NAMES, st.sampled_from(ARROW)), max_size=3))
def test_parquet_with_any_columns_is_read_or_refused(read_bytes, columns):
    names, arrays = zip(("text", pa.array(["Fine", "Poor"])), *columns, strict=True)
    pq.write_table(pa.table(list(arrays), names=names), file := io.BytesIO())
    with suppress(InputError):
        assert rows_in(read_bytes(file.getvalue())) == 2


@given(
    st.lists(NAMES | st.text(max_size=5), max_size=4).map(lambda names: [*names, "body"]),
    st.lists(st.builds("{}={}".format, st.sampled_from(FIELDS), NAMES), max_size=2),
    st.booleans(),
)
def test_any_column_names_and_mappings_are_used_or_refused(read_bytes, names, options, is_json):
    rows = [[f"{(n + place) % 4 + 1}.5" for place in range(len(names))] for n in range(3)]
    records = (dict(zip(names, row, strict=True)) for row in rows)
    content = as_json_lines(records) if is_json else as_csv([names, *rows])
    with suppress(InputError):
        found = read_bytes(content.encode(), encoding="utf-8", columns=parse_overrides(options))
        assert rows_in(found) >= len(rows)
