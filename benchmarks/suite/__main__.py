"""Runs the chosen sections, each of which prints its tables as Markdown."""

import importlib
import os
import time

import click

from benchmarks.measure import starcast
from benchmarks.suite.session import Session

SECTIONS = ["replay", "live", "latency", "serving", "start", "accuracy", "upkeep"]


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--runs", type=click.IntRange(1), default=3, help="Of each side.")
@click.option("--copies", type=click.IntRange(1), default=10, help="Of movies, in a large input.")
def main(sections, runs, copies):
    """Measure starcast beside its peers, on the streams in the folder STARCAST_DATA."""
    if not os.environ.get("STARCAST_DATA"):
        raise click.ClickException(
            "set STARCAST_DATA to the folder of the four streams that docs/benchmarks.md names"
        )
    starcast("demo", "--count", 1)  # compiles the model
    with Session(runs, copies) as session:
        for name in sections or SECTIONS:
            began_s = time.perf_counter()
            print(f"\n## {name.capitalize()}", flush=True)
            importlib.import_module(f"benchmarks.suite.{name}").measure(session)
            print(f"\nThis section took {time.perf_counter() - began_s:.0f} s.", flush=True)


main()
