"""What Redis adds to the contract: the lease, versions, the log, and refusals."""

import re
import shlex
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from model_store import lease, term_log
from model_store.contract import Commit, Header, fingerprint
from model_store.errors import Doubt, StoreError
from model_store.redis_keys import Keys
from model_store.redis_store import RedisStore
from tests.servers.redis_groups import Node

HEADER = Header(b"settings", b"shared", b"tally", b"")
COMMIT = Commit(
    HEADER._replace(tally=b"new"),
    lambda: np.arange(10, dtype=np.uint32),
    rows={"reviewers": {"ann": b"row"}},
    learned=[fingerprint("r")],
    messages=b"hello",
)


@pytest.fixture
def store(open_store):
    store = open_store(hold_lease=True)
    store.create(HEADER, np.zeros((100, 4), np.float32))
    store.load()
    return store


@pytest.fixture
def keys(name):
    return Keys.of(name)


@contextmanager
def unchanged(client):
    before = {key: client.dump(key) for key in client.scan_iter()}
    yield
    assert {key: client.dump(key) for key in client.scan_iter()} == before


@contextmanager
def configured(client, setting, value):
    before = client.config_get(setting)[setting]
    client.config_set(setting, value)
    try:
        yield
    finally:
        client.config_set(setting, before)


def test_one_worker_holds_the_lease_at_a_time(store, open_store):
    other = open_store()
    assert not other.lease.acquire()
    other.lease.release()
    assert not other.lease.acquire()
    store.lease.release()
    assert other.lease.acquire()


