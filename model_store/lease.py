"""The right to learn, which one worker holds at a time."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from model_store.connection import Connection
from model_store.errors import StoreError
from model_store.redis_keys import Keys

LEASE_MS = 5000
RENEW_EVERY_S = 1.0
MAX_WAIT_TO_BORROW_S = 90  # A worker that hangs gives the lease up before this.
_ASK_EVERY_S = 0.05

_IF_HELD = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call(ARGV[2], KEYS[1], unpack(ARGV, 3))
"""

# ARGV[3] names a borrower, which goes before all others until it has had its turn or has died.
_ACQUIRE = """
if (redis.call('GET', KEYS[2]) or ARGV[3]) ~= ARGV[3] then return 0 end
if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then
    redis.call('DEL', KEYS[2])
    return 1
end
if ARGV[3] ~= '' then redis.call('SET', KEYS[2], ARGV[3], 'PX', ARGV[2]) end
return 0
"""
_EVEN_IF_FULL = "#!lua flags=allow-oom"  # A full Redis is a good reason for a backup.


class Lease:
    """A key that expires unless renewed. A thread renews it, so a slow batch cannot lose it."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection, self._key, self._wanted_key = connection, keys.lease, keys.lease_wanted
        self.token = secrets.token_hex(8)
        self.wanted = False  # by a borrower, as of the last renewal
        self._ended = threading.Event()
        self._ended.set()

    @property
    def held(self) -> bool:
        """As of the last renewal. Each commit checks for itself."""
        return not self._ended.is_set()

    def acquire(self, borrower: str = "") -> bool:
        """Take the lease if it is free, and no other has asked to borrow it."""
        # A new token each time, so that a commit still on its way from an earlier hold is refused.
        self.token = secrets.token_hex(8)
        script = _EVEN_IF_FULL * bool(borrower) + _ACQUIRE
        with self._connection.use() as client:
            if not client.eval(
                script, 2, self._key, self._wanted_key, self.token, LEASE_MS, borrower
            ):
                return False
        self._ended, self.wanted = threading.Event(), False
        threading.Thread(target=self._renew, args=(self.token, self._ended), daemon=True).start()
        return True

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Ask for the lease, and wait. A learner that has it lends it between two batches."""
        borrower, deadline_s = secrets.token_hex(8), time.monotonic() + MAX_WAIT_TO_BORROW_S
        while not self.acquire(borrower):
            if time.monotonic() > deadline_s:
                raise StoreError(
                    f"the lease was not given up within {MAX_WAIT_TO_BORROW_S} s; "
                    "another export, import, forget or seek may be under way"
                )
            time.sleep(_ASK_EVERY_S)
        try:
            yield
        finally:
            self.release()

    def release(self) -> None:
        self._ended.set()
        self._if_held(self.token, "DEL")

    def _renew(self, token: str, ended: threading.Event) -> None:
        while not ended.wait(RENEW_EVERY_S):
            if not self._if_held(token, "PEXPIRE", str(LEASE_MS)):
                ended.set()
                return
            with suppress(StoreError), self._connection.use() as client:
                self.wanted = bool(client.exists(self._wanted_key))

    def _if_held(self, token: str, *command: str) -> bool:
        # Out of Redis's reach the lease counts as lost, and it expires by itself.
        with suppress(StoreError), self._connection.use() as client:
            return bool(client.eval(_IF_HELD, 1, self._key, token, *command))
        return False
