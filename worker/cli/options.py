"""The options that commands share. Each has a `STARCAST_*` variable."""

import os
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any, Protocol

import click

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        if not (parts := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h|d)?", str(value))):
            self.fail(f"{value!r} is not a duration such as 500ms, 10s, 5m, 2h or 30d", param, ctx)
        return float(parts[1]) * _SECONDS[parts[2] or "s"]


class When(click.ParamType[str | float]):
    """A place in a topic: "earliest", "latest", or a time, as seconds since 1970."""

    name = "when"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> str | float:
        if value in ("earliest", "latest"):
            return str(value)
        if str(value).endswith(tuple(_SECONDS)) and re.match(r"\d", value):
            return time.time() - Duration().convert(value, param, ctx)
        try:
            moment = datetime.fromisoformat(str(value))
        except ValueError:
            self.fail(
                f"{value!r} is not earliest, latest, a time such as 2024-05-01T12:00Z, "
                "or how long ago, such as 2h",
                param,
                ctx,
            )
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class _Port(click.Option):
    """Beside a Service named starcast, Kubernetes sets STARCAST_PORT to tcp://ITS-ADDRESS."""

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        value = super().resolve_envvar_value(ctx)
        return None if value and value.startswith("tcp://") else value


class Option(Protocol):
    """Adds itself to a command."""

    def __call__[F: Callable[..., Any]](self, command: F, /) -> F: ...


def option(flag: str, *names: str, **details: Any) -> Option:
    variable = "STARCAST_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(
        flag, *names, envvar=variable, show_envvar=True, show_default=True, **details
    )


def together(*options: Option) -> Option:
    """Several options as one, in their order."""
    return lambda command: reduce(lambda inner, add: add(inner), reversed(options), command)


def topic(role: str, *, or_off: bool = False) -> Option:
    meaning = f"In place of NAME.{role}{', or off' * or_off}."
    return option(f"--{role}-topic", metavar="TOPIC", help=meaning)


def columns(meaning: str, flag: str = "--column") -> Option:
    name = flag.removeprefix("--").replace("-", "_") + "s"
    return option(flag, name, multiple=True, metavar="FIELD=NAME", help=meaning)


def delay(meaning: str) -> Option:
    return option("--delay", "delay_s", type=Duration(), default="0s", help=meaning)


def _above_zero(_context: click.Context, _option: click.Parameter, value: float | None) -> Any:
    if value is not None and not value > 0:  # `FloatRange` would let NaN through.
        raise click.BadParameter(f"{value:g} is not above 0")
    return value


def rate(meaning: str) -> Option:
    return option("--rate", type=float, callback=_above_zero, metavar="N", help=meaning)


def port(flag: str, default: int | None, meaning: str) -> Option:
    return option(flag, cls=_Port, type=click.IntRange(0, 65535), default=default, help=meaning)


def _encoder(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    """A model remembers its encoder, so a folder is named from the root."""
    if name and (folder := Path(name).expanduser()).is_dir():
        return os.path.abspath(folder)  # noqa: PTH100 (A link's own name is kept.)
    if name and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise click.BadParameter(f"{name!r} is no folder, nor a name such as OWNER/MODEL")
    return name


def encoder(meaning: str, **details: Any) -> Option:
    return option("--encoder", metavar="NAME_OR_FOLDER", callback=_encoder, help=meaning, **details)


def model_file(meaning: str) -> Option:
    return option("--model", type=click.Path(dir_okay=False, path_type=Path), help=meaning)


def output_file(flag: str, meaning: str) -> Option:
    return option(flag, type=click.Path(dir_okay=False, path_type=Path), help=meaning)


kafka = option(
    "--kafka",
    default="localhost:9092",
    metavar="HOST:PORT",
    help="Brokers, separated by commas. Client settings go in STARCAST_KAFKA_<SETTING> variables.",
)
redis = option(
    "--redis",
    default="redis://localhost:6379",
    metavar="URL",
    help="redis[s]://HOSTS or redis[s]+sentinel://HOSTS/SERVICE. Use the variable for a password.",
)
name = option("--name", default="starcast", metavar="NAME", help="Names the model and its topics.")
scale = option("--scale", metavar="LOW:HIGH[:STEP]", help="The stars. A new model has 1:5.")
learner = option(
    "--learner", type=click.Choice(["adaptive", "paper"]), help="A new model has adaptive."
)
dimensions = option("--dimensions", type=int, metavar="D", help="Factors a row. A new model has 3.")
new_encoder = encoder("Score texts with this Hugging Face classifier from now on, or with none.")
horizon = option(
    "--horizon",
    "horizon_s",
    type=Duration(),
    default="30d",
    help="How long a review or star waits for the other.",
)
report = output_file("--report", "Write a report here, as one HTML file.")
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed = option("--seed", default=0, help="Chooses the synthetic stream.")
