"""Samples taken in turn, and the Markdown tables that compare them."""

from statistics import median
from typing import NamedTuple

from benchmarks.streams import print_row

RATE, MILLISECONDS, SECONDS = "{:,.0f}/s", "{:.1f} ms", "{:.2f} s"


class Sample(NamedTuple):
    value: float
    peak_mb: float | None = None


def rate(process, done, wanted, seconds=None):
    """Reviews a second, of a process that must have done all that was wanted."""
    if done != wanted:
        raise RuntimeError(f"a side processed {done:,} of {wanted:,} reviews")
    return Sample(done / (seconds or process.seconds), process.peak_mb)


def in_turn(runs, sides):
    """Each side's samples, by its name. A slow spell of the machine falls on all sides alike."""
    rounds = [{name: side() for name, side in sides.items()} for _ in range(runs)]
    return {name: [each[name] for each in rounds] for name in sides}


def print_head(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_comparison_head():
    print_head("Work", "starcast", "Peer", "Its figure", "Ratio", "Target", "Result", "Peak memory")


def print_comparison(work, ours, peer, theirs, target, unit=RATE):
    """The ratio is the median of each round's. A rate must reach the target, a time stay within."""
    ratio = median(a.value / b.value for a, b in zip(ours, theirs, strict=True))
    bound, met = ("≥", ratio >= target) if unit == RATE else ("≤", ratio <= target)
    figures = figure(ours, unit), peer, figure(theirs, unit), f"{ratio:.2f}×"
    memories = f"{memory(ours)} / {memory(theirs)}"
    print_row(work, *figures, f"{bound} {round(target, 2):g}×", verdict(met), memories)


def figure(samples, unit):
    return unit.format(median(sample.value for sample in samples))


def memory(samples):
    peaks = [sample.peak_mb for sample in samples if sample.peak_mb]
    return f"{max(peaks):,.0f} MB" if peaks else "–"


def verdict(met):
    return "met" if met else "**missed**"
