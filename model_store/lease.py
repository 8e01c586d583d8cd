"""The right to learn, which one worker holds at a time."""

import secrets
import threading
from contextlib import suppress

from model_store.connection import Connection
from model_store.errors import StoreError

LEASE_MS = 5000
RENEW_EVERY_S = 1.0

_IF_HELD = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call(ARGV[2], KEYS[1], unpack(ARGV, 3))
"""


class Lease:
    """A key that expires unless renewed. A thread renews it, so a slow batch cannot lose it."""

    def __init__(self, connection: Connection, key: str) -> None:
        self._connection, self._key = connection, key
        self.token = secrets.token_hex(8)
        self._ended = threading.Event()
        self._ended.set()

    @property
    def held(self) -> bool:
        """As of the last renewal. Each commit checks for itself."""
        return not self._ended.is_set()

    def acquire(self) -> bool:
        """Take the lease if it is free."""
        # A new token each time, so that a commit still on its way from an earlier hold is refused.
        self.token = secrets.token_hex(8)
        with self._connection.use() as client:
            if not client.set(self._key, self.token, nx=True, px=LEASE_MS):
                return False
        self._ended = threading.Event()
        threading.Thread(target=self._renew, args=(self.token, self._ended), daemon=True).start()
        return True

    def release(self) -> None:
        self._ended.set()
        self._if_held(self.token, "DEL")

    def _renew(self, token: str, ended: threading.Event) -> None:
        while not ended.wait(RENEW_EVERY_S):
            if not self._if_held(token, "PEXPIRE", str(LEASE_MS)):
                ended.set()

    def _if_held(self, token: str, *command: str) -> bool:
        # Out of Redis's reach the lease counts as lost, and it expires by itself.
        with suppress(StoreError), self._connection.use() as client:
            return bool(client.eval(_IF_HELD, 1, self._key, token, *command))
        return False
