"""The choices that a model is made with. It keeps all but its encoder for life."""

from typing import Any

import msgspec
from msgspec.structs import asdict

from producers.errors import InputError
from producers.scale import Scale

MAX_DIMENSIONS = 64  # The term table takes 8 MiB for each.
NO_ENCODER = "none"


class Settings(msgspec.Struct, frozen=True):
    scale: Scale = Scale()
    learner: str = "adaptive"
    dimensions: int = 3
    content_only: bool = False
    encoder: str | None = None  # a model hub's name, or a folder's whole path

    def __post_init__(self) -> None:
        if self.learner not in ("adaptive", "paper"):
            raise InputError(f"the learner is adaptive or paper, not {self.learner!r}")
        if not 1 <= self.dimensions <= MAX_DIMENSIONS:
            raise InputError(f"dimensions must be 1 to {MAX_DIMENSIONS}, not {self.dimensions}")
        if self.encoder and self.learner == "paper":
            raise InputError("the paper's learner takes no signals, so it can have no --encoder")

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
    content_only: bool | None = None
    encoder: str | None = None  # or NO_ENCODER

    @classmethod
    def parse(cls, scale: str | None, **others: Any) -> Choices:
        return cls(Scale.parse(scale) if scale else None, **others)

    def settle(self, stored: Settings | None = None) -> Settings:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        differences = [
            f"--{name.replace('_', '-')} {getattr(stored, name)} (not {value})"
            for name, value in given.items()
            if stored and name != "encoder" and value != getattr(stored, name)
        ]
        if differences:
            raise InputError(
                f"the stored model was made with {' and '.join(differences)}; "
                "keep its settings, or start another model (live, with a new --name)"
            )
        if self.encoder == NO_ENCODER:
            given["encoder"] = None
        return Settings(**(asdict(stored) if stored else {}) | given)
