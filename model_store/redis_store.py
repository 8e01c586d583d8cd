"""The store in Redis. Anyone may read it; only the holder of its `lease` can write."""

import logging
import secrets
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from typing import Any, cast

import msgspec

from model_store import learned_ids
from model_store.connection import Connection
from model_store.contract import OUTCOMES_KEPT, Commit, Header, RowKind, TermTable, Waiting
from model_store.errors import Doubt, StoreError
from model_store.lease import Lease
from model_store.redis_keys import FORMAT, Keys
from model_store.term_log import TermCopy, snapshot_pieces
from model_store.transaction import Transaction

log = logging.getLogger(__name__)

_Fields = dict[bytes, bytes]


class RedisStore:
    # What the next commit builds on. The caller changes its table, so it is never followed again.
    _loaded: TermCopy
    _learned_count: int

    def __init__(self, url: str, name: str) -> None:
        self._keys = Keys.of(name)
        self._connection = Connection(url, self._keys.header)
        self.description = f"model '{name}' in Redis at {self._connection.address}"
        self.lease = Lease(self._connection, self._keys.lease)
        self._followed: TermCopy | None = None
        self.latest_version: str | None = None  # as this process last saw it

    def check_server(self) -> None:
        self._connection.check_can_hold_a_model()

    def close(self) -> None:
        self._connection.close()

    def header(self) -> Header | None:
        with self._connection.use() as client:
            fields = cast(_Fields, client.hgetall(self._keys.header))
        return self._read_header(fields) if fields else None

    def create(self, header: Header, terms: TermTable) -> None:
        keys, version = self._keys, _version(0)
        with self._connection.use() as client:
            if client.exists(*(key for key in keys if key != keys.lease)):
                raise StoreError(
                    f"cannot start {self.description}: some of its keys exist already; "
                    "restore the rest, delete them, or choose another --name"
                )
        transaction = self._new_snapshot(terms, version)
        rows, columns = terms.shape
        own = {"format": FORMAT, "term_rows": rows, "term_columns": columns, "learned_count": 0}
        transaction.set_fields(keys.header, {**header._asdict(), **own, "version": version})
        transaction.apply(self._connection, self.lease.token, "")
        self.latest_version = version

    def follow(self) -> None:
        """Bring this process's term table up to date, so that a `load` has little left to read."""
        self._catch_up()

    def load(self) -> tuple[Header, TermTable]:
        fields = self._catch_up()
        if not self._followed:
            raise StoreError(f"there is no {self.description}")
        self._loaded, self._followed = self._followed, None
        self._learned_count = int(fields[b"learned_count"])
        return self._read_header(fields), self._loaded.table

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

    def outcomes(self) -> list[bytes]:
        with self._connection.use() as client:
            return cast(list[bytes], client.lrange(self._keys.outcomes, 0, -1))

    def commit(self, commit: Commit) -> str:
        keys, loaded = self._keys, self._loaded
        version = _version(_count(loaded.version) + 1)
        learned_count = self._learned_count + len(commit.learned)

        entry = loaded.entry(commit.changed_terms(), version)
        if folds := not loaded.has_room_for(entry):
            transaction = self._new_snapshot(loaded.table, version)
        else:
            transaction = Transaction(keys, [entry])
            transaction.add("LMOVE", keys.staged, keys.log, "LEFT", "RIGHT")

        for kind, rows in commit.rows.items():
            transaction.set_fields(getattr(keys, kind), rows)
        self._add_join(transaction, commit)
        transaction.add_each("RPUSH", keys.outcomes, commit.outcomes[-OUTCOMES_KEPT:])
        transaction.add("LTRIM", keys.outcomes, -OUTCOMES_KEPT, -1)
        if commit.messages:
            transaction.add("HSET", keys.outbox, version, commit.messages)
        transaction.set_fields(keys.header, commit.header._asdict())
        transaction.set_fields(keys.header, {"version": version, "learned_count": learned_count})

        transaction.apply(self._connection, self.lease.token, loaded.version)
        if folds:
            self._loaded = TermCopy(loaded.table, version)
        else:
            loaded.count(entry, version)
        self._learned_count, self.latest_version = learned_count, version
        return version

    def outbox(self) -> dict[str, bytes]:
        with self._connection.use() as client:
            stored = cast(_Fields, client.hgetall(self._keys.outbox))
        messages = {version.decode(): value for version, value in stored.items()}
        return {version: messages[version] for version in sorted(messages, key=_count)}

    def clear_outbox(self, versions: Collection[str]) -> None:
        if versions:
            with self._connection.use() as client:
                client.hdel(self._keys.outbox, *versions)

    def _new_snapshot(self, terms: TermTable, version: str) -> Transaction:
        transaction = Transaction(self._keys, snapshot_pieces(terms))
        transaction.add("UNLINK", self._keys.snapshot, self._keys.log)
        transaction.add("RENAME", self._keys.staged, self._keys.snapshot)
        transaction.add("HSET", self._keys.header, "snapshot", version)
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

    def _read(self, *command: bytes | str | int) -> list[Any]:
        """Read what belongs with the loaded version.

        The commit's own check would miss a read that an out-of-date server answered in between,
        and comes too late for an idle worker whose Redis has been rewound.
        """
        version, found = self._together(("HGET", self._keys.header, "version"), command)
        if version != self._loaded.version.encode():
            raise Doubt("the model has changed since this worker loaded it")
        return cast(list[Any], found)

    def _together(self, *commands: Sequence[bytes | str | int]) -> list[Any]:
        with self._connection.use() as client, client.pipeline(transaction=True) as multi:
            for command in commands:
                multi.execute_command(*command)
            return multi.execute()

    def _catch_up(self) -> _Fields:
        """Follow the log, or after a fold or a rewind read the snapshot too. Returns the header."""
        header, log = ("HGETALL", self._keys.header), ("LRANGE", self._keys.log)
        copy, self._followed = self._followed, None
        if copy:
            fields, entries = self._together(header, (*log, copy.log_entries, -1))
            copy.follow(entries)
        if not copy or copy.version.encode() != fields.get(b"version"):
            snapshot = "LRANGE", self._keys.snapshot, 0, -1
            fields, pieces, entries = self._together(header, snapshot, (*log, 0, -1))
            if not fields:
                return {}
            copy = self._rebuild(fields, pieces, entries)
        self._note(copy.version)
        self._followed = copy
        return cast(_Fields, fields)

    def _rebuild(self, fields: _Fields, pieces: list[bytes], entries: list[bytes]) -> TermCopy:
        self._read_header(fields)
        shape = int(fields[b"term_rows"]), int(fields[b"term_columns"])
        try:
            copy = TermCopy.of_snapshot(pieces, shape, fields[b"snapshot"].decode())
            copy.follow(entries)
            if copy.version.encode() != fields[b"version"]:
                raise StoreError(f"its term log has a gap after version {copy.version}")
        except (StoreError, ValueError, IndexError) as error:
            raise StoreError(
                f"{self.description} is damaged: {error}; restore Redis, or delete the model's keys"
            ) from None
        return copy

    def _note(self, version: str) -> None:
        if self.latest_version and (lost := _count(self.latest_version) - _count(version)) > 0:
            log.warning("Redis has lost its last %d commits, whose messages are read again", lost)
        self.latest_version = version

    def _read_header(self, fields: _Fields) -> Header:
        if (found := fields.get(b"format", b"unknown").decode()) != str(FORMAT):
            raise StoreError(
                f"{self.description} has format {found}, and this starcast reads format {FORMAT}; "
                "upgrade starcast"
            )
        return Header(*(fields[name.encode()] for name in Header._fields))


_WAITING = msgspec.msgpack.Decoder(Waiting)


def _version(count: int) -> str:
    """The count alone would not do: after a failover, Redis may reach the same count again."""
    return f"{count}-{secrets.token_hex(8)}"


def _count(version: str) -> int:
    return int(version.partition("-")[0])
