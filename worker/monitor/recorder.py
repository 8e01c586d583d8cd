"""Looks at each batch, and adds what it saw to that batch's commit."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from model_store.contract import KEPT
from producers.events import Review, id_text
from worker.engine import Engine, Result
from worker.monitor import mismatches, periods
from worker.monitor.drift import DriftDetector
from worker.monitor.state import Alarm, Mismatch, MonitorState, ShownMismatch
from worker.scoreboard import Scoreboard

EXCERPT_CHARACTERS = 280


class News(NamedTuple):
    alarms: list[Alarm]
    mismatches: list[Mismatch]


class Recorder:
    """It belongs to one engine, and is dropped with it if a commit fails."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._scale = engine, engine.settings.scale
        self._state = MonitorState.decode(engine.header.monitor)
        self._drift = DriftDetector(self._state.drift, self._scale)

    def note(self, result: Result, now_s: float, lag: int = 0, rejected: int = 0) -> News:
        """Between the engine's `process` and `commit`."""
        state, commit = self._state, result.commit
        # A time in the future is from a clock that has since been put right.
        state.started_s = min(state.started_s or now_s, now_s)
        if len(result.outcomes) or (state.last_star_s or 0) > now_s:
            state.last_star_s = now_s

        board = Scoreboard().add(result.outcomes, self._scale).sums
        batch = np.array(
            [(now_s, lag, result.steps.predicts.sum(), rejected, board)], periods.PERIOD
        )
        for name, length_s in periods.LENGTHS_S.items():
            before = state.open_periods.get(name, b"")
            state.open_periods[name], commit.journals[name] = periods.add(before, batch, length_s)

        alarms = sorted(self._alarms(result, now_s), key=lambda alarm: alarm.model_version)
        state.drift_alarms += sum(alarm.kind == "drift" for alarm in alarms)
        state.bombing_alarms += sum(alarm.kind == "bombing" for alarm in alarms)
        commit.journals["alarms"] = list(map(msgspec.json.encode, alarms))

        found = mismatches.find(result, self._scale)
        state.mismatches += len(found)
        commit.journals["mismatches"] = [
            msgspec.json.encode(
                ShownMismatch(**asdict(each), time_s=now_s, excerpt=_excerpt(review))
            )
            for each, review in found[-KEPT["mismatches"] :]
        ]

        commit.header = commit.header._replace(monitor=state.encode())
        return News(alarms, [each for each, _ in found])

    def _alarms(self, result: Result, now_s: float) -> Iterator[Alarm]:
        first = self._engine.tally.rated - len(result.outcomes) + 1
        for outcome, before, after in self._drift.rises(result.outcomes):
            message = f"the MAE rose from {before:.3f} to {after:.3f}"
            yield Alarm("drift", now_s, first + outcome, message)
        learned = result.steps.review[result.steps.learns()]
        for outcome in np.flatnonzero(result.bombed).tolist():
            product_id = id_text(result.reviews[learned[outcome]].product_id)
            star = result.outcomes["star"][outcome]
            message = f"product {product_id!r} keeps getting the star {star:g}, and is not learned"
            yield Alarm("bombing", now_s, first + outcome, message, product_id)


def _excerpt(review: Review) -> str:
    words = " — ".join(filter(None, [review.title, review.text]))
    return words if len(words) <= EXCERPT_CHARACTERS else f"{words[:EXCERPT_CHARACTERS]}…"
