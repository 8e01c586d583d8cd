"""`export` and `import` on real Redis, with no worker."""

from itertools import count

import pytest

from model_store.draft import Draft
from model_store.transaction import Transaction
from tests.driving import in_process, in_process_json
from tests.upkeep.conftest import all_of
from worker.offsets import Offsets, TopicOffsets
from worker.tally import Tally
from worker.upkeep.checked_file import load

JOIN = "waiting", "outbox"


def but(contents, *keys):
    return {key: value for key, value in contents.items() if key not in keys}


def test_an_export_holds_the_whole_model_even_of_a_full_redis(in_redis, redis_client, tmp_path):
    store = in_redis(topic_id="a")
    redis_client.config_set("maxmemory", 1)
    try:
        in_process("export", tmp_path / "backup")
    finally:
        redis_client.config_set("maxmemory", 0)
    assert all_of(load(tmp_path / "backup").store) == all_of(store)


def test_an_export_keeps_a_backups_permissions_and_may_be_appended(in_redis, tmp_path):
    store, backup = in_redis(), tmp_path / "backup"
    backup.touch(0o600)
    in_process("export", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    with (tmp_path / "redirected").open("wb") as output:
        in_process("export", f"/dev/fd/{output.fileno()}")
    assert all_of(load(tmp_path / "redirected").store) == all_of(store)


def test_with_no_model_an_export_fails_and_leaves_the_last_backup(in_redis, tmp_path):
    (tmp_path / "backup").write_text("earlier")
    assert "there is no model" in in_process("export", tmp_path / "backup", fails=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_on_the_same_topics_all_comes_back_but_only_with_replace(in_redis, in_file):
    store, (path, filed) = in_redis(topic_id="a"), in_file(seed=1, topic_id="a")
    before = all_of(store)
    assert "add --replace" in in_process("import", path, fails=True)
    assert all_of(store) == before
    assert in_process_json("import", path, "--replace")["join"] == "restored"
    assert all_of(store) == filed


def test_a_backup_from_before_a_topic_was_added_is_of_the_same_topics():
    earlier = Offsets({name: TopicOffsets(name, {}) for name in ("reviews", "ratings")})
    assert earlier.are_in(earlier.ids() | {"encoded": "new"})
    assert not earlier.are_in(earlier.ids() | {"ratings": "recreated"})


@pytest.mark.parametrize("topic_id", ["b", None])
def test_any_other_import_leaves_the_offsets_and_the_join(in_redis, in_file, topic_id, caplog):
    store, (path, filed) = in_redis(topic_id="a"), in_file(seed=1, topic_id=topic_id)
    before = all_of(store)
    store.view({})  # as a server has
    assert in_process_json("import", path, "--replace")["join"] == "kept"

    after = all_of(store)
    assert but(after, "header", "learned", *JOIN) == but(filed, "header", "learned", *JOIN)
    assert [after[key] for key in JOIN] == [before[key] for key in JOIN]
    assert after["learned"] == before["learned"] | filed["learned"]
    assert after["header"].offsets == before["header"].offsets
    tally = Tally.decode(after["header"].tally)
    assert tally.waiting_reviews + tally.waiting_stars == len(before["waiting"])
    assert tally.rated == len(filed["learned"])
    assert "lost" not in caplog.text


def test_a_warm_start_brings_none_of_a_dumps_waiting_reviews(in_redis, in_file, open_store):
    path, filed = in_file()
    assert in_process_json("import", path)["join"] == "empty"
    assert but(all_of(open_store()), "header") == but(filed, "header") | {"waiting": {}}
    assert in_process_json("status")["pending"] == 0


def test_reviews_that_wait_on_another_scale_stop_an_import(in_redis, in_file):
    store, (path, _) = in_redis(topic_id="a"), in_file(scale="1:10")
    before = all_of(store)
    assert "make it with --scale 1:5" in in_process("import", path, "--replace", fails=True)
    assert all_of(store) == before


@pytest.mark.parametrize("lost", ["header", "snapshot", "reviewers"])
def test_a_damaged_model_is_replaced(in_redis, in_file, redis_client, name, lost):
    store, (path, filed) = in_redis(topic_id="a"), in_file(seed=1, topic_id="a")
    redis_client.delete(f"starcast:{{{name}}}:{lost}")
    assert "add --replace" in in_process("import", path, fails=True)
    in_process("import", path, "--replace")
    assert but(all_of(store), "header") == but(filed, "header")


class Killed(BaseException):
    pass


def test_an_import_that_dies_at_any_write_leaves_the_old_model_whole(
    in_redis, in_file, redis_client, monkeypatch
):
    store, (path, filed) = in_redis(topic_id="a"), in_file(seed=1, topic_id="a")
    before, apply = all_of(store), Transaction.apply
    for writes in count():
        left = iter(range(writes))

        def apply_or_die(*arguments, left=left):
            if next(left, None) is None:
                patch.setattr(Draft, "discard", lambda _: None)  # The dead tidy nothing.
                raise Killed
            apply(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Transaction, "apply", apply_or_die)
            try:
                in_process("import", path, "--replace")
                break
            except Killed:
                assert all_of(store) == before
                assert bool(redis_client.keys("*:draft")) == bool(writes)
    assert writes > 5
    assert all_of(store) == filed
    assert not redis_client.keys("*:draft")
