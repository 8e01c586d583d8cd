"""What the monitor stores: its state in the header, and its entries in the journals."""

from typing import Literal

import msgspec

AlarmKind = Literal["drift", "bombing"]


class DriftState(msgspec.Struct):
    blocks: list[int] = []  # what the detector has been given since it last started
    stars: int = 0  # in the block under way
    error: float = 0.0  # their sum


class MonitorState(msgspec.Struct):
    started_s: float | None = None
    last_star_s: float | None = None
    mismatches: int = 0
    drift_alarms: int = 0
    bombing_alarms: int = 0
    open_periods: dict[str, bytes] = {}  # by the journal that each will enter
    drift: DriftState = msgspec.field(default_factory=DriftState)

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> MonitorState:
        return msgspec.msgpack.decode(stored, type=cls) if stored else cls()


class Alarm(msgspec.Struct, frozen=True):
    kind: AlarmKind
    time_s: float
    model_version: int  # stars learned by then
    message: str
    product_id: str | None = None


class Mismatch(msgspec.Struct, frozen=True):
    """As the mismatches topic has it."""

    review_id: str
    reviewer_id: str | None
    product_id: str | None
    rating: float
    predicted_rating: float
    text_rating: float
    probability: float  # of a star this far out or further
    model_version: int  # of the prediction


class ShownMismatch(Mismatch, frozen=True):
    time_s: float
    excerpt: str
