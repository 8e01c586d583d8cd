"""`starcast evaluate`."""

from contextlib import ExitStack
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

import click

from producers.errors import InputError
from worker.cli import options, progress
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_dump, with_progress


@click.command()
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@dump_options
@options.option(
    "--methods",
    multiple=True,
    metavar="NAME,...",
    help="Only these of Random, Majority, MF, Reg, SVM, Reg+PSP, SVM+PSP, Tensor and starcast.",
)
@options.option(
    "--sentences",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Labelled sentences for the PSP rows, in files named *.pos, *.neg, quote.* and plot.*.",
)
@options.option(
    "--studies", is_flag=True, help="Add the studies and the ablation. A report always has them."
)
@options.option(
    "--count", type=click.IntRange(1, 10**9), help="Use only this many rows, the first."
)
@options.option("--seed", type=click.IntRange(0), default=0, help="Chooses the folds.")
@options.report
@options.as_json
def evaluate(
    dumps: tuple[str, ...],
    methods: tuple[str, ...],
    sentences: Path | None,
    studies: bool,
    count: int | None,
    seed: int,
    report: Path | None,
    as_json: bool,
    **reading: Unpack[DumpOptions],
) -> None:
    """Cross-validate starcast beside the paper's methods.

    The paper is Li et al. (IJCAI 2011). Its eight methods are tuned on the training folds, and all
    are scored on the same five folds. A DUMP is read as by `starcast replay`.
    """
    if not find_spec("sklearn"):
        raise InputError(
            "evaluate needs scikit-learn; install starcast with that extra, as in "
            "pip install '.[evaluate]'"
        )
    from worker.cli.evaluation_view import show_conclusion, show_table
    from worker.evaluation.experiment import Experiment
    from worker.evaluation.methods import choose
    from worker.evaluation.sentences import SentenceJudge
    from worker.table_file import new_file

    chosen, notes = choose(methods, has_sentences=bool(sentences))
    check_outputs(dumps, report, reading["rejects"])
    relabels = any(method.relabels for method in chosen.values())
    judge = SentenceJudge(sentences) if sentences and relabels else None
    with ExitStack() as stack:
        page = stack.enter_context(new_file(report)) if report else None
        with open_dump(dumps, reading) as dump, with_progress("preparing", dump) as chunks:
            rows = islice(chain.from_iterable(chunks), count)
            experiment = Experiment(dump, rows, judge, seed, progress.fits)
        experiment.compare(chosen, notes)
        if not as_json:
            show_table(experiment.evaluation)  # The studies take longer than it did.
        if studies or page:
            experiment.study()
        if page:
            page.write(experiment.report().encode())
    show_conclusion(experiment.evaluation, as_json)