def test_the_lease_is_renewed_while_its_holder_is_busy(open_store, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_MS", 1000)
    monkeypatch.setattr(lease, "RENEW_EVERY_S", 0.05)
    store = open_store(hold_lease=True)
    time.sleep(1.3)
    assert store.lease.held
    assert not open_store().lease.acquire()


def test_a_commit_without_the_lease_writes_nothing(store, redis_client, keys):
    redis_client.set(keys.lease, "another worker")
    with unchanged(redis_client), pytest.raises(Doubt, match="lost the lease"):
        store.commit(COMMIT)


def test_a_commit_on_an_old_version_writes_nothing(store, open_store, redis_client):
    store.lease.release()
    other = open_store(hold_lease=True)
    other.load()
    other.commit(Commit(HEADER))
    other.lease.release()
    assert store.lease.acquire()
    with unchanged(redis_client), pytest.raises(Doubt, match="has changed"):
        store.commit(COMMIT)


def test_a_full_redis_takes_no_half_commit(store, redis_client):
    with (
        unchanged(redis_client),
        configured(redis_client, "maxmemory", 1),
        pytest.raises(Doubt, match="maxmemory"),
    ):
        store.commit(COMMIT)


def test_a_redis_that_fills_up_just_before_exec_is_waited_for(store, redis_client):
    def fill_up_inside_a_transaction():
        with store._connection.use() as client, closing(client.client()) as one_connection:
            one_connection.execute_command("MULTI")
            one_connection.execute_command("SET", "key", "value")
            with configured(redis_client, "maxmemory", 1):
                one_connection.execute_command("EXEC")

    with pytest.raises(Doubt, match="it is full"):
        fill_up_inside_a_transaction()


def test_the_log_is_folded_before_it_outgrows_the_snapshot(store, redis_client, keys):
    sizes = []
    for _ in range(30):
        store.commit(Commit(HEADER, COMMIT.changed_terms))
        sizes.append(sum(map(len, redis_client.lrange(keys.log, 0, -1))))
    assert 0 in sizes
    assert 0 < max(sizes) <= 100 * 4 * 4


def test_the_log_is_folded_when_it_has_too_many_entries(store, redis_client, keys, monkeypatch):
    monkeypatch.setattr(term_log, "MAX_LOG_ENTRIES", 4)
    lengths = [store.commit(Commit(HEADER)) and redis_client.llen(keys.log) for _ in range(6)]
    assert lengths == [1, 2, 3, 0, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_a_fold_that_spans_commits_and_holders_leaves_every_reader_exact(
    open_store, redis_client, keys, monkeypatch, seed
):
    monkeypatch.setattr(term_log, "SNAPSHOT_PIECE_BYTES", 1024)
    rng, store, standby = np.random.default_rng(seed), open_store(hold_lease=True), open_store()
    store.create(HEADER, np.zeros((500, 4), np.float32))
    (_, table), snapshots, under_way = store.load(), set(), 0
    for _ in range(300):
        changed = rng.integers(
            0, 500, rng.choice([0, 1, 3, 40], p=[0.3, 0.3, 0.35, 0.05]), np.uint32
        )
        table[changed] = rng.random((len(changed), 4))
        store.commit(Commit(HEADER, lambda changed=changed: changed))
        assert np.array_equal(standby.follower.follow().terms.table, table)
        assert sum(map(len, redis_client.lrange(keys.log, 0, -1))) <= table.nbytes
        snapshots.add(redis_client.hget(keys.header, "snapshot"))
        under_way += redis_client.exists(keys.next_snapshot)
        if rng.random() < 0.05:
            table[:] = -1  # of a batch that was never committed
            _, table = store.load()
    assert min(under_way, len(snapshots)) > 3


def test_a_standby_follows_the_log_and_reads_the_snapshot_only_after_a_fold(
    store, open_store, redis_client, keys
):
    _, table = store.load()
    standby = open_store()
    for number in range(18):  # through two folds
        table[:10] = number
        store.commit(Commit(HEADER, COMMIT.changed_terms))
        standby.follower.follow()
    table[:10] = -1
    store.commit(Commit(HEADER, COMMIT.changed_terms))
    assert redis_client.llen(keys.log)
    redis_client.delete(keys.snapshot)
    assert np.array_equal(standby.load()[1], table)


@pytest.mark.parametrize("made_up", [0, 2, 3])
def test_lost_commits_are_reported_even_if_their_count_is_reached_again(
    store, open_store, redis_client, keys, caplog, made_up
):
    standby = open_store()
    standby.follower.follow()
    earlier = redis_client.dump(keys.header)
    for _ in range(2):
        store.commit(Commit(HEADER))
    standby.follower.hand_over()
    standby.follower.follow()
    assert not caplog.text

    redis_client.delete(keys.log)
    redis_client.restore(keys.header, 0, earlier, replace=True)
    store.load()
    for _ in range(made_up):
        store.commit(Commit(HEADER))
    caplog.clear()
    for _ in range(2):
        standby.follower.follow()
    assert caplog.text.count(f"Redis has lost {1 if made_up else 2} or more commits") == 1


def test_a_user_who_lacks_one_command_makes_no_half_commit(store, redis_server, redis_client, name):
    redis_client.execute_command("ACL SETUSER", name, "on", "nopass", "~*", "+@all", "-ltrim")
    store.lease.release()
    with closing(RedisStore(redis_server.url.replace("//", f"//{name}:any@"), name)) as limited:
        assert limited.lease.acquire()
        limited.load()
        with unchanged(redis_client), pytest.raises(StoreError, match="may not run LTRIM"):
            limited.commit(replace(COMMIT, journals={"outcomes": [b"outcome"]}))
        limited.lease.release()


def test_nothing_is_committed_once_a_key_has_vanished(store, redis_client, keys):
    store.commit(COMMIT)
    redis_client.delete(keys.reviewers)
    with unchanged(redis_client), pytest.raises(StoreError, match="reviewers has vanished"):
        store.commit(Commit(HEADER))


@pytest.mark.parametrize(("key", "reason"), [("log", "gap"), ("snapshot", "incomplete")])
def test_a_damaged_model_is_not_loaded(store, redis_client, keys, key, reason):
    store.commit(Commit(HEADER))
    store.commit(COMMIT)
    redis_client.lpop(getattr(keys, key))
    with pytest.raises(StoreError, match=f"damaged.*{reason}"):
        store.load()


def test_with_composes_settings_a_commit_outlives_a_kill_of_redis(redis_server, tmp_path):
    services = yaml.safe_load((Path(__file__).parents[1] / "compose.yaml").read_text())["services"]
    _, *options = shlex.split(re.sub(r"\$\{\w+:-(\w+)}", r"\1", services["redis"]["command"]))
    with Node(tmp_path, "", *options) as node, closing(RedisStore(node.url, "any")) as store:
        store.check_server()
        assert store.lease.acquire()
        store.create(HEADER, np.zeros((100, 4), np.float32))
        store.load()
        store.commit(COMMIT)
        store.lease.release()
        node.kill()
        node.start()
        assert (store.load()[0], store.rows("reviewers", ["ann"])) == (COMMIT.header, [b"row"])


def test_a_later_format_is_refused(store, redis_client, keys):
    redis_client.hset(keys.header, "format", 3)
    with pytest.raises(StoreError, match="has format 3"):
        store.header()


def test_a_redis_that_may_evict_the_model_is_refused(store, redis_client):
    with configured(redis_client, "maxmemory-policy", "volatile-lru"):
        store.check_server()
    with (
        configured(redis_client, "maxmemory-policy", "allkeys-lru"),
        pytest.raises(StoreError, match="allkeys-lru"),
    ):
        store.check_server()


@pytest.mark.parametrize(
    "url",
    [
        "redis://starcast:hunter2@{}",
        "redis://:hunter2@{}?socket_timeout=-1",
        "redis://:hunter2/x@{}",
        "http://:hunter2@{}",
    ],
)
def test_an_error_never_shows_the_password(redis_server, url):
    address = redis_server.url.removeprefix("redis://")
    with (
        pytest.raises(StoreError) as caught,
        closing(RedisStore(url.format(address), "x")) as store,
    ):
        store.header()
    assert not isinstance(caught.value, Doubt)
    assert "hunter2" not in str(caught.value)
