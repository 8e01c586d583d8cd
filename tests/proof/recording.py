"""Makes each commit also record its messages' order, so that the record is lost only with it."""

import msgspec

from model_store import transaction
from model_store.redis_keys import Keys
from model_store.redis_store import RedisStore
from worker.live import shift as shift_module
from worker.live.shift import Shift


class Entry(msgspec.Struct, array_like=True):
    time_s: float
    read: list[tuple[str, int, int]]  # topic, partition and offset
    learned: list[bytes]
    expired: list[bytes]


def record_commits(patch):
    """`patch` is `setattr`, or monkeypatch's."""
    commit_batch, add_join = Shift._commit_batch, RedisStore._add_join

    def note_the_batch(shift, records, offsets):
        store = shift._engine.store
        store.began_s = shift_module.time.time()
        store.batch = [(record.topic, record.partition, record.offset) for record in records]
        try:
            commit_batch(shift, records, offsets)
        finally:
            store.batch = []

    def add_the_entry(store, writes, commit):
        add_join(store, writes, commit)
        if batch := getattr(store, "batch", []):
            entry = Entry(store.began_s, batch, list(commit.learned), [])
        else:
            entry = Entry(shift_module.time.time(), [], [], list(commit.stopped_waiting))
        writes.add("RPUSH", _key(store._keys), msgspec.msgpack.encode(entry))

    patch(Shift, "_commit_batch", note_the_batch)
    patch(RedisStore, "_add_join", add_the_entry)


def take_out_the_commits_checks(patch):
    patch(transaction, "_CHECKS", "#!lua\n")


def surviving_record(client, name):
    packed = client.lrange(_key(Keys.of(name)), 0, -1)
    return [msgspec.msgpack.decode(entry, type=Entry) for entry in packed]


def _key(keys):
    return f"{keys.header}:record"
