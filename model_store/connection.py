"""The connection to the Redis that holds a model, and what its errors mean."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import redis
from redis import exceptions

from model_store.errors import Doubt, StoreError
from model_store.primary import PrimaryFinder, client_of
from model_store.redis_url import RedisUrl, address

MIN_REDIS_MAJOR = 7  # for scripts that a full Redis refuses before their first write

_PASSING_REPLIES = {
    *("OOM", "MISCONF", "BUSY"),  # out of memory, out of disk, held up by another's script
    *("READONLY", "MASTERDOWN", "NOREPLICAS"),  # during a failover
    *("MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN"),  # while a Cluster changes
}


class Connection:
    """Threads may share one. After any doubt it looks for the primary again."""

    def __init__(self, url: str, key: str) -> None:
        """In a Cluster, `key` chooses the node."""
        parsed = RedisUrl.parse(url)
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
            kind = Doubt if _may_pass(error) else StoreError
            # redis-py puts the failed command before this phrase, with users' data in it.
            reason = str(error).rpartition("caused error: ")[2]
            if isinstance(error, exceptions.AskError):  # Its text is only a slot and an address.
                reason = f"the model's slot has moved or is moving ({reason})"
            raise kind(f"Redis at {self.address}: {reason}") from None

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


def _may_pass(error: redis.RedisError) -> bool:
    if isinstance(error, exceptions.AuthenticationError):
        return False
    away = isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError)
    # What goes wrong between a transaction's last command and its EXEC is only quoted.
    cause = str(error).partition("discarded because of: ")[2].partition(" ")[0]
    return away or (cause or error.status_code) in _PASSING_REPLIES
