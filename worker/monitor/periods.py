"""What happened in each short stretch of the clock. A period with no commit is not stored."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from model_store.contract import Journal
from worker.scoreboard import SHAPE

PERIOD = np.dtype(
    [
        ("start_s", "<f8"),
        ("lag", "<f8"),  # the highest at any commit
        ("predictions", "<f8"),
        ("rejected", "<f8"),
        ("board", "<f8", SHAPE),
    ]
)
Periods = NDArray[np.void]

MAX_SKEW_S = 60  # by which a worker's clock may be ahead of a reader's
SUMMED = "predictions", "rejected", "board"
LENGTHS_S: Mapping[Journal, int] = {"moments": 2, "minutes": 60}


def add(open_period: bytes, batch: Periods, length_s: int) -> tuple[bytes, list[bytes]]:
    """Add one batch, which `start_s` dates. Returns the open period, and the one that it closed."""
    period, before = batch.copy(), np.frombuffer(open_period, PERIOD)
    period["start_s"] -= period["start_s"] % length_s
    if len(before) and before["start_s"] != period["start_s"]:
        return period.tobytes(), [open_period]
    if len(before):
        period["lag"] = np.maximum(period["lag"], before["lag"])
        for name in SUMMED:
            period[name] += before[name]
    return period.tobytes(), []


def unpack(closed: Sequence[bytes], open_period: bytes) -> Periods:
    return np.frombuffer(b"".join([*closed, open_period]), PERIOD)


def latest(periods: Periods, count: int, length_s: int, now_s: float) -> Periods:
    """Of the `count` periods that end with the present one, those in which something happened."""
    starts_s = periods["start_s"]
    return periods[(starts_s > now_s - count * length_s) & (starts_s < now_s + MAX_SKEW_S)]
