"""`starcast replay`."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

import click
from msgspec.structs import replace

from producers.tuning import tune_for_batches
from worker.cli import options
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_with, with_progress


@click.command()
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@dump_options
@options.delay("Hold each star back by this much event time.")
@options.horizon
@options.learner
@options.dimensions
@options.option("--content-only", is_flag=True, help="Train without reviewer and product rows.")
@options.new_encoder
@options.model_file("Go on from this model file, in place of an untrained model.")
@options.output_file("--predictions", "Write each prediction here: .jsonl, .csv or .parquet.")
@options.report
@options.output_file("--save", "Write the model here, for --model or `import`.")
@options.as_json
def replay(
    dumps: tuple[str, ...],
    delay_s: float,
    horizon_s: float,
    learner: str | None,
    dimensions: int | None,
    content_only: bool,
    encoder: str | None,
    model: Path | None,
    predictions: Path | None,
    report: Path | None,
    save: Path | None,
    as_json: bool,
    **reading: Unpack[DumpOptions],
) -> None:
    """Predict, then learn, over history; report the error.

    A DUMP is a file of reviews in any usual layout, a folder, an archive, a URL, or - for standard
    input. Its columns, scale and times are recognised, and what was found is logged.
    """
    from producers.dump.apart import DumpApart

    tune_for_batches()
    # Its process starts on another core while this one imports the rest.
    reader = click.get_current_context().with_resource(DumpApart())

    from worker.cli.output import show_replay
    from worker.encoder.signals import BATCH_REVIEWS, load_ahead
    from worker.replay.prediction_rows import COLUMNS
    from worker.replay.start import Start
    from worker.replay.trial import Trial
    from worker.settings import Choices
    from worker.table_file import new_file, table_file

    began_s = time.perf_counter()
    if model and report:
        raise click.UsageError("--report compares models that began alike, so it takes no --model")
    check_outputs(dumps, predictions, report, save, reading["rejects"])
    check_outputs([str(model)] if model else [], predictions, reading["rejects"])
    choices = Choices.parse(
        reading["scale"],
        learner=learner,
        dimensions=dimensions,
        content_only=content_only or None,
        encoder=encoder,
    )
    start = Start.from_file(model, choices) if model else None
    settings = start.engine.settings if start else choices.settle()
    load_ahead(settings.encoder)
    if start:
        reading["scale"] = str(settings.scale)
    with ExitStack() as stack:
        write = stack.enter_context(table_file(predictions, COLUMNS)) if predictions else None
        page = stack.enter_context(new_file(report)) if report else None
        saved = stack.enter_context(new_file(save)) if save else None
        dump = stack.enter_context(
            open_with(reader.open, dumps, reading, start.bookmark.seen if start else None)
        )
        start = start or Start.untrained(replace(settings, scale=dump.scale))
        trial = Trial(dump, start, delay_s, horizon_s, write, reports=bool(page))
        most_rows = 2 * BATCH_REVIEWS if settings.encoder else sys.maxsize  # The bar must move.
        with with_progress("replaying", dump, most_rows) as chunks:
            trial.run(chunks, saved)
        if page:
            page.write(trial.report().encode())
    show_replay(trial.summary(), trial.scoreboard.scores(), as_json, time.perf_counter() - began_s)
