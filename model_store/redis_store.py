"""The store in Redis. Anyone may read it; only the holder of its `lease` can write."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from typing import Any, cast

import msgspec

from model_store import learned_ids
from model_store.connection import Connection
from model_store.contract import (
    KEPT,
    PAGE_ENTRIES,
    PAGE_WAITING,
    Commit,
    Header,
    Journal,
    RowKind,
    TermTable,
    View,
    Waiting,
)
from model_store.errors import Doubt, NoModel, StoreError
from model_store.follower import Follower
from model_store.format import FORMAT
from model_store.heartbeats import Heartbeats
from model_store.lease import Lease
from model_store.redis_keys import Keys
from model_store.redis_url import TIMEOUT_S
from model_store.term_log import Fold, TermCopy, snapshot_pieces
from model_store.transaction import Transaction
from model_store.version import count_of, new_version


class RedisStore:
    # What the next commit builds on.
    _loaded: TermCopy
    _learned_count: int

    def __init__(self, url: str, name: str, timeout_s: float = TIMEOUT_S) -> None:
        """`timeout_s` is for a silent server, unless the URL has its own."""
        self._keys = Keys.of(name)
        self._connection = Connection(url, self._keys.header, timeout_s)
        self.description = f"model '{name}' in Redis at {self._connection.address}"
        self.lease = Lease(self._connection, self._keys)
        self.follower = Follower(self._connection, self._keys, self.description)
        self.heartbeats = Heartbeats(self._connection, self._keys, self.lease)

    def check_server(self) -> None:
        self._connection.check_can_hold_a_model()

    def close(self) -> None:
        self._connection.close()

    def header(self) -> Header | None:
        return self.follower.header()

    def create(self, header: Header, terms: TermTable) -> None:
        keys, version = self._keys, new_version(self._first_count())
        stored = "EXISTS", *keys.of_the_model()
        whole, parts = self._connection.together(("EXISTS", keys.header), stored)
        if whole:
            raise Doubt(f"{self.description} exists already")
        if parts:
            raise StoreError(
                f"cannot start {self.description}: some of its keys exist already; "
                "restore the rest, delete them, or choose another --name"
            )
        whole_table = Fold(version, 0, 0, pieces=snapshot_pieces(terms), ends=True)
        transaction = self._write_terms(b"", whole_table)
        rows, columns = terms.shape
        own = {"format": FORMAT, "term_rows": rows, "term_columns": columns, "learned_count": 0}
        transaction.set_fields(keys.header, {**header._asdict(), **own, "version": version})
        transaction.apply(self._connection, self.lease.token, "")
        self.follower.latest_version = version

    def load(self) -> tuple[Header, TermTable]:
        if not (state := self.follower.hand_over()):
            raise self._no_model()
        self._loaded, self._learned_count = state.terms, state.learned_count
        return state.header, state.terms.table

    def view(self, ids: Mapping[RowKind, Sequence[str]]) -> View:
        asked = {kind: some for kind, some in ids.items() if some}
        reads = (("HMGET", getattr(self._keys, kind), *some) for kind, some in asked.items())
        if not (state := self.follower.follow(*reads)):
            raise self._no_model()
        found = dict(zip(asked, state.replies, strict=True))
        rows = {kind: dict(zip(ids[kind], found.get(kind, ()), strict=True)) for kind in ids}
        return View(state.header, state.terms.table, rows)

    def some_ids(self, kind: RowKind, count: int) -> list[str]:
        with self._connection.use() as client:
            ids = cast(list[bytes], client.hrandfield(getattr(self._keys, kind), count))
        return [key.decode() for key in ids]

    def rows(self, kind: RowKind, ids: Sequence[str]) -> list[bytes | None]:
        return self._fields(getattr(self._keys, kind), ids)

    def waiting(self, reviews: Sequence[bytes]) -> dict[bytes, Waiting]:
        found = zip(reviews, self._fields(self._keys.waiting, reviews), strict=True)
        return {key: _WAITING.decode(value) for key, value in found if value}

    def overdue(self, before_s: float, limit: int) -> list[bytes]:
        late = "-inf", f"({before_s}", "BYSCORE", "LIMIT", 0, limit
        return self._read("ZRANGE", self._keys.waiting_since, *late)

    def learned(self, reviews: Sequence[bytes]) -> set[bytes]:
        read = partial(self._fields, self._keys.learned)
        return learned_ids.find(read, self._learned_count, reviews)

    def every_row(self, kind: RowKind) -> Iterator[dict[str, bytes]]:
        for rows in self._scan(getattr(self._keys, kind), PAGE_ENTRIES):
            yield {key.decode(): row for key, row in rows.items()}

    def every_waiting(self) -> Iterator[dict[bytes, Waiting]]:
        for first in count(0, PAGE_WAITING):
            page = self._read("ZRANGE", self._keys.waiting_since, first, first + PAGE_WAITING - 1)
            if not page:
                return
            yield self.waiting(page)

    def every_learned(self) -> Iterator[list[bytes]]:
        for buckets in self._scan(self._keys.learned, PAGE_ENTRIES // learned_ids.PER_BUCKET):
            yield learned_ids.keys_in(b"".join(buckets.values()))

    def journals(self, *names: Journal) -> tuple[Header, list[list[bytes]]]:
        reads = (("LRANGE", getattr(self._keys, name), 0, -1) for name in names)
        fields, *journals = self._connection.together(("HGETALL", self._keys.header), *reads)
        if not fields:
            raise self._no_model()
        return self.follower.read_header(fields), journals

    def commit(self, commit: Commit) -> str:
        keys, loaded = self._keys, self._loaded
        version = new_version(count_of(loaded.version) + 1)
        learned_count = self._learned_count + len(commit.learned)

        entry = loaded.entry(commit.changed_terms(), version)
        fold = loaded.fold_further(entry, version)
        transaction = self._write_terms(entry, fold)
        transaction.add_each("HDEL", keys.reviewers, commit.erased.reviewers)
        transaction.add_each("HDEL", keys.outbox, commit.erased.outbox)
        for mismatch in commit.erased.mismatches:
            transaction.add("LREM", keys.mismatches, 1, mismatch)
        for kind, rows in commit.rows.items():
            transaction.set_fields(getattr(keys, kind), rows)
        self._add_join(transaction, commit)
        for name, entries in commit.journals.items():
            if entries:
                transaction.add_each("RPUSH", getattr(keys, name), entries)
                transaction.add("LTRIM", getattr(keys, name), -KEPT[name], -1)
        if commit.messages:
            transaction.add("HSET", keys.outbox, version, commit.messages)
        transaction.set_fields(keys.header, commit.header._asdict())
        transaction.set_fields(keys.header, {"version": version, "learned_count": learned_count})
        transaction.set_fields(keys.header, {"format": FORMAT})

        transaction.apply(self._connection, self.lease.token, loaded.version)
        loaded.count_commit(entry, version, fold)
        self._learned_count = learned_count
        self.follower.latest_version = version
        return version

    def outbox(self) -> dict[str, bytes]:
        with self._connection.use() as client:
            stored = cast(dict[bytes, bytes], client.hgetall(self._keys.outbox))
        messages = {version.decode(): value for version, value in stored.items()}
        return {version: messages[version] for version in sorted(messages, key=count_of)}

    def clear_outbox(self, versions: Collection[str]) -> None:
        if versions:
            with self._connection.use() as client:
                client.hdel(self._keys.outbox, *versions)

    def _first_count(self) -> int:
        """Of a new model's version."""
        return 0

    def _no_model(self) -> NoModel:
        return NoModel(f"there is no {self.description}; `starcast run` or `import` starts one")

    def _write_terms(self, entry: bytes, fold: Fold | None) -> Transaction:
        keys, pieces = self._keys, fold.pieces if fold else ()
        # A whole snapshot leaves no log, so its entry need not be sent.
        entries = [] if fold and fold.ends and not fold.first else [memoryview(entry)]
        transaction = Transaction(keys, [*entries, *pieces])
        if fold and not fold.first:
            transaction.add("UNLINK", keys.next_snapshot)  # An earlier holder may have begun one.
        for key in [keys.log] * len(entries) + [keys.next_snapshot] * len(pieces):
            transaction.add("LMOVE", keys.staged, key, "LEFT", "RIGHT")
        if fold and fold.ends:
            transaction.add("UNLINK", keys.snapshot)
            transaction.add("RENAME", keys.next_snapshot, keys.snapshot)
            transaction.add("LTRIM", keys.log, fold.log_entries, -1)
            transaction.add("HSET", keys.header, "snapshot", fold.version)
        return transaction

    def _add_join(self, transaction: Transaction, commit: Commit) -> None:
        keys, started = self._keys, commit.started_waiting
        transaction.add_each("HDEL", keys.waiting, commit.stopped_waiting)
        transaction.add_each("ZREM", keys.waiting_since, commit.stopped_waiting)
        transaction.set_fields(
            keys.waiting, {key: msgspec.msgpack.encode(half) for key, half in started.items()}
        )
        times = ((half.since_s, key) for key, half in started.items())
        transaction.add_each("ZADD", keys.waiting_since, chain.from_iterable(times))
        read = partial(self._fields, keys.learned)
        buckets = learned_ids.add(read, self._learned_count, commit.learned)
        transaction.set_fields(keys.learned, buckets)

    def _fields(self, key: str, fields: Sequence[bytes | str | int]) -> list[bytes | None]:
        return self._read("HMGET", key, *fields) if fields else []

    def _scan(self, key: str, size: int) -> Iterator[dict[bytes, bytes]]:
        cursor = None
        while cursor != 0:
            cursor, fields = self._read("HSCAN", key, cursor or 0, "COUNT", size)
            yield fields

    def _read(self, *command: bytes | str | int) -> list[Any]:
        """Read what belongs with the loaded version.

        The commit's own check would miss a read that an out-of-date server answered in between,
        and comes too late for an idle worker whose Redis has been rewound.
        """
        version, found = self._connection.together(("HGET", self._keys.header, "version"), command)
        if version != self._loaded.version.encode():
            raise Doubt("the model has changed since this worker loaded it")
        return cast(list[Any], found)


_WAITING = msgspec.msgpack.Decoder(Waiting)
