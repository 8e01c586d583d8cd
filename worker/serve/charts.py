"""The dashboard's lines over time, from the stored periods. Time is in seconds before now."""

import math
from typing import NamedTuple

import numpy as np

from model_store.contract import Journal
from worker.monitor.periods import LENGTHS_S, latest
from worker.monitor.state import Alarm
from worker.monitor.status import Reading
from worker.pages.axes import Axis
from worker.scoreboard import COUNT, MODEL, SQUARED, Floats, Scoreboard, Scores

STARS_A_POINT = 500  # Fewer would plot only noise.

Line = list[tuple[float, float]]


class Span(NamedTuple):
    name: str
    journal: Journal
    seconds: int
    step_s: int
    ticks: dict[int, str]


SPANS = {
    "1m": Span("minute", "moments", 60, 2, {-60: "1 min ago", -30: "30 s"}),
    "5m": Span("5 min", "moments", 300, 2, {-300: "5 min ago", -150: "2½ min"}),
    "1h": Span("hour", "minutes", 3600, 60, {-3600: "1 h ago", -1800: "30 min"}),
    "1d": Span("day", "minutes", 86400, 600, {-86400: "24 h ago", -43200: "12 h"}),
}


class Charts(NamedTuple):
    scores: Scores
    time: Axis
    rmse: list[Line]  # by predictor
    predictions_per_s: Line
    stars_per_s: Line
    lag: Line
    alarms: list[tuple[float, Alarm]]


def fitting_span(reading: Reading) -> str:
    """The hour, or a shorter span that holds all of a young model's life."""
    age_s = reading.now_s - (reading.state.started_s or reading.now_s)
    return next((key for key in ("1m", "5m") if age_s < SPANS[key].seconds), "1h")


def charts(reading: Reading, span: Span) -> Charts:
    now_s, count = reading.now_s, span.seconds // span.step_s
    starts_s = (now_s // span.step_s - np.arange(count)[::-1]) * span.step_s
    length_s = LENGTHS_S[span.journal]
    periods = latest(reading.periods[span.journal], span.seconds // length_s, length_s, now_s)
    periods = periods[periods["start_s"] >= starts_s[0]]
    step_of = np.minimum((periods["start_s"] - starts_s[0]) // span.step_s, count - 1).astype(int)
    ends_s = np.minimum(starts_s + span.step_s, now_s)
    times_s = ends_s - now_s

    def by_step(values: Floats) -> Floats:
        sums = np.zeros((count, *values.shape[1:]))
        np.add.at(sums, step_of, values)
        return sums

    boards = by_step(periods["board"].sum(axis=-1))
    lags = np.full(count, np.nan)
    np.fmax.at(lags, step_of, periods["lag"])
    # Left out of the rates: the steps before the model, and one that has only just begun.
    seconds = ends_s - np.maximum(starts_s, reading.state.started_s or now_s)
    seconds[seconds < length_s / 2] = np.nan
    alarms = [(alarm.time_s - now_s, alarm) for alarm in reading.status.latest_alarms]
    return Charts(
        scores=Scoreboard(periods["board"].sum(axis=0)).scores(),
        time=Axis(-span.seconds, 0, [*span.ticks.items(), (0, "now")]),
        rmse=[_line(times_s, rmse) for rmse in _trailing_rmse(boards).T],
        predictions_per_s=_line(times_s, by_step(periods["predictions"]) / seconds),
        stars_per_s=_line(times_s, boards[:, MODEL, COUNT] / seconds),
        lag=_line(times_s, lags),
        alarms=[(min(time_s, 0), alarm) for time_s, alarm in alarms if time_s >= -span.seconds],
    )


def _trailing_rmse(boards: Floats) -> Floats:
    """At each step with a star: over it, and enough steps before it to hold `STARS_A_POINT`."""
    totals = np.concatenate([np.zeros_like(boards[:1]), boards.cumsum(axis=0)])
    stars = totals[:, MODEL, COUNT]
    firsts = np.maximum(np.searchsorted(stars, stars[1:] - STARS_A_POINT, "right") - 1, 0)
    window = totals[1:] - totals[firsts]
    counts = np.where(boards[:, :, COUNT], window[:, :, COUNT], np.nan)
    rmse: Floats = np.sqrt(window[:, :, SQUARED] / counts)
    return rmse


def _line(times_s: Floats, values: Floats) -> Line:
    points = zip(times_s.tolist(), values.tolist(), strict=True)
    return [(time_s, value) for time_s, value in points if not math.isnan(value)]
