"""What a replay begins with: an untrained model, or one from a file."""

import math
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from model_store.contract import Commit, Waiting
from model_store.memory import MemoryStore
from producers.dump.identity import Seen
from producers.events import Star
from worker.engine import Engine
from worker.scoreboard import SHAPE
from worker.settings import Choices, Settings

_SUMS = math.prod(SHAPE)


class Bookmark(msgspec.Struct):
    """All beside the model that a replay needs to go on as if it had never stopped."""

    first_s: float | None = None  # the event clock
    now_s: float = 0.0
    held_stars: list[tuple[float, Star]] = []
    seen: Seen = msgspec.field(default_factory=Seen)
    sums: Annotated[list[float], msgspec.Meta(min_length=_SUMS, max_length=_SUMS)] = msgspec.field(
        default_factory=lambda: [0.0] * _SUMS
    )  # the scoreboard's
    rejected: int = 0
    copies: int = 0

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)


class Start(NamedTuple):
    engine: Engine
    bookmark: Bookmark

    @classmethod
    def untrained(cls, settings: Settings) -> Start:
        return cls(Engine.create(MemoryStore(), settings), Bookmark())

    @classmethod
    def from_file(cls, path: Path, choices: Choices) -> Start:
        from worker.upkeep.checked_file import load

        store, file = load(path)
        with file.explaining():
            bookmark = (
                msgspec.msgpack.decode(file.bookmark, type=Bookmark) if file.bookmark else None
            )
        if not bookmark:
            _leave_kafka(store)
        return cls(Engine.resume(store, choices.settle(file.settings)), bookmark or Bookmark())


def _leave_kafka(store: MemoryStore) -> None:
    """A live model's place in its topics ends here, and its halves wait on the dump's clock."""
    halves = {
        key: Waiting(0.0, h.value) for page in store.every_waiting() for key, h in page.items()
    }
    store.clear_outbox(store.outbox())
    store.commit(Commit(store.load()[0]._replace(offsets=b""), started_waiting=halves))
