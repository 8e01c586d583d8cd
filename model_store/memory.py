"""A store in this process's memory, for replays, the demo and the Python API."""

from collections import OrderedDict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile

from model_store.contract import (
    KEPT,
    PAGE_ENTRIES,
    PAGE_WAITING,
    ROW_KINDS,
    Commit,
    Erasure,
    Header,
    Journal,
    RowKind,
    TermTable,
    View,
    Waiting,
)
from model_store.errors import NoModel, StoreError


class MemoryStore:
    """It has one user and its commits cannot fail, so it lends out its only term table."""

    def __init__(self, description: str = "model in memory") -> None:
        self.description = description
        self._model: tuple[Header, TermTable] | None = None
        self._commits = 0
        self._rows: dict[RowKind, dict[str, bytes]] = {kind: {} for kind in ROW_KINDS}
        self._waiting: OrderedDict[bytes, Waiting] = OrderedDict()  # oldest first
        self._learned: set[bytes] = set()
        self._journals = {name: deque[bytes](maxlen=kept) for name, kept in KEPT.items()}
        self._outbox: dict[str, bytes] = {}

    def header(self) -> Header | None:
        return self._model[0] if self._model else None

    def create(self, header: Header, terms: TermTable) -> None:
        if self._model:
            raise StoreError("this store already holds a model")
        self._model = header, terms

    def load(self) -> tuple[Header, TermTable]:
        if not self._model:
            raise NoModel("this store holds no model")
        return self._model

    def view(self, ids: Mapping[RowKind, Sequence[str]]) -> View:
        return View(*self.load(), self._rows)

    def some_ids(self, kind: RowKind, count: int) -> list[str]:
        return list(islice(self._rows[kind], count))

    def rows(self, kind: RowKind, ids: Sequence[str]) -> list[bytes | None]:
        return list(map(self._rows[kind].get, ids))

    def waiting(self, reviews: Sequence[bytes]) -> dict[bytes, Waiting]:
        return {key: self._waiting[key] for key in filter(self._waiting.__contains__, reviews)}

    def overdue(self, before_s: float, limit: int) -> list[bytes]:
        late = takewhile(lambda key: self._waiting[key].since_s < before_s, self._waiting)
        return list(islice(late, limit))

    def learned(self, reviews: Sequence[bytes]) -> set[bytes]:
        return self._learned.intersection(reviews)

    def every_row(self, kind: RowKind) -> Iterator[dict[str, bytes]]:
        return map(dict, _pages(self._rows[kind].items(), PAGE_ENTRIES))

    def every_waiting(self) -> Iterator[dict[bytes, Waiting]]:
        return map(dict, _pages(self._waiting.items(), PAGE_WAITING))

    def every_learned(self) -> Iterator[list[bytes]]:
        return _pages(self._learned, PAGE_ENTRIES)

    def journals(self, *names: Journal) -> tuple[Header, list[list[bytes]]]:
        return self.load()[0], [list(self._journals[name]) for name in names]

    def commit(self, commit: Commit) -> str:
        _, terms = self.load()
        self._model = commit.header, terms
        self._erase(commit.erased)
        for kind, rows in commit.rows.items():
            self._rows[kind].update(rows)
        for key in (*commit.stopped_waiting, *commit.started_waiting):
            self._waiting.pop(key, None)
        self._waiting.update(commit.started_waiting)
        self._learned.update(commit.learned)
        for name, entries in commit.journals.items():
            self._journals[name].extend(entries)
        self._commits += 1
        version = str(self._commits)
        if commit.messages:
            self._outbox[version] = commit.messages
        return version

    def outbox(self) -> dict[str, bytes]:
        return dict(self._outbox)

    def clear_outbox(self, versions: Collection[str]) -> None:
        for version in versions:
            self._outbox.pop(version, None)

    def _erase(self, erased: Erasure) -> None:
        for reviewer in erased.reviewers:
            self._rows["reviewers"].pop(reviewer, None)
        for entry in erased.mismatches:
            self._journals["mismatches"].remove(entry)
        self.clear_outbox(erased.outbox)


def _pages[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])
