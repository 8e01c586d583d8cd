"""The status in a terminal."""

import sys
import time
from collections.abc import Iterator
from threading import Event

import click
import msgspec

from model_store.errors import Doubt, NoModel
from worker.cli.output import aligned, summary_lines
from worker.monitor.status import Observer, Status
from worker.wording import NO_DATA, ago, counted, duration, error, rate, share

_SHOWN = 3  # of the latest alarms, and of the mismatches


def show_status(status: Status, as_json: bool, live: bool = True) -> None:
    click.echo(msgspec.json.encode(status) if as_json else "\n".join(_lines(status, live)))


def watch_status(observer: Observer, as_json: bool, every_s: float, stop: Event) -> None:
    """It goes on through an outage, and says so in place of the figures."""
    while True:
        try:
            status, failure = observer.read().status, ""
        except (Doubt, NoModel) as problem:
            status, failure = None, str(problem)
        if sys.stdout.isatty() and not as_json:
            click.clear()
        if status:
            show_status(status, as_json)
        elif as_json:
            click.echo(msgspec.json.encode({"problems": [failure], "learning": False}))
        else:
            click.echo(_problem(failure))
        if not as_json:
            click.echo(f"\nas of {time.strftime('%X')}; Ctrl-C ends it")
        if stop.wait(every_s):
            return


def _lines(status: Status, live: bool) -> Iterator[str]:
    lines = summary_lines(status)
    lines.pop("rolling", None)
    if live:
        lines["lag"] = f"{counted(status.lag, 'message')} at the last commit"
        speeds = rate(status.predictions_per_s), rate(status.stars_per_s)
        lines["speed"] = "{} reviews and {} stars a second, over the last minute".format(*speeds)
        lines["last star"] = ago(status.last_star_age_s)
    lines["noticed"] = (
        f"{counted(status.mismatches, 'mismatch')}, {counted(status.drift_alarms, 'drift alarm')}, "
        f"{counted(status.bombing_alarms, 'bombing alarm')}"
    )
    yield from aligned(lines)
    for table in _workers(status), _windows(status), _by_history(status), _latest(status):
        if rows := list(table):
            yield from ("", *rows)
    if status.problems:  # Last, where a short terminal still shows them.
        yield from ("", *map(_problem, status.problems))


def _problem(text: str) -> str:
    return click.style(f"PROBLEM: {text}", fg="red", bold=True)


def _workers(status: Status) -> Iterator[str]:
    width = max((len(each.worker) for each in status.workers), default=0) + 2
    line = f"{{:<{width}}}{{:<10}}{{:<14}}{{}}".format
    if status.workers:
        yield line("worker", "role", "heartbeat", "last batch")
    for each in status.workers:
        batch = "–" if each.last_batch_s is None else duration(each.last_batch_s)
        role, age = each.shown_role, f"{duration(each.heartbeat_age_s)} ago"
        yield click.style(line(each.worker, role, age, batch), fg=None if each.alive else "red")


def _windows(status: Status) -> Iterator[str]:
    line = "{:<12}{:>11}{:>9}{:>8}{:>10}{:>13}{:>14}".format
    yield line("", "stars", "RMSE", "MAE", "star MAE", "text's RMSE", "mean's RMSE")
    for name, scores in status.windows.items():
        errors = scores.rmse, scores.mae, scores.star_mae, scores.text_rating.rmse
        figures = map(error, (*errors, scores.running_mean.rmse))
        cells = figures if scores.rated else [NO_DATA, "", "", "", ""]
        yield line(name.replace("_", " "), f"{scores.rated:,}", *cells).rstrip()


def _by_history(status: Status) -> Iterator[str]:
    if (scores := status.windows["last_stars"]).rated:
        groups = scores.by_history
        line = ("{:<24}" + "{:>9}" * len(groups)).format
        yield line("reviewer's stars before", *(group.history for group in groups))
        yield line("RMSE, last stars", *(error(group.rmse) for group in groups))
        yield line("gain over the text", *(share(group.personal_gain) for group in groups))


def _latest(status: Status) -> Iterator[str]:
    now_s = time.time()
    for alarm in status.latest_alarms[:_SHOWN]:
        yield f"{alarm.kind} alarm, {ago(now_s - alarm.time_s)}: {alarm.message}"
    for each in status.latest_mismatches[:_SHOWN]:
        stars = f"rated {each.rating:g}, expected {each.predicted_rating:.1f}"
        words = each.excerpt[:28] + "…" * (len(each.excerpt) > 28)
        yield f"mismatch, {ago(now_s - each.time_s)}: {stars}: {words!r}"
