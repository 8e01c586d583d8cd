"""Serves an app with uvicorn, on a thread, for as long as a `with` block lasts."""

import ipaddress
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from producers.errors import InputError
from worker.serve.access import Access, guarded

_HEADERS = [("X-Content-Type-Options", "nosniff"), ("X-Frame-Options", "DENY")]


class PortTaken(InputError):
    pass


@contextmanager
def listening(app: ASGIApp, access: Access, port: int) -> Iterator[str]:
    """Gives the URL. Port 0 is any free one."""
    config = uvicorn.Config(
        guarded(app, access),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        headers=_HEADERS,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    with _bind(access, port) as bound:
        host, port = bound.getsockname()[:2]
        thread = threading.Thread(target=server.run, args=([bound],), daemon=True)
        thread.start()
        try:
            yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            server.should_exit = True
            thread.join(timeout=5)


def _bind(access: Access, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            access.host, port, type=socket.SOCK_STREAM
        )[0]
    except OSError, UnicodeError:
        raise InputError(f"--host {access.host!r} is no address or known name") from None
    if not (ipaddress.ip_address(address[0]).is_loopback or access.token or access.waived):
        raise InputError(
            f"--host {access.host} reaches beyond this machine; set STARCAST_TOKEN, or add "
            "--no-token to let in anyone who can reach it"
        )
    try:
        bound = socket.create_server(address, family=family)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise PortTaken(
            f"cannot listen on {access.host}, port {port}: {reason}; choose another"
        ) from None
    # asyncio turns Nagle's 40 ms delay off only for a socket that names its protocol.
    return socket.socket(family, kind, protocol, bound.detach())
