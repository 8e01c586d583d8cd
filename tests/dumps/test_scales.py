import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.dump.scales import infer_scale
from producers.errors import InputError
from tests.dumps.reading import as_csv, read

FIVE = {1: 200, 2: 250, 3: 800, 4: 2000, 5: 7000}
TEN = {star: 60 * star for star in range(1, 11)}
WINE = dict(
    zip(
        range(80, 101),
        [4, 7, 18, 30, 65, 95, 126, 169, 172, 122, 154, 114, 96, 65, 38, 15, 5, 2, 1, 0, 1],
        strict=True,
    )
)


def inferred(counts):
    return str(infer_scale(np.repeat(list(counts), list(counts.values())).astype(float)))


@pytest.mark.parametrize(
    ("counts", "scale"),
    [
        (FIVE, "1:5"),
        (FIVE | {3.5: 10, 4.5: 20}, "1:5:0.5"),
        (FIVE | {0.5: 2, 3.5: 10, 4.5: 20}, "0.5:5:0.5"),
        (FIVE | {3.7: 30}, "1:5"),
        (TEN, "1:10"),
        (TEN | {0: 12}, "0:10"),
        (dict.fromkeys(range(11), 1), "0:10"),
        (WINE, "80:100"),
        (WINE | {79: 0, 5: 1, 870: 1}, "80:100"),
        ({star: 1 + star // 3 for star in range(101)}, "0:100"),
        ({20 * star: count for star, count in FIVE.items()}, "20:100:20"),
        ({star / 10: star for star in range(25, 101)}, "1:10:0.1"),
        (dict.fromkeys(range(1, 8), 50), "1:7"),
        (dict.fromkeys(range(5), 50), "0:4"),
        (dict.fromkeys(range(-2, 3), 50), "-2:2"),
        (dict.fromkeys(range(6), 50), "0:5"),
        ({0: 500, 1: 500}, "0:1"),
        ({1: 30, 10: 70}, "1:10"),
        ({5: 100}, "1:5"),
        ({3: 2, 4: 1}, "1:5"),
        ({8: 2, 3: 1, 9: 1}, "1:10"),
        ({4: 990, 5: 1, 1: 1}, "1:5"),
    ],
    ids=str,
)
def test_the_scale_is_inferred(counts, scale):
    assert inferred(counts) == scale


@pytest.mark.parametrize(
    "strays", [{6: 1}, {0: 400}, {7: 1}, {10: 3}, {55: 1}, {-1: 300}, {99: 900}, {6: 1, 1e12: 1}]
)
def test_strays_do_not_stretch_it(strays):
    assert inferred(FIVE | strays) == "1:5"


@pytest.mark.parametrize("stray", [-1, 7, 10, 50])
def test_nor_does_one_among_six(stray):
    assert inferred({1: 1, 2: 1, 4: 1, 5: 2, stray: 1}) == "1:5"


@given(st.lists(st.floats(-1e6, 1e6) | st.integers(0, 12), min_size=1, max_size=200))
def test_any_ratings_give_a_scale_that_holds_nearly_all_of_them(ratings):
    scale = infer_scale(np.array(ratings, float))
    off = sum(not scale.low - 1e-3 <= rating <= scale.high + 1e-3 for rating in ratings)
    assert off <= max(2, len(ratings) / 5)


@pytest.mark.parametrize("by_time", [True, False])
def test_the_scale_is_stated_and_a_stray_is_rejected_with_its_line(save, caplog, by_time):
    stars = ["4,5", "1", "5 stars", "55", "Null", "", "★★★☆☆", "2/5", "3/10"]
    found = read(
        save(as_csv([("text", "rating"), *(("Fine", star) for star in stars)])), by_time=by_time
    )
    assert found.column("rating") == [4.5, 1, 5, None, None, 3, 2]
    assert "scale: 1:5:0.5" in caplog.text
    assert sorted(reject.line for reject in found.rejects) == [5, 10]


def test_a_scale_that_the_rest_of_a_streamed_file_belies_is_an_error(save, monkeypatch):
    monkeypatch.setattr("producers.dump.source.BLOCK_BYTES", 100)
    path = save("text,rating\n" + "a,1\nb,5\n" * 500 + "c,8\nd,10\n" * 200)
    assert str(read(path).dump.scale) == "1:10"
    with pytest.raises(InputError, match="give the scale"):
        read(path, by_time=False)
