"""Reads a model's header and term table from Redis, and keeps the table up to date."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from model_store.connection import Command, Connection
from model_store.contract import Header
from model_store.errors import StoreError
from model_store.format import check_format
from model_store.redis_keys import Keys
from model_store.term_log import TermCopy
from model_store.version import count_of

log = logging.getLogger(__name__)

_Fields = dict[bytes, bytes]


class State(NamedTuple):
    """All of one version."""

    header: Header
    terms: TermCopy
    learned_count: int
    replies: Sequence[Any]


class Follower:
    def __init__(self, connection: Connection, keys: Keys, description: str) -> None:
        self._connection, self._keys, self._description = connection, keys, description
        self._terms: TermCopy | None = None
        self.latest_version: str | None = None  # as this process last saw it

    def header(self) -> Header | None:
        with self._connection.use() as client:
            fields = cast(_Fields, client.hgetall(self._keys.header))
        return self.read_header(fields) if fields else None

    def follow(self, *also: Command) -> State | None:
        """Read the new log entries, or after a fold or a rewind everything. None if no model.

        The replies to `also` are of the same version.
        """
        keys, terms = self._keys, self._terms
        self._terms = None
        if terms:
            fields, entries, *replies = self._connection.together(
                ("HGETALL", keys.header), ("LRANGE", keys.log, terms.log_entries, -1), *also
            )
            terms.follow(entries)
        if not terms or terms.version.encode() != fields.get(b"version"):
            fields, pieces, entries, *replies = self._connection.together(
                ("HGETALL", keys.header),
                ("LRANGE", keys.snapshot, 0, -1),
                ("LRANGE", keys.log, 0, -1),
                *also,
            )
            if not fields:
                return None
            terms = self._rebuild(fields, pieces, entries)
            self._report_loss(terms.versions)
        self._terms = terms
        self.latest_version = terms.version
        return State(self.read_header(fields), terms, int(fields[b"learned_count"]), replies)

    def hand_over(self) -> State | None:
        """The caller will change the table, so the next `follow` starts afresh."""
        state, self._terms = self.follow(), None
        return state

    def _report_loss(self, versions: Sequence[str]) -> None:
        """By token, as another worker may already have made up the count."""
        seen = self.latest_version
        if seen and count_of(seen) >= count_of(versions[0]) and seen not in versions:
            lost = max(count_of(seen) - count_of(versions[-1]), 1)
            log.warning("Redis has lost %d or more commits; the learner reads those again", lost)

    def _rebuild(self, fields: _Fields, pieces: list[bytes], entries: list[bytes]) -> TermCopy:
        self.read_header(fields)  # which checks the format
        shape = int(fields[b"term_rows"]), int(fields[b"term_columns"])
        try:
            terms = TermCopy.of_snapshot(pieces, shape, fields[b"snapshot"].decode())
            terms.follow(entries)
            if terms.version.encode() != fields[b"version"]:
                raise StoreError(f"its term log has a gap after version {terms.version}")
        except (StoreError, ValueError, IndexError) as error:
            raise self._damaged(str(error)) from None
        return terms

    def _damaged(self, how: str) -> StoreError:
        return StoreError(
            f"{self._description} is damaged: {how}; restore Redis, or delete its keys"
        )

    def read_header(self, fields: _Fields) -> Header:
        check_format(fields.get(b"format", b"unknown"), self._description)
        if lacking := [name for name in Header._fields if name.encode() not in fields]:
            raise self._damaged(f"its header has no {lacking[0]}")
        return Header(*(fields[name.encode()] for name in Header._fields))
