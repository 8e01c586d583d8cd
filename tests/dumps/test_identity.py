import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.dump.first_values import FirstValues
from tests.dumps.reading import as_csv, read

HEADER = ("id", "user", "product", "time", "rating", "text")


def ids_of(save, rows, **reading):
    return read(save(as_csv([HEADER, *rows])), by_time=False, **reading).column("review_id")


@pytest.mark.parametrize("ids", [("", "", ""), (1, 2, 3), (2, 0, 1)])
def test_made_ids_are_the_same_each_time_and_never_those_of_another_file(save, ids):
    def file(last):  # Its first two rows are alike, and the same in both files.
        return [
            (ids[0], "", "", "", 5, "Great"),
            (ids[1], "", "", "", 5, "Great"),
            (ids[2], "", "", "", 1, last),
        ]

    first, again, other = (ids_of(save, file(last)) for last in ("Poor", "Poor", "Awful"))
    assert first == again
    assert len({*first, *other}) == 6


def test_exports_that_overlap_agree_on_the_ids_of_what_they_share(save):
    rows = [("", "ann", "lamp", f"2021-01-1{day}", 5, "Great") for day in range(4)]
    assert ids_of(save, rows[:3])[1:] == ids_of(save, rows[1:])[:2]


@pytest.mark.parametrize("ids", [["007", "008"], ["R0", "R1"], ["84211", "84212"], ["NA", "null"]])
def test_real_ids_stay_as_they_are(save, ids):
    assert ids_of(save, [(each, "ann", "", "", 5, "Great") for each in ids]) == ids


def test_row_numbers_stay_if_their_column_is_named(save):
    rows = [(number, "ann", "", "", 5, "Great") for number in (1, 2)]
    assert ids_of(save, rows, columns={"review_id": "id"}) == ["1", "2"]


@pytest.mark.parametrize("ids", [["B77"] * 5, ["NA", "a", "b", "c", "NA"]])
def test_reviews_that_share_an_id_are_not_lost(save, ids):
    rows = [(each, f"user-{number}", "", "", 5, "Great") for number, each in enumerate(ids)]
    assert len(set(ids_of(save, rows))) == 5


def test_an_edit_and_a_star_keep_their_reviews_id(save):
    rows = [("a", "", "Fine"), ("a", "", "Fine, later"), ("a", 4, "")]
    found = read(save(as_csv([("review_id", "rating", "text"), *rows])))
    assert found.column("review_id") == ["a"] * 3


def test_row_numbers_that_count_down_from_far_above_are_replaced(save):
    rows = [(30_000 - number, "", "", "", 5, "Great") for number in range(600)]
    assert "30000" not in ids_of(save, rows)


def test_files_that_each_count_from_r0_do_not_collide_but_a_file_given_twice_does(save):
    first, second = (
        save(as_csv([HEADER, *((f"r{n}", user, "", "", 5, "Great") for n in range(3))]), user)
        for user in ("ann", "bo")
    )
    assert len(set(read(first, second).column("review_id"))) == 6
    assert len(set(read(first, first).column("review_id"))) == 3


@pytest.mark.parametrize("by_time", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "copies"),
    [
        (("ann", "2021-01-01", 5, "Great"), ("ann", 1609459200, 5, "Great"), 1),
        (("", "2021-01-01", 5, "Long" * 50), None, 1),
        (("ann", "", 5, "Long" * 10), None, 1),
        (("ann", "2021-01-01", 5, "Great"), ("bo", "2021-01-01", 5, "Great"), 0),
        (("ann", "2021-01-01", 5, "Great"), ("ann", "2021-01-02", 5, "Great"), 0),
        (("ann", "2021-01-01", 5, "Great"), ("ann", "2021-01-01", 4, "Great"), 0),
        (("ann", "2021-01-01", 5, "Great"), ("ann", "2021-01-01", 5, "Fine"), 0),
        (("ann", "2021-01-01", 5, ""), None, 0),
        (("ann", "", 5, "Great"), None, 0),
        (("", "2021-01-01", 5, "Great"), None, 0),
    ],
)
def test_a_copy_has_the_same_reviewer_time_star_and_text(save, first, second, copies, by_time):
    files = [
        save(as_csv([HEADER, (f"R-{product}", user, product, *rest)]), product)
        for product, (user, *rest) in [("red", first), ("blue", second or first)]
    ]
    found = read(*files, by_time=by_time)
    assert (found.dump.copies, len(found.reviews)) == (copies, 2 - copies)


@given(st.lists(st.lists(st.tuples(st.integers(-40, 40), st.integers(0, 9)))))
def test_first_values_are_those_of_a_dict(batches):
    first, plain = FirstValues(), {}
    for pairs in batches:
        keys, values = np.array(pairs, np.int64).reshape(-1, 2).T
        assert first.setdefault(keys, values).tolist() == [plain.setdefault(*p) for p in pairs]


def test_anonymous_reviews_with_one_id_in_two_files_are_one_only_if_their_text_is(save):
    files = [save(f"review_id,text\nr0,{text}\n", f"{n}.csv") for n, text in enumerate("aab")]
    first, same, other = read(*files).column("review_id")
    assert first == same != other
