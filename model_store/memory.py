"""A store in this process's memory, for replays, the demo and the Python API."""

from collections import OrderedDict, deque
from collections.abc import Collection, Sequence
from itertools import islice, takewhile

from model_store.contract import OUTCOMES_KEPT, Commit, Header, RowKind, TermTable, Waiting
from model_store.errors import StoreError


class MemoryStore:
    """It has one user and its commits cannot fail, so it lends out its only term table."""

    def __init__(self) -> None:
        self._model: tuple[Header, TermTable] | None = None
        self._commits = 0
        self._rows: dict[RowKind, dict[str, bytes]] = {"reviewers": {}, "products": {}}
        self._waiting: OrderedDict[bytes, Waiting] = OrderedDict()  # oldest first
        self._learned: set[bytes] = set()
        self._outcomes: deque[bytes] = deque(maxlen=OUTCOMES_KEPT)
        self._outbox: dict[str, bytes] = {}

    def header(self) -> Header | None:
        return self._model[0] if self._model else None

    def create(self, header: Header, terms: TermTable) -> None:
        if self._model:
            raise StoreError("this store already holds a model")
        self._model = header, terms

    def load(self) -> tuple[Header, TermTable]:
        if not self._model:
            raise StoreError("this store holds no model")
        return self._model

    def rows(self, kind: RowKind, ids: Sequence[str]) -> list[bytes | None]:
        return list(map(self._rows[kind].get, ids))

    def waiting(self, reviews: Sequence[bytes]) -> dict[bytes, Waiting]:
        return {key: self._waiting[key] for key in filter(self._waiting.__contains__, reviews)}

    def overdue(self, before_s: float, limit: int) -> list[bytes]:
        late = takewhile(lambda key: self._waiting[key].since_s < before_s, self._waiting)
        return list(islice(late, limit))

    def learned(self, reviews: Sequence[bytes]) -> set[bytes]:
        return self._learned.intersection(reviews)

    def outcomes(self) -> list[bytes]:
        return list(self._outcomes)

    def commit(self, commit: Commit) -> str:
        _, terms = self.load()
        self._model = commit.header, terms
        for kind, rows in commit.rows.items():
            self._rows[kind].update(rows)
        for key in (*commit.stopped_waiting, *commit.started_waiting):
            self._waiting.pop(key, None)
        self._waiting.update(commit.started_waiting)
        self._learned.update(commit.learned)
        self._outcomes.extend(commit.outcomes)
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
