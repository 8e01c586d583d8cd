"""How far a model has read, as each commit stores it."""

from __future__ import annotations

import msgspec


class TopicOffsets(msgspec.Struct):
    id: str  # A recreated topic has the same name and offsets, and another id.
    next: dict[int, int]  # by partition


class Offsets(msgspec.Struct):
    topics: dict[str, TopicOffsets] = {}
    lag: int = 0  # messages still to be read

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Offsets:
        return msgspec.json.decode(stored, type=cls) if stored else cls()
