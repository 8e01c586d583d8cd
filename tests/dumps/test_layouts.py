import csv
import datetime
import io
import json
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producers.dump.layouts.lines import MAX_ROW_BYTES
from producers.errors import InputError
from producers.events import MAX_MESSAGE_BYTES
from tests.dumps.reading import FORMATS, as_csv, as_json_lines, read

EXPECTED = list(map(json.loads, (FORMATS / "expected.jsonl").read_bytes().splitlines()))
LACKS = {
    "amazon-2018-array.json": ["review_id"],
    "amazon-2018-indented.json": ["review_id"],
    "amazon-2018.json.gz": ["review_id"],
    "amazon-2023.parquet": ["review_id"],
    "python-literal.json": ["review_id", "title"],
    "snap-blocks.txt": ["review_id"],
    "tang.ss": ["review_id", "title", "timestamp"],
    "yelp.json": ["title"],
}
TABLE = [list(EXPECTED[0]), *(list(review.values()) for review in EXPECTED)]
CSV = as_csv(TABLE, lineterminator="\n")
JSON_LINES = as_json_lines(EXPECTED)


def fields_of(reviews, lacking=()):
    return [{k: getattr(r, k) for k in EXPECTED[0] if k not in lacking} for r in reviews]


@pytest.mark.parametrize("file", sorted(FORMATS.iterdir()), ids=lambda file: file.name)
def test_each_layout_gives_the_expected_reviews_with_no_flags(file):
    lacking = LACKS.get(file.name, [])
    found = read(file)
    expected = [{k: v for k, v in review.items() if k not in lacking} for review in EXPECTED]
    if "timestamp" in lacking:
        expected = [expected[n] for n in (3, 1, 2, 4, 0, 5)]
    rated = [review for review in found.reviews if review.rating is not None]
    assert fields_of(rated, lacking) == expected
    assert len(set(found.column("review_id"))) == 6 + (file.name == "shop-export.csv")
    assert (str(found.dump.scale), found.rejects) == ("1:5", [])


