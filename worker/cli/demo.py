"""`starcast demo`."""

import itertools
import math
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import Unpack

import click
from click.core import ParameterSource

from worker.cli import options
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_dump
from worker.cli.signals import stop_on_signals

PORT = 8000
WATCHED_RATE = 500
WATCHED_COUNT, UNWATCHED_COUNT = 2_000_000, 25_600  # The first lasts an hour, and takes 200 MB.


@click.command()
@click.argument("dumps", metavar="[DUMP]...", nargs=-1)
@options.option("--count", type=click.IntRange(1), help="End after this many reviews.")
@options.rate(f"Reviews a second. Without it {WATCHED_RATE} in a terminal, and else no limit.")
@options.port("--port", None, f"Without it {PORT}, or any free one if that is taken.")
@options.seed
@dump_options
@options.as_json
def demo(
    dumps: tuple[str, ...],
    count: int | None,
    rate: float | None,
    port: int | None,
    seed: int,
    as_json: bool,
    **reading: Unpack[DumpOptions],
) -> None:
    """Watch the model learn on the dashboard, with no Kafka or Redis.

    The stream is synthetic, unless a DUMP is given. It goes on until Ctrl-C, or ends by itself
    with --count or where there is no terminal.
    """
    from msgspec.structs import replace

    from producers.events import Review
    from producers.synthetic import eventful_reviews
    from worker.cli.status_view import show_status
    from worker.demo import Demo
    from worker.serve.access import Access
    from worker.serve.app import Site
    from worker.serve.listener import PortTaken, listening
    from worker.settings import Settings

    watched, say = sys.stdout.isatty(), partial(click.echo, err=as_json)
    source_of = click.get_current_context().get_parameter_source
    if not dumps and ParameterSource.COMMANDLINE in map(source_of, reading):
        raise click.UsageError("--scale and the other options of a file need a DUMP")
    check_outputs(dumps, reading["rejects"])
    reviews: Iterable[Review]
    with ExitStack() as stack:
        if dump := stack.enter_context(open_dump(dumps, reading)) if dumps else None:
            name, settings = dump.files[0].rpartition("/")[2], Settings(dump.scale)
            reviews = itertools.islice(itertools.chain.from_iterable(dump.chunks()), count)
            length = min(filter(None, [count, dump.length]), default=None)
        else:
            name, settings = "Synthetic reviews", Settings()
            length = count or (WATCHED_COUNT if watched else UNWATCHED_COUNT)
            reviews = eventful_reviews(length, seed)
        stop = stop_on_signals()
        show = Demo(settings, say)
        site = Site(name, show.observer, "A demo, in memory.")
        site.advisor.predict([Review("")], explains=True)  # Compiles.
        try:
            url = stack.enter_context(
                listening(site.app(), Access(), PORT if port is None else port)
            )
        except PortTaken:
            if port is not None:
                raise
            url = stack.enter_context(listening(site.app(), Access(), 0))
        click.echo(f"The dashboard is on {url}" + "; Ctrl-C ends it" * watched, err=True)
        say(f"{name}: each is predicted, and its star is learned a little later.\n")

        show.run(
            reviews,
            length,
            rate or (WATCHED_RATE if watched else math.inf),
            site.advisor.lock,
            stop,
        )
        show.finish()
        if not dump:
            show.compare_reviewers()
        status = replace(show.observer.read().status, rejected=dump.rejected if dump else 0)
        show_status(status, as_json, live=False)
        if watched and not count and not stop.is_set():
            click.echo(f"\nThe stream has ended. The dashboard stays on {url}", err=True)
            stop.wait()
