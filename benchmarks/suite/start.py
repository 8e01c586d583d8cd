"""How long the shortest commands take, once compiled and the first time."""

from functools import partial
from statistics import median

from benchmarks.measure import starcast
from benchmarks.streams import print_row
from benchmarks.suite.inputs import Input
from benchmarks.suite.tables import SECONDS, Sample, figure, in_turn, memory, print_head, verdict


def timed(*arguments, **variables):
    process = starcast(*arguments, **variables)
    return Sample(process.seconds, process.peak_mb)


def measure(session):
    replay = "replay", Input("movies", first=1000).jsonl
    limits_s = {"`starcast --help`": 0.3, "A replay of 1,000 reviews": 2}
    commands = partial(timed, "--help"), partial(timed, *replay)
    print_head("Work", "starcast", "Target", "Result", "Peak memory")
    for work, samples in in_turn(session.runs, dict(zip(limits_s, commands, strict=True))).items():
        met = median(sample.value for sample in samples) < limits_s[work]
        target = f"< {limits_s[work]} s"
        print_row(work, figure(samples, SECONDS), target, verdict(met), memory(samples))
    first = [timed(*replay, NUMBA_CACHE_DIR=str(session.folder / session.new_name()))]
    print_row("The same, with the compilation", figure(first, SECONDS), "", "", memory(first))
