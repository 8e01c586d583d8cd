"""The commands that need no server."""

import sys
import time
from functools import partial

import click
from msgspec.structs import replace

from worker.cli import options


@click.command()
@options.option("--count", type=click.IntRange(1), default=25_600, help="How many reviews.")
@options.seed
@options.as_json
def demo(count: int, seed: int, as_json: bool) -> None:
    """Watch the model learn a synthetic stream."""
    from worker.cli.output import show_summary
    from worker.demo import demo

    show_summary(demo(count, seed, say=partial(click.echo, err=as_json)), as_json)


@click.command()
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@options.scale
@options.learner
@options.dimensions
@options.horizon
@options.as_json
def replay(
    dumps: tuple[str, ...],
    scale: str | None,
    learner: str | None,
    dimensions: int | None,
    horizon_s: float,
    as_json: bool,
) -> None:
    """Predict, then learn, over history; report the error.

    A DUMP is JSON Lines, one review a line, plain or compressed. It is read in file order, and - is
    standard input.
    """
    from model_store.memory import MemoryStore
    from producers.dump import Dump
    from worker.cli.output import show_summary
    from worker.engine import Engine
    from worker.replay import replay
    from worker.settings import Choices

    settings = Choices.parse(scale, learner, dimensions).settle()
    dump = Dump(dumps, settings.scale, scale_is_a_guess=scale is None)
    engine = Engine.create(MemoryStore(), settings)
    # Replay's threads hand the GIL back and forth, and by default each would wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    began_s = time.perf_counter()
    replay(engine, dump.chunks(), horizon_s)
    took_s = time.perf_counter() - began_s

    summary = replace(engine.summary(), rejected=dump.rejected)
    show_summary(summary, as_json, {"time": f"{took_s:.1f} s"})
