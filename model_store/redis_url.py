"""A Redis URL: redis-py's own, but with any number of hosts, which may be Sentinels."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from model_store.errors import StoreError

Options = dict[str, Any]  # of a redis-py connection pool

SENTINEL_PORT = 26379

_HOSTS = r"://(?P<login>[^/?#]*@)?(?P<hosts>[^/?#@,]+(?:,[^/?#@,]+)*)"
_END = r"(?P<path>/\d*)?(?P<query>\?[^#@]*)?"
_FORMS = [
    re.compile(rf"(?P<scheme>rediss?){_HOSTS}{_END}"),
    re.compile(rf"(?P<scheme>rediss?)\+sentinel{_HOSTS}/(?P<service>[^/?#@]+){_END}"),
    re.compile(
        r"(?P<scheme>unix)://(?P<login>[^/?#]*@)?(?P<hosts>)(?P<path>/[^?#]+)(?P<query>\?.*)?"
    ),
]

TIMEOUT_S, _CONNECT_TIMEOUT_S = 10.0, 5.0
# redis-py would resend after a lost reply. Only the caller can know if that is safe.
_FIXED: Options = {"retry": Retry(NoBackoff(), 0), "decode_responses": False, "encoding": "utf-8"}


class RedisUrl(NamedTuple):
    options: Options  # for the server that holds the model
    servers: list[Options]  # those that the URL lists
    service: str | None  # the primary's name, if they are Sentinels

    @classmethod
    def parse(cls, url: str, timeout_s: float = TIMEOUT_S) -> RedisUrl:
        """
        >>> url = RedisUrl.parse("redis+sentinel://a,b:5000/main/2")
        >>> [address(server) for server in url.servers], url.service, url.options["db"]
        (['a:26379', 'b:5000'], 'main', 2)
        """
        try:
            (parts,) = filter(None, (form.fullmatch(url.strip()) for form in _FORMS))
            return _read(parts.groupdict(default=""), timeout_s)
        except ValueError, TypeError, AttributeError, redis.RedisError:
            # The library's message may quote part of a password.
            raise StoreError(
                "the Redis URL is not redis[s]://[USER:PASSWORD@]HOSTS[/DB][?OPTIONS] or "
                "redis[s]+sentinel://[USER:PASSWORD@]HOSTS/SERVICE[/DB][?OPTIONS], with redis-py's "
                "options; percent-encode any special character in a password"
            ) from None


def address(server: Options) -> str:
    return server.get("path") or f"{server.get('host')}:{server.get('port', 6379)}"


def _read(parts: dict[str, str], timeout_s: float) -> RedisUrl:
    timeouts_s: Options = {
        "socket_connect_timeout": min(timeout_s, _CONNECT_TIMEOUT_S),
        "socket_timeout": timeout_s,
    }
    service, servers = unquote(parts.get("service", "")), []
    for host in parts["hosts"].split(","):
        url = "{scheme}://{login}{host}{path}{query}".format(**parts, host=host)
        options = server = timeouts_s | parse_url(url) | _FIXED
        if not all(0 < options[timeout] < 1e6 for timeout in timeouts_s):
            raise ValueError
        if service:  # Sentinels have users of their own, and no databases.
            login = {key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")}
            server = {"port": SENTINEL_PORT} | options | login | {"db": 0}
        redis.ConnectionPool(**options).make_connection()  # Refuses an unknown option.
        servers.append(server)
    return RedisUrl(options, servers, service or None)
