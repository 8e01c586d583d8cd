"""`starcast replay`."""

import gc
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

import click
from msgspec.structs import replace

from worker.cli import options
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_dump, with_progress


@click.command()
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@dump_options
@options.delay("Hold each star back by this much event time.")
@options.horizon
@options.learner
@options.dimensions
@options.option("--content-only", is_flag=True, help="Train without reviewer and product rows.")
@options.output_file("--predictions", "Write each prediction here: .jsonl, .csv or .parquet.")
@options.report
@options.output_file("--save", "Write the model here, for `serve` and `predict`.")
@options.as_json
def replay(
    dumps: tuple[str, ...],
    delay_s: float,
    horizon_s: float,
    learner: str | None,
    dimensions: int | None,
    content_only: bool,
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
    from model_store import model_file
    from worker.cli.output import show_replay
    from worker.replay.prediction_rows import COLUMNS
    from worker.replay.trial import Trial
    from worker.settings import Choices
    from worker.table_file import new_file, table_file

    began_s = time.perf_counter()
    settings = Choices(None, learner, dimensions).settle()
    check_outputs(dumps, predictions, report, save, reading["rejects"])
    # Replay's threads hand the GIL back and forth, and by default each would wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(100_000)  # A batch makes many objects, and no cycles.
    with ExitStack() as stack:
        write = stack.enter_context(table_file(predictions, COLUMNS)) if predictions else None
        page = stack.enter_context(new_file(report)) if report else None
        saved = stack.enter_context(new_file(save)) if save else None
        dump = stack.enter_context(open_dump(dumps, reading))
        settings = replace(settings, scale=dump.scale, content_only=content_only)
        trial = Trial(dump, settings, delay_s, horizon_s, write, reports=bool(page))
        with with_progress("replaying", dump) as chunks:
            trial.run(chunks)
        if page:
            page.write(trial.report().encode())
        if saved:
            model_file.save(trial.store, saved)
    show_replay(trial.summary(), as_json, time.perf_counter() - began_s)
