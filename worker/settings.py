"""The choices that a model is made with, and keeps for life."""

from __future__ import annotations

import msgspec

from producers.errors import InputError
from producers.scale import Scale

MAX_DIMENSIONS = 64  # The term table takes 8 MiB for each.


class Settings(msgspec.Struct, frozen=True):
    scale: Scale = Scale()
    learner: str = "adaptive"
    dimensions: int = 3
    content_only: bool = False

    def __post_init__(self) -> None:
        if self.learner not in ("adaptive", "paper"):
            raise InputError(f"the learner is adaptive or paper, not {self.learner!r}")
        if not 1 <= self.dimensions <= MAX_DIMENSIONS:
            raise InputError(f"dimensions must be 1 to {MAX_DIMENSIONS}, not {self.dimensions}")

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Settings:
        return msgspec.json.decode(stored, type=cls)


class Choices(msgspec.Struct, frozen=True):
    """The settings that a user gave. The rest are the stored model's, or else the defaults."""

    scale: Scale | None = None
    learner: str | None = None
    dimensions: int | None = None

    @classmethod
    def parse(cls, scale: str | None, learner: str | None, dimensions: int | None) -> Choices:
        return cls(Scale.parse(scale) if scale else None, learner, dimensions)

    def settle(self, stored: Settings | None = None) -> Settings:
        fields = msgspec.structs.asdict(self)
        given = {name: value for name, value in fields.items() if value is not None}
        if stored is None:
            return Settings(**given)
        differences = [
            f"--{name} {getattr(stored, name)} (not {value})"
            for name, value in given.items()
            if value != getattr(stored, name)
        ]
        if differences:
            raise InputError(
                f"the stored model was made with {' and '.join(differences)}; "
                "keep its settings, or start another model with --name"
            )
        return stored
