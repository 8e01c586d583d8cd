from datetime import UTC, datetime, timedelta

import pytest

from producers.errors import InputError
from tests.dumps.reading import as_csv, read

MOMENTS = [datetime(2021, 2, 1, 15, 4, 5, tzinfo=UTC), datetime(2021, 3, 14, 0, 30, tzinfo=UTC)]


@pytest.fixture
def times(save):
    def times(cells, **reading):
        path = save(as_csv([("text", "date"), *(("Fine", cell) for cell in cells)]))
        return read(path, by_time=False, **reading)

    return times


@pytest.mark.parametrize(
    "write",
    [
        *(lambda m, per_s=per_s: int(m.timestamp()) * per_s for per_s in (1, 10**3, 10**6, 10**9)),
        lambda m: m.timestamp() / 86400 + 25569,
        lambda m: (m + timedelta(hours=2)).strftime("%Y-%m-%dT%H:%M:%S+02:00"),
        lambda m: (m - timedelta(hours=7)).strftime("%a %b %d %H:%M:%S -0700 %Y"),
        lambda m: (m + timedelta(hours=2)).strftime("%a %b %d %Y %H:%M:%S GMT+0200 (Summer Time)"),
        "{:%Y%m%d%H%M%S}".format,
        "{:%Y/%m/%d %H:%M:%S}".format,
        "{:%Y-%m-%d %H:%M:%S UTC}".format,
        "{:%d.%m.%Y %H:%M:%S}".format,
        "{:%m/%d/%y %I:%M:%S %p}".format,
        "{:%d-%m-%Y, %H:%M:%S}".format,
        "{:%m %d, %Y %H:%M:%S}".format,
        "{:%d %b %Y %H:%M:%S}".format,
        "{:Reviewed in Canada on %B %d, %Y at %H:%M:%S}".format,
    ],
)
def test_however_a_time_is_written_it_means_the_same(times, write):
    found = times(map(write, MOMENTS)).column("timestamp")
    assert found == ["2021-02-01T15:04:05Z", "2021-03-14T00:30:00Z"]


def test_a_date_order_that_nothing_settles_is_never_guessed(times):
    cells = ["03/03/2021", "01/02/2021"]
    with pytest.raises(InputError, match=r"'01/02/2021' on line 3.*--date-order day-first"):
        times(cells)
    assert times(cells, date_order="day-first").column("timestamp")[1][:10] == "2021-02-01"
    assert times(cells, date_order="month-first").column("timestamp")[1][:10] == "2021-01-02"
    assert times(cells[:1]).column("timestamp")[0][:10] == "2021-03-03"


def test_a_day_above_12_settles_the_rows_before_it_however_many(times, monkeypatch, caplog):
    monkeypatch.setattr("producers.dump.source.BLOCK_BYTES", 1000)
    found = times(["01/02/2021"] * 500 + ["13/02/2021"]).column("timestamp")
    assert [time[:10] for time in found] == ["2021-02-01"] * 500 + ["2021-02-13"]
    assert "dates are day-first" in caplog.text


def test_both_orders_in_one_column_stop_unless_one_is_given(times):
    cells = ["13/02/2021", "14/02/2021", "02/15/2021"]
    with pytest.raises(InputError, match="both orders"):
        times(cells)
    assert [reject.line for reject in times(cells, date_order="day-first").rejects] == [4]


def test_no_time_is_allowed_and_a_wrong_one_is_rejected(times):
    nothing = ["", "NULL", "0001-01-01", "0000-00-00 00:00:00", "0", "-1"]
    wrong = ["last week", "45 days ago", "31 Feb 2021", "12:30", "3. Oktober 2021"]
    found = times([*nothing, "20210101", *wrong])
    assert found.column("timestamp") == [None] * 6 + ["2021-01-01T00:00:00Z"]
    assert [reject.line for reject in found.rejects] == [9, 10, 11, 12, 13]


def test_a_short_date_with_dashes_may_start_with_its_year(times):
    with pytest.raises(InputError, match="day-first or --date-order year-first"):
        times(["14-03-21"])
    assert times(["14-03-21"], date_order="year-first").column("timestamp")[0][:10] == "2014-03-21"
