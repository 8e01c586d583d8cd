"""Who may ask."""

import base64
import ipaddress
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from worker.serve.replies import problem

OPEN_PATH = "/healthz"  # Probes carry no token, and it tells nothing of any review.


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    waived: bool = False  # Anyone who can reach the port may ask, also beyond loopback.
    names: Collection[str] = ()  # with dots, by which it may be called without a token

    def refusal(self, headers: Headers) -> Response | None:
        if self.token:
            if secrets.compare_digest(_offered(headers), self.token.encode()):
                return None
            how = "send the token as `Authorization: Bearer TOKEN`, or as any user's password"
            return problem(
                401, how, {"WWW-Authenticate": 'Basic realm="starcast", charset="UTF-8"'}
            )
        if self._is_our_name(headers.get("host", "")):
            return None
        return problem(403, "this server has no token; allow this name for it with --allow-host")

    def _is_our_name(self, host: str) -> bool:
        """Any web page can point its own domain at this machine, and then read what it likes."""
        name = host.lower().rpartition(":")[0] if ":" in host.rpartition("]")[2] else host.lower()
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name.strip("[]")).version)
        return "." not in name or name.endswith(".localhost") or name in map(str.lower, self.names)


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["path"] == OPEN_PATH else access.refusal(Headers(scope=scope))
        await (refusal or app)(scope, receive, send)

    return guard


def _offered(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if scheme.lower() == "bearer" else b""