RESAVED = {
    "semicolons": as_csv(TABLE, delimiter=";"),
    "tabs": as_csv(TABLE, delimiter="\t"),
    "bars, all quoted": as_csv(TABLE, delimiter="|", quoting=csv.QUOTE_ALL),
    "backslashes": as_csv(TABLE, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "old Mac": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "empty rows": CSV.replace("\n", "\n\n  \n,,,,,,\n"),
    "a title and details": "Reviews, all products\nDate,2021-06-01\nsep=,\n\n" + CSV,
    "capitals and spaces": as_csv(
        [[f" {n.upper().replace('_', ' ')} " for n in TABLE[0]], *TABLE[1:]]
    ),
    "an index and a last separator": as_csv([n or "", *row, ""] for n, row in enumerate(TABLE)),
    "a line break in the header": CSV.replace("rating", '"Rating\n(1-5)"', 1),
    "a list in each line": as_json_lines(r | {"items": [{"id": 1}]} for r in EXPECTED),
    "UTF-8 with a mark": CSV.encode("utf-8-sig"),
    "UTF-16": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "Windows-1252": CSV.encode("cp1252"),
    "JSON Lines from PowerShell": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "objects on one line": JSON_LINES.replace("\n", ""),
    "an object on each line of an array": "[\n" + JSON_LINES.replace("}\n", "},\n") + "]\n",
    "a wrapper": json.dumps({"meta": {"n": 6}, "reviews": EXPECTED, "next": None}),
    "two wrappers deep": json.dumps({"result": {"items": EXPECTED}}, indent=2),
    "nested": as_json_lines(
        {
            "review": {k: v for k, v in r.items() if k != "reviewer_id"},
            "user": {"id": r["reviewer_id"]},
        }
        for r in EXPECTED
    ),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_file_saved_another_way_gives_the_same_reviews(save, how):
    found = read(save(RESAVED[how]))
    assert (fields_of(found.reviews), found.rejects) == (EXPECTED, [])


WRITERS = {
    "lines": as_json_lines,
    "array": json.dumps,
    "indented": lambda rs: "\n".join(json.dumps(r, indent=1, ensure_ascii=False) for r in rs),
    "literals": lambda rs: "".join(f"{r!r}\n" for r in rs),
    "csv": lambda rs: as_csv([rs[0], *(r.values() for r in rs)]),
    "tsv": lambda rs: as_csv([rs[0], *(r.values() for r in rs)], delimiter="\t"),
}


@settings(max_examples=150)
@given(
    st.lists(st.text('ab é😀,;"\\\n{}[]', max_size=30).map(str.strip), min_size=3, max_size=30),
    st.sampled_from(sorted(WRITERS)),
    st.integers(400, 600),
)
def test_any_texts_survive_wherever_the_blocks_end(texts, writer, block_bytes):
    records = [{"review_id": f"r{n}", "text": text, "rating": 3} for n, text in enumerate(texts)]
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("producers.dump.source.BLOCK_BYTES", block_bytes),
    ):
        (path := Path(folder, "reviews")).write_bytes(WRITERS[writer](records).encode())
        found = read(path, encoding="utf-8")
    assert (found.column("text"), found.rejects) == (texts, [])


def test_a_stray_quote_costs_only_its_own_row(save):
    found = read(save('text,rating\nfirst,1\n"open,2\n"two\nlines",3\nshort\n"6"" wide",4\n'))
    assert found.column("text") == ["first", "two\nlines", '6" wide']
    assert [(r.line, r.row) for r in found.rejects] == [(3, '"open,2'), (6, "short")]


def test_in_an_unquoted_tsv_two_quotes_do_not_join_the_rows_between_them(save):
    texts = ['"Opens', "between", 'closes at 12"', '"Great"']
    assert (
        read(save("text\trating\n" + "".join(f"{t}\t5\n" for t in texts))).column("text") == texts
    )


def test_quotes_that_never_close_are_refused_quickly(save):
    with pytest.raises(InputError, match="quotes do not close"):
        read(save("text,rating\n" + 'a","\n' * 100_000))


def test_each_bad_line_of_json_is_rejected_with_its_number_and_reason(save):
    bad = [
        "oops",
        "[1]",
        '{"text": "cut',
        "{'text': __import__('os')}",
        '{"other": 1}',
        '{"text": ["a list"]}',
        '{"text": "%s"}' % ("x" * MAX_MESSAGE_BYTES),
        '{"text": "%s"}' % ("x" * 3 * MAX_ROW_BYTES),
        '{"text": ' + "[" * 100_000,
    ]
    found = read(save(JSON_LINES * 2 + "\n".join(bad) + "\n" + JSON_LINES))
    assert [reject.line for reject in found.rejects] == list(range(13, 22))
    assert ["size limit" in reject.reason for reject in found.rejects[5:8]] == [False, True, True]
    assert len(found.reviews) + found.dump.copies == 18


def test_one_odd_record_costs_only_itself(save):
    found = read(save(as_json_lines([{"text": "a", "rating": {"value": 4}}]) + JSON_LINES))
    assert (fields_of(found.reviews), [reject.line for reject in found.rejects]) == (EXPECTED, [1])


def test_a_row_of_totals_is_no_review(save):
    assert [reject.reason for reject in read(save(CSV + "Total,,,,,3.3,\n")).rejects] == [
        "is a row of totals"
    ]


def test_what_python_writes_as_json_is_read(save):
    found = read(save(as_json_lines([{"text": "cut \ud83d", "rating": float("nan")}])))
    assert (found.column("text"), found.column("rating")) == (["cut \ufffd"], [None])


def test_a_key_that_first_comes_late_is_still_taken(save):
    early = as_json_lines([{"text": "x" * 1000}] * 3000)
    assert read(save(early + '{"text": "y", "stars": 4}')).column("rating")[-2:] == [None, 4]


@pytest.mark.parametrize(
    "content", [json.dumps(EXPECTED), json.dumps({"reviews": EXPECTED, "count": 6})]
)
def test_json_cut_anywhere_in_its_second_half_is_an_error(save, content):
    for end in [*range(len(content) // 2, len(content), 37), content.rindex("]"), len(content) - 1]:
        with pytest.raises(InputError, match="truncated"):
            read(save(content[:end]))


def test_a_byte_of_another_encoding_past_the_first_block_costs_its_row_and_names_the_flag(save):
    path = save(b"text,rating\n" + (b"x" * 1000 + b",5\n") * 3000 + b"tr\xe8s bien,4\n")
    (reject,) = read(path).rejects
    assert (reject.line, "--encoding" in reject.reason) == (3002, True)
    assert read(path, encoding="cp1252", by_time=False).column("text")[-1] == "très bien"


def test_snap_has_values_over_several_lines_and_anonymous_reviewers(save):
    block = "review/userId: unknown\n\nreview/score: 13/20\nreview/text: one\ntwo: three\n\n"
    found = read(save(f"{block}product/productId: lamp\n{block}"))
    assert found.column("product_id") == [None, "lamp"]
    assert [(r.reviewer_id, r.text, r.rating) for r in found.reviews] == [
        (None, "one\ntwo: three", 13)
    ] * 2


def test_snaps_anonymous_reviewer_is_nobody_whatever_the_keys_case(save):
    found = read(save("REVIEW/USERID: unknown\nREVIEW/TEXT: Fine\n"))
    assert found.column("reviewer_id") == [None]


def test_a_table_with_no_header_needs_its_columns_by_place(save):
    path = save("5\tBright\tLight, cheap, small, flat\n1\tDim\tPoor\n")
    with pytest.raises(InputError, match=re.escape("--column text=3")):
        read(path)
    assert read(path, columns={"rating": "1", "text": "3"}).column("rating") == [5, 1]


def test_a_workbook_gives_each_sheet_of_reviews_and_their_own_row_numbers(save, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Product", "Rating"])
    book.active.append(["all", 4.2])
    for year in (2020, 2021):
        sheet = book.create_sheet(str(year))
        rows = [
            ["Export"],
            [],
            ["User", "Text", "Stars", "Date"],
            [7, "Fine", 4, datetime.date(year, 1, 2)],
            [],
            [8, "Odd", "?", None],
        ]
        for number, row in enumerate(rows, 2):
            for place, cell in enumerate(row, 2):
                sheet.cell(number, place, cell)
    book.save(content := io.BytesIO())
    found = read(save(content.getvalue(), "book.xlsx"))
    assert [(r.reviewer_id, r.timestamp[:10]) for r in found.reviews] == [
        ("7", "2020-01-02"),
        ("7", "2021-01-02"),
    ]
    assert [(r.file[-6:], r.line) for r in found.rejects] == [("'2020'", 7), ("'2021'", 7)]
    assert "left out the sheet 'Sheet'" in caplog.text


def test_parquet_as_pandas_and_spark_write_it(tmp_path):
    columns = {
        "user": pa.array([{"id": 12.0}, {"id": float("nan")}]),
        "text": pa.array([b"caf\xc3\xa9", None]),
        "rating": pa.array([4.1, None], pa.float32()),
        "time": pa.array([1_600_000_000_000_000_001] * 2, pa.timestamp("ns", "Asia/Tokyo")),
    }
    pq.write_table(pa.table(columns), tmp_path / "r.parquet")
    found = read(tmp_path / "r.parquet")
    assert [(r.reviewer_id, r.text, r.rating, r.timestamp) for r in found.reviews] == [
        ("12", "café", 4.1, "2020-09-13T12:26:40Z"),
        (None, "", None, "2020-09-13T12:26:40Z"),
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("text,rating\n", "found no reviews in"),
        ("<!DOCTYPE html>\n<body>\nSign in\n", "is a web page"),
        ('{"text":{"0":"a","1":"b"},"rating":{"0":5,"1":1}}', 'orient="records"'),
        ("a,b\n1,2\n", "no text and no rating among its columns: 'a', 'b'"),
        ("// note\n" + json.dumps(EXPECTED), "starts on line 1 with '// note"),
        ("text,rating\nfine,good\npoor,bad\nso so,3\n", "2 of the 3 rows.*--column rating=NAME"),
        ("text,rating\n" + "a,b,5\n" * 50_000, "25,001 of the 50,000.*not in quotes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_of_something_else_is_an_error_that_names_the_cause(save, content, reason):
    with pytest.raises(InputError, match=reason):
        read(save(content))
