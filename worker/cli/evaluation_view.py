"""An evaluation, for the terminal."""

from collections.abc import Sequence

import click
import msgspec

from worker.evaluation.results import Evaluation, Point, Scores
from worker.scoreboard import gain
from worker.wording import counted, density, error, share


def show_table(found: Evaluation) -> None:
    click.echo(
        f"{found.reviews:,} reviews on the scale {found.scale}, from "
        f"{counted(found.reviewers, 'reviewer')} on {counted(found.products, 'product')}"
    )
    title = "Five-fold cross-validation: the mean ± the standard deviation over the folds"
    _show(title, _score_rows(found.methods, "Reg"))


def show_conclusion(found: Evaluation, as_json: bool) -> None:
    """All that follows the table."""
    if as_json:
        click.echo(msgspec.json.encode(found))
        return
    if found.studies:
        for title, heading, points in found.studies.titled():
            _show(title, _study_rows(heading, points))
        if found.studies.ablation:
            _show("Ablation", _score_rows(found.studies.ablation, "starcast"))
    if found.findings:
        rows = [[each.verdict, each.claim, each.evidence] for each in found.findings]
        _show("Findings", rows, flush_left=3)
    for note in found.notes:
        click.echo(f"\nNote: {note}")


def _score_rows(scores: Scores, reference: str) -> list[list[str]]:
    base = scores.get(reference)
    rows = [["", "MAE", "RMSE", "star MAE", f"RMSE gain over {reference}" if base else ""]]
    for name, s in scores.items():
        spreads = (s.mae, s.mae_sd), (s.rmse, s.rmse_sd), (s.star_mae, s.star_mae_sd)
        saved = share(gain(s.rmse, base.rmse)) if base and s is not base else ""
        rows.append([name, *(f"{error(mean)} ± {error(sd)}" for mean, sd in spreads), saved])
    return rows


def _study_rows(heading: str, points: Sequence[Point]) -> list[list[str]]:
    names, dense = list(points[-1].methods), bool(points[0].density)
    rows = [[heading, *["density"] * dense, "reviews", *names]]
    for point in points:
        maes = (point.methods[name].mae if name in point.methods else None for name in names)
        size = [density(point.density)] if point.density else []
        rows.append([point.label, *size, f"{point.reviews:,}", *map(error, maes)])
    return rows


def _show(title: str, rows: Sequence[Sequence[str]], flush_left: int = 1) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo(f"\n{title}")
    for row in rows:
        cells = (
            cell.ljust(width) if column < flush_left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("   ".join(cells).rstrip())
