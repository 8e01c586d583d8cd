"""The connection to Redis, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from model_store.errors import Doubt, StoreError

MIN_REDIS_MAJOR = 7  # for scripts that a full Redis refuses before their first write

_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.OutOfMemoryError,
    exceptions.ReadOnlyError,
)


class Connection:
    def __init__(self, url: str) -> None:
        try:
            # redis-py would resend after a lost reply. Only the caller can know if that is safe.
            self._client = redis.Redis.from_url(
                url, retry=Retry(NoBackoff(), 0), socket_connect_timeout=5, socket_timeout=30
            )
            options = self._client.get_connection_kwargs()
            options["decode_responses"] = False  # whatever the URL says
            self._client.connection_pool.make_connection()  # Refuses an unknown ?option.
        except (ValueError, TypeError, redis.RedisError):
            # The library's message may quote part of a password.
            raise StoreError(
                "the Redis URL is not redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB][?OPTIONS] with "
                "redis-py's options; percent-encode any special character in the password"
            ) from None
        self.address = options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"

    @contextmanager
    def use(self) -> Iterator[redis.Redis]:
        """The client, with its errors raised as `Doubt` if they may pass, or else `StoreError`."""
        try:
            yield self._client
        except redis.RedisError as error:
            refused = isinstance(error, exceptions.AuthenticationError)
            kind = Doubt if isinstance(error, _PASSING) and not refused else StoreError
            # redis-py puts the failed command before this phrase, with users' data in it.
            reason = str(error).rpartition("caused error: ")[2]
            raise kind(f"Redis at {self.address}: {reason}") from None

    def check_can_hold_a_model(self) -> None:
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

    def close(self) -> None:
        self._client.close()
