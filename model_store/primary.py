"""Finds the one server that takes a model's writes: on its own, behind Sentinels, or in a Cluster.

A model's keys share a slot, so even in a Cluster a plain client of that server does all the work.
redis-py's own Cluster client would resend a command that has failed.
"""

from collections import deque
from typing import Any

import redis
from redis.crc import key_slot

from model_store.errors import StoreError
from model_store.redis_url import Options, RedisUrl, address

ASK_TIMEOUT_S = 3


def client_of(server: Options) -> redis.Redis:
    return redis.Redis.from_pool(redis.ConnectionPool(**server))


class PrimaryFinder:
    def __init__(self, url: RedisUrl, key: str) -> None:
        self._url, self._slot = url, key_slot(key.encode())
        self._to_ask = deque(url.servers)

    def find(self) -> Options:
        """Ask the known servers in turn. If none can tell, raise the last one's error."""
        for _ in range(len(self._to_ask) - 1):
            try:
                return self._ask_next()
            except redis.ConnectionError, redis.TimeoutError:
                continue
        return self._ask_next()

    def _ask_next(self) -> Options:
        server = self._to_ask[0]
        self._to_ask.rotate(-1)  # One that is cut off from the rest keeps giving an old answer.
        with client_of(server | {"socket_timeout": ASK_TIMEOUT_S}) as client:
            about = self._about(client, server)
            mode = about.get("redis_mode") or about.get("server_mode")  # Valkey's name for it
            if (mode == "sentinel") != bool(self._url.service):
                raise StoreError(
                    f"{address(server)} is not a Sentinel, so its URL has no +sentinel"
                    if self._url.service
                    else f"{address(server)} is a Sentinel: add +sentinel and /SERVICE to its URL"
                )
            if mode == "sentinel":
                return self._ask_sentinel(client, server)
            if mode == "cluster":
                return self._ask_cluster(client, server)
        if len(self._url.servers) > 1:
            raise StoreError(f"Redis at {address(server)} is in no Cluster, so list no other host")
        return server

    def _about(self, client: redis.Redis, server: Options) -> dict[str, Any]:
        try:
            return client.info("server")
        except redis.AuthenticationError as error:
            if not self._url.service:
                raise
            raise StoreError(
                f"the Sentinel at {address(server)} refuses the URL's ?sentinel_password: {error}"
            ) from None

    def _ask_sentinel(self, client: redis.Redis, server: Options) -> Options:
        service = self._url.service
        if not (found := client.execute_command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", service)):
            raise redis.ConnectionError(f"the Sentinel at {address(server)} knows no {service!r}")
        return self._at(found, server)

    def _ask_cluster(self, client: redis.Redis, server: Options) -> Options:
        ranges = client.execute_command("CLUSTER", "SLOTS")
        # Those that the URL lists may be the ones that fail.
        nodes = [self._at(node, server) for _, _, *nodes in ranges for node in nodes]
        known = {address(node): node for node in (*self._url.servers, *nodes)}
        kept = [node for node in self._to_ask if known.pop(address(node), None)]
        self._to_ask = deque([*known.values(), *kept])
        for first, last, primary, *_ in ranges:
            if first <= self._slot <= last:
                return self._at(primary, server)
        raise redis.ConnectionError(f"no node of the Cluster serves slot {self._slot}")

    def _at(self, node: list[Any], asked: Options) -> Options:
        """A node given without a host is on the host that was asked."""
        host, port, *_ = node
        return self._url.options | {
            "host": host.decode() if host else asked["host"],
            "port": int(port),
        }
