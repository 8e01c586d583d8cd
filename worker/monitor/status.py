"""All that is known of a model, as `status`, the dashboard and `/metrics` show it."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from model_store.contract import Journal, Store
from model_store.heartbeats import Heartbeat
from producers.scale import Scale
from worker.monitor import periods
from worker.monitor.periods import LENGTHS_S, Periods
from worker.monitor.pulse import WorkerState
from worker.monitor.state import Alarm, MonitorState, ShownMismatch
from worker.offsets import Offsets
from worker.rolling import over_outcomes, over_sums
from worker.scoreboard import COUNT, MODEL, Scores
from worker.summary import Summary
from worker.wording import duration

RATE_OVER_S = 60


class Status(Summary, frozen=True):
    """docs/monitoring.md defines each field."""

    problems: list[str]
    learning: bool
    workers: list[WorkerState]
    last_star_age_s: float | None
    lag: int
    predictions_per_s: float
    stars_per_s: float
    rejected_last_hour: int
    mismatches: int
    drift_alarms: int
    bombing_alarms: int
    windows: dict[str, Scores]
    latest_alarms: list[Alarm]  # newest first
    latest_mismatches: list[ShownMismatch]


class Reading(NamedTuple):
    now_s: float
    status: Status
    state: MonitorState
    periods: Mapping[Journal, Periods]


@dataclass
class Observer:
    store: Store
    heartbeats: Callable[[], Mapping[str, Heartbeat]] | None = None  # if nothing should learn
    max_star_age_s: float = math.inf

    def read(self) -> Reading:
        header, journals = self.store.journals("outcomes", "alarms", "mismatches", *LENGTHS_S)
        outcomes, alarms, mismatches, *closed = journals
        heartbeats = self.heartbeats() if self.heartbeats else {}
        now_s, state = time.time(), MonitorState.decode(header.monitor)
        stored = {
            name: periods.unpack(entries, state.open_periods.get(name, b""))
            for name, entries in zip(LENGTHS_S, closed, strict=True)
        }
        hour, day = (periods.latest(stored["minutes"], count, 60, now_s) for count in (60, 24 * 60))
        summary = Summary.of(header, outcomes)
        workers = [WorkerState.of(*each) for each in heartbeats.items()]
        predictions_per_s, stars_per_s = _rates(stored["moments"], state, now_s)
        status = Status(
            **asdict(summary),
            problems=list(self._problems(workers, state, now_s)) if self.heartbeats else [],
            learning=_is_learning(workers),
            workers=workers,
            last_star_age_s=_age_s(state.last_star_s, now_s),
            lag=Offsets.decode(header.offsets).lag,
            predictions_per_s=predictions_per_s,
            stars_per_s=stars_per_s,
            rejected_last_hour=int(hour["rejected"].sum()),
            mismatches=state.mismatches,
            drift_alarms=state.drift_alarms,
            bombing_alarms=state.bombing_alarms,
            windows={
                "last_stars": over_outcomes(outcomes, Scale.parse(summary.scale)),
                "last_hour": over_sums(hour["board"]),
                "last_day": over_sums(day["board"]),
            },
            latest_alarms=[msgspec.json.decode(each, type=Alarm) for each in alarms[::-1]],
            latest_mismatches=[
                msgspec.json.decode(each, type=ShownMismatch) for each in mismatches[::-1]
            ],
        )
        return Reading(now_s, status, state, stored)

    def _problems(
        self, workers: Sequence[WorkerState], state: MonitorState, now_s: float
    ) -> Iterator[str]:
        if not _is_learning(workers):
            yield f"no worker is learning: {_why_not(workers)}"
        since_s = state.started_s if state.last_star_s is None else state.last_star_s
        quiet_s = now_s - (since_s or now_s)
        if quiet_s > self.max_star_age_s:
            yield f"no star has been learned for {duration(quiet_s)}"
        elif -quiet_s > periods.MAX_SKEW_S:
            yield f"the worker's clock was {duration(-quiet_s)} ahead, so the ages are wrong"


def _is_learning(workers: Sequence[WorkerState]) -> bool:
    return any(worker.alive and worker.role == "learning" for worker in workers)


def _why_not(workers: Sequence[WorkerState]) -> str:
    if not workers:
        return "none is running"
    latest = min(workers, key=lambda worker: worker.heartbeat_age_s)
    heard = f"the last heartbeat was {duration(latest.heartbeat_age_s)} ago"
    if not latest.alive:
        return f"{heard}, and said: {latest.reason}" if latest.reason else heard
    return next((each.reason for each in workers if each.alive and each.reason), heard)


def _age_s(time_s: float | None, now_s: float) -> float | None:
    return None if time_s is None else max(now_s - time_s, 0.0)


def _rates(moments: Periods, state: MonitorState, now_s: float) -> tuple[float, float]:
    length_s = LENGTHS_S["moments"]
    recent = periods.latest(moments, RATE_OVER_S // length_s, length_s, now_s)
    covered_s = RATE_OVER_S - length_s + now_s % length_s
    seconds = max(min(covered_s, _age_s(state.started_s, now_s) or 0), 1.0)
    stars = recent["board"][:, MODEL, COUNT].sum()
    return float(recent["predictions"].sum() / seconds), float(stars / seconds)
