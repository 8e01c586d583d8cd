"""Results, for a person or a program."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click
import msgspec

from model_store.errors import StoreError
from worker.live.offsets import Offsets
from worker.summary import Summary

if TYPE_CHECKING:
    from model_store.redis_store import RedisStore
    from worker.replay.scoreboard import HistoryGroup
    from worker.replay.trial import ReplaySummary


def show(lines: Mapping[str, str], fields: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode(fields))
        return
    width = max(map(len, lines))
    for label, text in lines.items():
        click.echo(f"{label:<{width}}  {text}")


def show_summary(
    summary: Summary,
    as_json: bool,
    more_lines: Mapping[str, str] = {},
    more_fields: Mapping[str, Any] = {},
) -> None:
    s = summary
    lines = {
        "model": f"scale {s.scale}, {s.learner} learner, D = {s.dimensions}",
        "reviews": f"{s.reviews:,} predicted, {s.rated:,} rated",
        "pending": f"{s.waiting_reviews:,} reviews, {s.waiting_stars:,} stars",
        "other": f"{s.rejected:,} rejected, {s.repeats:,} repeats, {s.edits:,} edits, "
        f"{s.expired:,} expired",
        "error": "no stars yet",
    }
    if s.rated:
        lines["error"] = f"RMSE {s.rmse:.3f}, MAE {s.mae:.3f}, star MAE {s.star_mae:.3f}"
        lines["rolling"] = f"{s.rolling_error()} over the last {s.rolling_stars:,} stars"
    show({**lines, **more_lines}, {**msgspec.structs.asdict(s), **more_fields}, as_json)


def show_replay(summary: "ReplaySummary", as_json: bool, took_s: float) -> None:
    lines = {
        "order": summary.order,
        "copies": f"{summary.copies:,} left out",
        "time": f"{took_s:.1f} s",
    }
    if summary.content_only:
        lines = {"trained": "without reviewer and product rows", **lines}
    show_summary(summary, as_json, lines)
    if summary.rated and not as_json:
        _show_by_history(summary)


def _show_by_history(summary: "ReplaySummary") -> None:
    line = "{:<14}{:>11}{:>9}{:>8}{:>10}{:>11}{:>8}{:>12}".format
    click.echo()
    click.echo(f"{'reviewer had':<30}{'starcast':<29}running mean")
    click.echo(line("stars before", "rated", "RMSE", "MAE", "star MAE", "RMSE", "MAE", "RMSE gain"))
    groups: dict[str, HistoryGroup | ReplaySummary] = {g.history: g for g in summary.by_history}
    for name, group in (groups | {"all": summary}).items():
        mean = group.running_mean
        errors = group.rmse, group.mae, group.star_mae, mean.rmse, mean.mae
        cells = ["-" if error is None else f"{error:.3f}" for error in errors]
        gain = "-" if group.gain is None else f"{group.gain:.1%}"
        click.echo(line(name, f"{group.rated:,}", *cells, gain))


def show_status(store: "RedisStore", as_json: bool) -> None:
    if not (header := store.header()):
        raise StoreError(f"there is no {store.description}; `starcast run` starts one")
    lag, learning = Offsets.decode(header.offsets).lag, store.lease.held_by_anyone()
    lines = {
        "lag": f"{lag:,} messages at the last commit",
        "worker": "learning" if learning else "none is running",
    }
    show_summary(Summary.of(header, store), as_json, lines, {"lag": lag, "learning": learning})
