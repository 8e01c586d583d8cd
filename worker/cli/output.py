"""Results, for a person or a program."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click
import msgspec

from worker.summary import Summary
from worker.wording import counted, error, share

if TYPE_CHECKING:
    from worker.replay.trial import ReplaySummary
    from worker.scoreboard import Comparison, Scores


def show(lines: Mapping[str, str], fields: object, as_json: bool) -> None:
    click.echo(msgspec.json.encode(fields) if as_json else "\n".join(aligned(lines)))


def aligned(lines: Mapping[str, str]) -> list[str]:
    width = max(map(len, lines))
    return [f"{label:<{width}}  {text}" for label, text in lines.items()]


def summary_lines(s: Summary) -> dict[str, str]:
    lines = {
        "model": f"scale {s.scale}, {s.learner} learner, D = {s.dimensions}"
        + (f", encoder {s.encoder!r}" if s.encoder else ""),
        "reviews": f"{s.reviews:,} predicted, {s.rated:,} rated",
        "pending": f"{counted(s.waiting_reviews, 'review')}, {counted(s.waiting_stars, 'star')}",
        "other": f"{s.rejected:,} rejected, {counted(s.repeats, 'repeat')}, "
        f"{counted(s.edits, 'edit')}, {s.expired:,} expired"
        + f", {s.deleted:,} deleted" * bool(s.deleted)
        + f", {s.skipped:,} skipped" * bool(s.skipped),
        "error": "no stars yet",
    }
    if s.rated:
        lines["error"] = f"RMSE {s.rmse:.3f}, MAE {s.mae:.3f}, star MAE {s.star_mae:.3f}"
        lines["rolling"] = f"{s.rolling_error()} over the last {counted(s.rolling_stars, 'star')}"
    return lines


def show_replay(summary: ReplaySummary, scores: Scores, as_json: bool, took_s: float) -> None:
    lines = {
        "order": summary.order,
        "copies": f"{summary.copies:,} left out",
        "time": f"{took_s:.1f} s",
    }
    if summary.content_only:
        lines = {"trained": "without reviewer and product rows", **lines}
    show(summary_lines(summary) | lines, summary, as_json)
    if scores.rated and not as_json:
        _show_by_history(scores)


def _show_by_history(scores: Scores) -> None:
    line = "{:<14}{:>11}{:>9}{:>8}{:>10}{:>11}{:>8}{:>12}".format
    click.echo()
    click.echo(f"{'reviewer had':<30}{'starcast':<29}running mean")
    click.echo(line("stars before", "rated", "RMSE", "MAE", "star MAE", "RMSE", "MAE", "RMSE gain"))
    groups: dict[str, Comparison] = {g.history: g for g in scores.by_history}
    for name, group in (groups | {"all": scores}).items():
        mean = group.running_mean
        errors = group.rmse, group.mae, group.star_mae, mean.rmse, mean.mae
        click.echo(line(name, f"{group.rated:,}", *map(error, errors), share(group.gain)))
