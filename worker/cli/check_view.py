"""What `run --check` prints."""

from collections.abc import Iterator

import click
import msgspec

from worker.live.check.findings import Findings

SHOWN_CHARACTERS = 70


def show_check(findings: Findings, as_json: bool) -> None:
    click.echo(msgspec.json.encode(findings) if as_json else "\n".join(_lines(findings)))
    if findings.problems:
        raise click.exceptions.Exit(1)


def _lines(findings: Findings) -> Iterator[str]:
    for topic, counts in findings.counts.items():
        kinds = ", ".join(f"{kind} {count}" for kind, count in counts.items())
        yield f"{topic}, its latest messages: {kinds}" if counts else f"{topic} is empty"
    for example in findings.examples:
        yield f"\n{example.kind} at {example.at}"
        for name, value in example.fields.items():
            yield f"  {name:<12} {value if name == 'reason' else _shortened(repr(value))}"
    yield ""
    yield from (f"note: {note}" for note in findings.notes)
    yield from (f"PROBLEM: {problem}" for problem in findings.problems)
    if not findings.problems:
        yield "no problem found"


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}..."
