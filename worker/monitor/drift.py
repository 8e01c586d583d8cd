"""Notices when the error rises, with river's ADWIN (Bifet and Gavaldà, 2007).

The detector is given the absolute error of each 25 stars, so it costs next to nothing, and the
little that it has been given can be stored. A worker that takes over rebuilds it exactly.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from producers.scale import Scale
from worker.monitor.state import DriftState
from worker.tally import Outcomes

if TYPE_CHECKING:
    from river.drift import ADWIN

BLOCK_STARS = 25
MIN_BLOCKS = 10  # ADWIN tests nothing until it has more.
MAX_BLOCKS = 400  # Then it starts again from the later half.
# The unit of error is this share of the scale. ADWIN's bound has a part that follows the variance
# and a fixed part, and with values this large only the first counts.
_UNIT = 0.001
_DELTA = 1e-4  # Its default, 0.002, raises an alarm on a steady stream now and then.


class Rise(NamedTuple):
    outcome: int  # at which it was noticed
    mae_before: float
    mae: float


class DriftDetector:
    def __init__(self, state: DriftState, scale: Scale) -> None:
        """It keeps `state` up to date."""
        self._state, self._unit = state, _UNIT * (scale.high - scale.low)
        self._adwin: ADWIN | None = None

    def rises(self, outcomes: Outcomes) -> Iterator[Rise]:
        state = self._state
        for number, error in enumerate(
            abs(outcomes["predicted_rating"] - outcomes["star"]).tolist()
        ):
            state.error += error
            state.stars += 1
            if state.stars == BLOCK_STARS:
                block, state.error, state.stars = round(state.error / self._unit), 0.0, 0
                if rise := self._add(block):
                    yield Rise(number, *rise)

    def _add(self, block: int) -> tuple[float, float] | None:
        blocks = self._state.blocks
        blocks.append(block)
        if len(blocks) <= MIN_BLOCKS:
            return None
        self._adwin = self._adwin or adwin_after(blocks[:-1])
        self._adwin.update(block)
        if not self._adwin.drift_detected:
            if len(blocks) >= MAX_BLOCKS:
                self._start_from(blocks[MAX_BLOCKS // 2 :])
            return None
        change = _likeliest_change(blocks)
        before, after = self._mae(blocks[:change]), self._mae(blocks[change:])
        self._start_from(blocks[change:])
        return (before, after) if after > before else None  # A fall is no news.

    def _start_from(self, blocks: list[int]) -> None:
        self._state.blocks, self._adwin = blocks, None

    def _mae(self, blocks: list[int]) -> float:
        return sum(blocks) * self._unit / (BLOCK_STARS * len(blocks))


def adwin_after(blocks: list[int]) -> ADWIN:
    from river.drift import ADWIN  # This takes most of a second, so it waits until it is needed.

    adwin = ADWIN(_DELTA, clock=1, grace_period=MIN_BLOCKS)
    for block in blocks:
        adwin.update(block)
    return adwin


def _likeliest_change(blocks: list[int]) -> int:
    """The split whose two means fit best. ADWIN says neither where, nor which way."""
    before = np.arange(1, len(blocks))
    excess = np.cumsum(np.subtract(blocks, np.mean(blocks)))[:-1]
    return int(before[np.argmax(excess**2 / (before * (len(blocks) - before)))])
