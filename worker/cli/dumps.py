"""What the commands that read dumps share: their options, the rejects file and the progress bar."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, get_type_hints

import click

from producers.errors import InputError
from producers.scale import Scale
from worker.cli.options import columns, option, output_file, together
from worker.cli.progress import bar

if TYPE_CHECKING:
    from producers.dump.apart import DumpApart
    from producers.dump.identity import Seen
    from producers.dump.reader import Dump
    from producers.dump.remarks import Reject
    from producers.dump.row import Row


class DumpOptions(TypedDict):
    columns: Sequence[str]
    scale: str | None
    order: str
    date_order: str | None
    encoding: str | None
    rejects: Path | None


def _text_encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> Any:
    try:
        "".encode(name or "utf-8")
    except LookupError, UnicodeError:
        raise click.BadParameter(f"{name!r} is no encoding, such as utf-8 or cp1252") from None
    return name


dump_options = together(
    columns(
        "Take a field from this column, from the file's name (@file), or from none (FIELD=). "
        "The field signals.YOUR_NAME makes the column a signal.",
    ),
    option("--scale", metavar="LOW:HIGH[:STEP]", help="The stars. Without it, they are inferred."),
    option(
        "--order",
        type=click.Choice(["time", "file"]),
        default="time",
        help="Sort by time, or stream straight through.",
    ),
    option(
        "--date-order",
        type=click.Choice(["day-first", "month-first", "year-first"]),
        help="For dates such as 01/02/2024, where no day above 12 settles it.",
    ),
    option("--encoding", metavar="NAME", callback=_text_encoding, help="Such as cp1250."),
    output_file("--rejects", "Write each bad row here, with its line and the reason."),
)


def check_outputs(names: Sequence[str], *outputs: Path | None) -> None:
    from producers.dump.file_names import would_read

    paths = [path for path in outputs if path]
    for path in paths:
        if would_read(names, path):
            raise InputError(f"{path} is part of the input, or would become so; write elsewhere")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("two of the output files are the same; give each its own name")


def open_dump(names: Sequence[str], options: DumpOptions) -> AbstractContextManager[Dump]:
    from producers.dump.reader import Dump

    return open_with(Dump, names, options)


@contextmanager
def open_with[D](
    opener: Callable[..., AbstractContextManager[D]],
    names: Sequence[str],
    options: DumpOptions,
    seen: Seen | None = None,
) -> Iterator[D]:
    """The `opener` takes what a `Dump` does."""
    from producers.dump.columns import parse_overrides
    from producers.dump.identity import Seen
    from producers.dump.reader import Reading

    reading = Reading(
        parse_overrides(options["columns"]),
        Scale.parse(options["scale"]) if options["scale"] else None,
        options["order"] == "time",
        options["date_order"],
        options["encoding"],
        seen or Seen(),
    )
    with _rejects_file(options["rejects"]) as on_reject, ExitStack() as stack:
        with bar("reading") as on_read:
            dump = stack.enter_context(opener(names, reading, on_reject, on_read))
        yield dump


@contextmanager
def _rejects_file(path: Path | None) -> Iterator[Callable[[Reject], None]]:
    from producers.dump.remarks import Reject
    from worker.table_file import table_file

    if not path:
        yield lambda _: None
        return
    with ExitStack() as stack:
        write = stack.enter_context(table_file(path, get_type_hints(Reject)))
        try:
            yield lambda reject: write([reject])
        finally:
            stack.close()  # Kept after an error too, which the rejects may explain.


@contextmanager
def with_progress(
    what: str, dump: Dump | DumpApart, most_rows: int = sys.maxsize
) -> Iterator[Iterator[list[Row]]]:
    """The dump's chunks, which move a bar as they are used."""

    def chunks() -> Iterator[list[Row]]:
        for rows in dump.chunks():
            for first in range(0, len(rows), most_rows):
                yield (chunk := rows[first : first + most_rows])
                advance(len(chunk))

    with bar(what, dump.length) as advance:
        yield chunks()
