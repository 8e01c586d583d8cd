"""Lays the findings out as one HTML file, which has no script and loads nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from producers.scale import Scale
from worker.engine import Engine
from worker.pages.axes import Axis
from worker.pages.render import render
from worker.replay.report import findings
from worker.replay.report.record import CONTENT_ONLY, PERSONAL, RUNNING_MEAN, Record, Scored
from worker.replay.report.words import telling_words
from worker.scoreboard import gain


def replay_page(record: Record, content_only: Engine, **about: Any) -> str:
    """`about` is what the template says of the replay itself: its files, summary and delay."""
    scored, scale = record.scored(), content_only.settings.scale
    found = _findings(scored, scale) if len(scored) else {}
    return render(
        "replay.html",
        rated=len(scored),
        chances=findings.means_of(record.chances),
        words=telling_words(content_only, record.sample),
        **found,
        **about,
    )


def _findings(scored: Scored, scale: Scale) -> dict[str, Any]:
    errors, rolling = findings.overall(scored), findings.rolling(scored)
    rmse = errors[PERSONAL].rmse
    times_s = scored["time_s"][~np.isnan(scored["time_s"])]
    return {
        "errors": errors,
        "over_mean": gain(rmse, errors[RUNNING_MEAN].rmse),
        "over_content": gain(rmse, errors[CONTENT_ONLY].rmse),
        "exact": (scored[PERSONAL][:, 1] == scored["star"]).mean(),
        "days": [_day(times_s.min()), _day(times_s.max())] if len(times_s) else None,
        "by_history": findings.gains_by_history(scored),
        "by_popularity": findings.gains_by_popularity(scored),
        "rolling": rolling,
        "timeline": _timeline(scored, rolling.ends),
        "confusion": findings.confusion(scored, scale),
        "ratings": findings.rating_calibration(scored, scale),
        "stars": Axis.around([scale.low, scale.high]),
    }


def _timeline(scored: Scored, ends: Sequence[int]) -> Axis:
    """Stars learned, evenly spaced, and marked with their dates where all have one."""
    marks = sorted({round(share * ends[-1]) for share in (0, 1 / 3, 2 / 3, 1)})
    times_s = [scored["time_s"][max(mark - 1, 0)] for mark in marks]
    dated = not np.isnan(times_s).any()
    labels = map(_day, times_s) if dated else map("{:,}".format, marks)
    return Axis(0, ends[-1], list(zip(marks, labels, strict=True)))


def _day(time_s: float) -> str:
    moment = datetime.fromtimestamp(time_s, UTC)
    return f"{moment.day} {moment:%b %Y}"
