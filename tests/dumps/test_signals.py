import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from producers.errors import InputError
from tests.dumps.reading import as_csv, as_json_lines, read

# The last has a name that no row before it has.
SIGNALS = [{"score": 0.5, "verified": True}, None] * 20 + [{"late": -3}]
RECORDS = [{"text": f"t{n}", "overall": 3, "signals": each} for n, each in enumerate(SIGNALS)]


def test_starcasts_own_signals_are_read_from_any_layout(save, tmp_path):
    names = "score", "verified", "late"
    spread = [[r["text"], 3, *map((r["signals"] or {}).get, names)] for r in RECORDS]
    as_text = [[r["text"], 3, json.dumps(r["signals"])] for r in RECORDS]
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "struct.parquet")
    for path in [
        save(as_json_lines(RECORDS), "a.jsonl"),
        save(json.dumps(RECORDS, indent=1), "b.json"),
        save(
            as_csv([["text", "overall", *(f"signals.{name}" for name in names)], *spread]), "c.csv"
        ),
        save(as_csv([["text", "overall", "signals"], *as_text]), "d.csv"),
        tmp_path / "struct.parquet",
    ]:
        assert read(path, scale="1:5", by_time=False).column("signals") == SIGNALS, path
        assert not any(read(path, scale="1:5", columns={"signals": ""}).column("signals"))


def test_any_column_is_made_a_signal_and_is_then_no_other_field(save):
    cells = ["Y", "no", "TRUE", "4,5", "1,234.5", "", "N/A", "1e-3", "1,234", "five"] + ["1"] * 30
    path = save(
        as_csv([["text", "Score", "stars"], *([f"t{n}", c, 4] for n, c in enumerate(cells))])
    )
    found = read(path, scale="1:5", by_time=False, columns={"signals.s": "score"})
    values = [each and each["s"] for each in found.column("signals")]
    assert values[:8] == [1, 0, 1, 4.5, 1234.5, None, None, 0.001]
    assert set(found.column("rating")) == {4}
    assert ["comma" in reject.reason for reject in found.rejects] == [True, False]


@pytest.mark.parametrize(
    ("columns", "says"),
    [
        ({"signals.s": "stars", "rating": "stars"}, "would give each star away"),
        ({"signals.s": "stars"}, "would give each star away"),
        ({"signals.s": "missing"}, "names none of its columns"),
        ({"signals.s": "text", "text": "text"}, "wrong column is taken for the signals.s"),
    ],
)
def test_a_wrong_column_is_named(save, columns, says):
    with pytest.raises(InputError, match=says):
        read(save(as_csv([["text", "stars"], *[["Fine", 4]] * 50])), columns=columns)
