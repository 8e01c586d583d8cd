"""Writes that Redis applies together, and only for the lease's holder at the expected version."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from model_store.connection import Connection
from model_store.errors import Doubt
from model_store.redis_keys import Keys

Argument = bytes | str | int | float

_ARGUMENTS_PER_COMMAND = 2000  # Even, to keep pairs together. Lua cannot unpack 8,000.

# Redis rolls nothing back, so every check comes before the first write. With the first line, a
# full Redis refuses the whole script. After the two expected values, ARGV holds the commands,
# each led by its length.
_SCRIPT = """#!lua
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 'this worker has lost the lease' end
if (redis.call('HGET', KEYS[2], 'version') or '') ~= ARGV[2] then
    return 'the model has changed since this worker loaded it'
end
local at = 3
while at <= #ARGV do
    local length = tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length + 1
end
"""


class Transaction:
    def __init__(self, keys: Keys, staged: Sequence[bytes | memoryview]) -> None:
        """`staged` is bulk data, which the commands find as a list at `keys.staged`.

        A plain write is about three times as fast as a script's argument.
        """
        self._keys, self._staged = keys, staged
        self._arguments: list[Argument] = []

    def add(self, *command: Argument) -> None:
        self._arguments += (len(command), *command)

    def add_each(self, command: str, key: str, arguments: Iterable[Argument]) -> None:
        """Add a command that takes any number of arguments. With none, it is left out."""
        every = list(arguments)
        for start in range(0, len(every), _ARGUMENTS_PER_COMMAND):
            self.add(command, key, *every[start : start + _ARGUMENTS_PER_COMMAND])

    def set_fields(self, key: str, fields: Mapping[Any, Argument]) -> None:
        self.add_each("HSET", key, chain.from_iterable(fields.items()))

    def apply(self, connection: Connection, lease_token: str, version: str) -> None:
        keys = self._keys
        with connection.use() as client, client.pipeline(transaction=True) as multi:
            multi.rpush(keys.staged, *self._staged)
            multi.eval(_SCRIPT, len(keys), *keys, lease_token, version, *self._arguments)
            multi.unlink(keys.staged)
            _, refusal, _ = multi.execute()
        if refusal:
            raise Doubt(refusal.decode())
