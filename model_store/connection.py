"""The connection to the Redis that holds a model, and what its errors mean."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis import exceptions

from model_store.errors import Doubt, StoreError
from model_store.primary import PrimaryFinder, client_of
from model_store.redis_url import RedisUrl, address

MIN_REDIS_MAJOR = 7  # for scripts that a full Redis refuses before their first write

Command = Sequence[bytes | str | int]

_PASSING_REPLIES = {
    *("OOM", "MISCONF", "BUSY"),  # out of memory, out of disk, held up by another's script
    *("READONLY", "MASTERDOWN", "NOREPLICAS"),  # during a failover
    *("MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN"),  # while a Cluster changes
}
_PLAINER: dict[str | None, str] = {
    "OOM": "it is full, and a commit can need 100 MB to spare; raise its maxmemory",
    "MOVED": "another node now has the model",
    "ASK": "the model is moving to another node",
}


class Connection:
    """Threads may share one. After any doubt it looks for the primary again."""

    def __init__(self, url: str, key: str, timeout_s: float) -> None:
        """In a Cluster, `key` chooses the node."""
        parsed = RedisUrl.parse(url, timeout_s)
        self.address = ",".join(map(address, parsed.servers))
        self._finder = PrimaryFinder(parsed, key)
        self._client: redis.Redis | None = None
        self._lock = threading.Lock()

    @contextmanager
    def use(self) -> Iterator[redis.Redis]:
        """The client, with its errors raised as `Doubt` if they may pass, or else `StoreError`."""
        try:
            with self._lock:
                client = self._client = self._client or client_of(self._finder.find())
            yield client
        except redis.RedisError as error:
            self.close()
            raise self._explained(error) from None

    def together(self, *commands: Command) -> list[Any]:
        """The replies to commands that no other client's come between."""
        with self.use() as client, client.pipeline(transaction=True) as multi:
            for command in commands:
                multi.execute_command(*command)
            return multi.execute()

    def check_can_hold_a_model(self) -> None:
        # redis-py reconnects unasked, and a former primary that has restarted may look empty.
        self.close()
        with self.use() as client:
            info = client.info()
        if int(str(info["redis_version"]).split(".")[0]) < MIN_REDIS_MAJOR:
            raise StoreError(
                f"Redis at {self.address} is version {info['redis_version']}; "
                f"starcast needs {MIN_REDIS_MAJOR} or later"
            )
        if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
            raise StoreError(
                f"Redis at {self.address} may evict the model, as its maxmemory-policy is "
                f"{policy}; set that to noeviction"
            )
        if info.get("role") == "slave":
            self.close()
            raise Doubt(f"Redis at {self.address} is a replica, and a worker needs its primary")

    def close(self) -> None:
        """A command that another thread has under way may finish."""
        with self._lock:
            if self._client:
                self._client.connection_pool.disconnect(inuse_connections=False)
            self._client = None

    def _explained(self, error: redis.RedisError) -> StoreError:
        # redis-py puts the failed command before this phrase, with users' data in it.
        reason = str(error).rpartition("caused error: ")[2]
        # What goes wrong between a transaction's last command and its EXEC is only quoted.
        code = reason.partition("discarded because of: ")[2].partition(" ")[0] or error.status_code
        away = isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError)
        refused = isinstance(error, exceptions.AuthenticationError)
        kind = Doubt if (away and not refused) or code in _PASSING_REPLIES else StoreError
        return kind(f"Redis at {self.address}: {_PLAINER.get(code, reason)}")
