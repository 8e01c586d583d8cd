"""One suite of checks, run against every store."""

import numpy as np
import pytest

from model_store.contract import KEPT, Commit, Erasure, Header, Waiting, fingerprint
from model_store.errors import StoreError
from model_store.memory import MemoryStore

HEADER = Header(b"settings", b"\x00\xff", b"tally", b"")
A, B, C = map(fingerprint, "abc")


@pytest.fixture(params=["memory", "redis"])
def empty(request):
    if request.param == "memory":
        return MemoryStore()
    return request.getfixturevalue("open_store")(hold_lease=True)


@pytest.fixture
def store(empty):
    empty.create(HEADER, np.arange(400, dtype=np.float32).reshape(100, 4))
    empty.load()
    return empty


def test_an_empty_store_has_no_model(empty):
    assert empty.header() is None
    with pytest.raises(StoreError, match="no model"):
        empty.load()


def test_a_model_is_never_created_over_another(store):
    with pytest.raises(StoreError, match="already"):
        store.create(HEADER._replace(settings=b"other"), np.zeros((1, 1), np.float32))
    assert store.header() == HEADER


def test_the_header_and_changed_terms_are_kept(store):
    expected = store.load()[1].copy()
    for number in range(40):  # enough for Redis to fold its log
        _, table = store.load()
        changed = np.array([number, 99, number], np.uint32)
        table[changed] = expected[changed] = -number
        store.commit(Commit(HEADER._replace(offsets=b"%d" % number), lambda rows=changed: rows))
        header, table = store.load()
        assert header == store.header() == HEADER._replace(offsets=b"%d" % number)
        assert np.array_equal(table, expected)


def test_rows_are_kept_by_kind_under_any_id(store):
    ids = ["007", "7", "a b\r\n{c}", "*", "好\x00"]
    store.commit(Commit(HEADER, rows={"reviewers": {key: key.encode() for key in ids}}))
    store.commit(Commit(HEADER, rows={"reviewers": {"7": b"new"}, "products": {"7": b"lamp"}}))
    expected = [b"007", b"new", *(key.encode() for key in ids[2:]), None]
    assert store.rows("reviewers", [*ids, "unseen"]) == expected
    assert store.rows("products", ["7", "007"]) == [b"lamp", None]
    assert store.rows("products", []) == []


def test_halves_wait_until_they_are_stopped_and_are_overdue_oldest_first(store):
    halves = {A: Waiting(1.0, b"a"), B: Waiting(2.0, b"b"), C: Waiting(3.0, b"c")}
    store.commit(Commit(HEADER, started_waiting=halves))
    assert store.waiting([A, B, C, A, fingerprint("d")]) == halves
    assert (store.overdue(3.0, 10), store.overdue(9.0, 1)) == ([A, B], [A])

    store.commit(Commit(HEADER, started_waiting={A: Waiting(4.0, b"edit")}, stopped_waiting=[B]))
    assert store.waiting([A, B]) == {A: (4.0, b"edit")}
    assert store.overdue(9.0, 10) == [C, A]


def test_learned_reviews_are_remembered_exactly_as_their_number_grows(store):
    keys, count = [fingerprint(str(number)) for number in range(30_000)], 0
    for more in [1, 0, 14, 1, 1, 15, 100, 1, 20_000, 17, 3000]:
        store.commit(Commit(HEADER, learned=keys[count : count + more]))
        count += more
        store.load()
        assert store.learned(keys[: count + 1000]) == set(keys[:count])


def test_a_commit_may_be_large(store):
    ids = [str(number) for number in range(12_000)]
    halves = {fingerprint(key): Waiting(1.0, b"x") for key in ids}
    rows = {"products": dict.fromkeys(ids, b"row")}
    store.commit(Commit(HEADER, rows=rows, started_waiting=halves))
    assert store.rows("products", ids) == [b"row"] * len(ids)
    assert store.waiting(list(halves)) == halves


def test_each_journal_keeps_its_latest_entries(store):
    entries = {name: [f"{name} {n}".encode() for n in range(KEPT[name] + 500)] for name in KEPT}
    for part in slice(-10), slice(-10, None), slice(0):
        store.commit(Commit(HEADER, journals={name: each[part] for name, each in entries.items()}))
    assert store.journals(*KEPT) == (HEADER, [entries[name][500:] for name in KEPT])


def test_a_view_is_of_the_latest_commit(store):
    _, table = store.load()
    for number in 1, 2:
        table[7], row = number, b"%d" % number
        header = HEADER._replace(tally=row)
        store.commit(Commit(header, lambda: np.uint32([7]), {"reviewers": {"r": row}}))
        view = store.view({"reviewers": ["r", "new"], "products": []})
        assert (view.header, view.terms[7, 0]) == (header, number)
        assert list(map(view.rows["reviewers"].get, ["r", "new"])) == [row, None]
    assert (store.some_ids("reviewers", 5), store.some_ids("products", 5)) == (["r"], [])


def test_messages_stay_in_commit_order_until_they_are_cleared(store):
    sent = [(store.commit(Commit(HEADER, messages=b"%d" % n)), b"%d" % n) for n in range(12)]
    store.commit(Commit(HEADER))
    assert list(store.outbox().items()) == sent
    store.clear_outbox([sent[0][0], sent[0][0]])
    store.clear_outbox([])
    assert list(store.outbox().items()) == sent[1:]


def test_all_of_a_large_model_is_listed_a_page_at_a_time(store):
    keys = [fingerprint(str(number)) for number in range(25_000)]
    rows = {f"é{number}": key for number, key in enumerate(keys)}
    waiting = {key: Waiting(number, b"half") for number, key in enumerate(keys[:1200])}
    store.commit(Commit(HEADER, rows={"signals": rows}, started_waiting=waiting, learned=keys))

    pages = [list(pages) for pages in (store.every_row("signals"), store.every_waiting())]
    learned = list(store.every_learned())
    assert min(map(len, [*pages, learned])) > 1
    assert {key: row for page in pages[0] for key, row in page.items()} == rows
    assert [pair for page in pages[1] for pair in page.items()] == list(waiting.items())
    assert {key for page in learned for key in page} == set(keys)


def test_an_erasure_takes_only_what_it_names(store):
    rows, journals = {"reviewers": {"a": b"1", "b": b"2"}}, {"mismatches": [b"x", b"y", b"x"]}
    first = store.commit(Commit(HEADER, rows=rows, journals=journals, messages=b"first"))
    second = store.commit(Commit(HEADER, erased=Erasure("ac", [b"x"] * 2, [first]), messages=b"2"))
    assert store.rows("reviewers", ["a", "b"]) == [None, b"2"]
    assert store.journals("mismatches")[1] == [[b"y"]]
    assert store.outbox() == {second: b"2"}
