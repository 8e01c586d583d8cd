"""The options of the commands that listen for HTTP."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

import click

from worker.cli.options import option, together

if TYPE_CHECKING:
    from worker.serve.access import Access

MIN_TOKEN_CHARACTERS = 16


class AccessOptions(TypedDict):
    host: str
    token: str | None
    no_token: bool
    allow_host: Sequence[str]


access_options = together(
    option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here."),
    option("--token", metavar="SECRET", help="Ask every caller for it. Use the variable."),
    option("--no-token", is_flag=True, help="Listen beyond loopback without a token."),
    option(
        "--allow-host",
        multiple=True,
        metavar="NAME",
        help="With no token, also answer to this domain name.",
    ),
)


def access_of(given: AccessOptions) -> Access:
    from worker.serve.access import Access

    token = given["token"] and given["token"].strip()  # A secret's file ends in a newline.
    if token is not None and len(token) < MIN_TOKEN_CHARACTERS:
        raise click.UsageError(
            f"a token has {MIN_TOKEN_CHARACTERS} characters or more, as from `openssl rand -hex 16`"
        )
    return Access(given["host"], token, given["no_token"], given["allow_host"])
