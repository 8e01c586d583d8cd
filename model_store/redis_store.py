"""The store in Redis. Anyone may read it; only the holder of its `lease` can write."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import cast

import msgspec

from model_store import learned_ids, term_log
from model_store.connection import Connection
from model_store.contract import OUTCOMES_KEPT, Commit, Header, RowKind, TermTable, Waiting
from model_store.errors import StoreError
from model_store.lease import Lease
from model_store.redis_keys import FORMAT, Keys
from model_store.transaction import Transaction


@dataclass
class _Loaded:
    """What the next commit builds on."""

    version: str
    terms: TermTable
    log_bytes: int
    learned_count: int


class RedisStore:
    _loaded: _Loaded

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._keys = connection, Keys.of(name)
        self.description = f"model '{name}' in Redis at {connection.address}"
        self.lease = Lease(connection, self._keys.lease)
        self.offsets_reset_command = f'HSET {self._keys.header} offsets ""'

    def check_server(self) -> None:
        self._connection.check_can_hold_a_model()

    def header(self) -> Header | None:
        with self._connection.use() as client:
            fields = cast(dict[bytes, bytes], client.hgetall(self._keys.header))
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

    def load(self) -> tuple[Header, TermTable]:
        keys = self._keys
        with self._connection.use() as client, client.pipeline(transaction=True) as multi:
            multi.hgetall(keys.header)
            multi.lrange(keys.snapshot, 0, -1)
            multi.lrange(keys.log, 0, -1)
            fields, pieces, log = multi.execute()
        if not fields:
            raise StoreError(f"there is no {self.description}")
        header, version = self._read_header(fields), fields[b"version"].decode()
        shape = int(fields[b"term_rows"]), int(fields[b"term_columns"])
        try:
            terms = term_log.rebuild(shape, pieces, log, fields[b"snapshot"].decode(), version)
        except StoreError as error:
            raise StoreError(f"{self.description} is damaged: {error}; restore Redis") from None
        self._loaded = _Loaded(version, terms, sum(map(len, log)), int(fields[b"learned_count"]))
        return header, terms

    def rows(self, kind: RowKind, ids: Sequence[str]) -> list[bytes | None]:
        return self._fields(getattr(self._keys, kind), ids)

    def waiting(self, reviews: Sequence[bytes]) -> dict[bytes, Waiting]:
        found = zip(reviews, self._fields(self._keys.waiting, reviews), strict=True)
        return {key: _WAITING.decode(value) for key, value in found if value}

    def overdue(self, before_s: float, limit: int) -> list[bytes]:
        with self._connection.use() as client:
            late = client.zrangebyscore(self._keys.waiting_since, "-inf", f"({before_s}", 0, limit)
        return cast(list[bytes], late)

    def learned(self, reviews: Sequence[bytes]) -> set[bytes]:
        read = partial(self._fields, self._keys.learned)
        return learned_ids.find(read, self._loaded.learned_count, reviews)

    def outcomes(self) -> list[bytes]:
        with self._connection.use() as client:
            return cast(list[bytes], client.lrange(self._keys.outcomes, 0, -1))

    def commit(self, commit: Commit) -> str:
        keys, loaded = self._keys, self._loaded
        version = _version(_count(loaded.version) + 1)
        learned_count = loaded.learned_count + len(commit.learned)

        entry = term_log.log_entry(loaded.terms, commit.changed_terms(), loaded.version, version)
        log_bytes = loaded.log_bytes + len(entry)
        if log_bytes > loaded.terms.nbytes:
            transaction, log_bytes = self._new_snapshot(loaded.terms, version), 0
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
        self._loaded = _Loaded(version, loaded.terms, log_bytes, learned_count)
        return version

    def outbox(self) -> dict[str, bytes]:
        with self._connection.use() as client:
            stored = cast(dict[bytes, bytes], client.hgetall(self._keys.outbox))
        messages = {version.decode(): value for version, value in stored.items()}
        return {version: messages[version] for version in sorted(messages, key=_count)}

    def clear_outbox(self, versions: Collection[str]) -> None:
        if versions:
            with self._connection.use() as client:
                client.hdel(self._keys.outbox, *versions)

    def _new_snapshot(self, terms: TermTable, version: str) -> Transaction:
        transaction = Transaction(self._keys, term_log.snapshot_pieces(terms))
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
        buckets = learned_ids.add(read, self._loaded.learned_count, commit.learned)
        transaction.set_fields(keys.learned, buckets)

    def _fields(self, key: str, fields: Sequence[bytes | str | int]) -> list[bytes | None]:
        if not fields:
            return []
        with self._connection.use() as client:
            return cast(list[bytes | None], client.execute_command("HMGET", key, *fields))

    def _read_header(self, fields: Mapping[bytes, bytes]) -> Header:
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
