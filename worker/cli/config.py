"""`--config FILE`: the options of every command in one TOML file."""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

import click

from worker.cli import options

KAFKA_SETTINGS = "kafka-settings"


def option(command: click.Command) -> click.Command:
    add = options.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        is_eager=True,
        expose_value=False,
        callback=_load,
        help="A TOML file of options. Flags and variables go before it.",
    )
    return add(command)


def _load(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if not path:
        return
    import tomllib

    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, OSError, RecursionError) as error:
        raise click.BadParameter(f"{path} is not TOML in UTF-8: {error}") from None
    commands = cast(click.Group, context.find_root().command).commands.values()
    known = {key for command in commands for key in _options_of(command)}
    own, context.default_map = _options_of(context.command), {}
    for written, value in given.items():
        key = written.replace("_", "-")
        if key == KAFKA_SETTINGS and isinstance(value, dict):
            for name, text in _pairs(value):
                variable = "STARCAST_KAFKA_" + name.upper().replace(".", "_").replace("-", "_")
                os.environ[variable] = os.environ.get(variable) or text
        elif key in own:
            context.default_map[str(own[key].name)] = _as_typed(own[key], key, value)
            own[key].show_default = False  # It may hold a password.
        elif key not in known:
            advice = "".join(f"; is it {near!r}?" for near in get_close_matches(key, known, 1))
            raise click.BadParameter(f"{written!r} is no option that {path} may hold{advice}")


def _options_of(command: click.Command) -> dict[str, click.Option]:
    """An option has no variable if it must not stay set, so it cannot be in a file either."""
    return {
        param.opts[0].removeprefix("--"): param
        for param in command.params
        if isinstance(param, click.Option) and param.envvar and param.expose_value
    }


def _as_typed(param: click.Option, key: str, value: Any) -> Any:
    """As on a command line, so that it meets the same checks."""
    if param.multiple:
        if isinstance(value, dict):
            return [f"{name}={text}" for name, text in _pairs(value)]
        return _texts(value)
    if isinstance(value, dict | list) or (isinstance(value, bool) and not param.is_flag):
        raise click.BadParameter(f"{key} takes one text or number")
    return _texts(value)[0]


def _pairs(table: Mapping[str, Any], outer: str = "") -> Iterator[tuple[str, str]]:
    """
    >>> list(_pairs({"user": {"staff": False}, "type": ["a", "b"]}))
    [('user.staff', 'false'), ('type', 'a'), ('type', 'b')]
    """
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _pairs(value, f"{outer}{key}.")
        else:
            yield from ((outer + key, text) for text in _texts(value))


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]
