"""Writes that Redis applies together, and only for the lease's holder at the expected version."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from model_store.connection import Connection
from model_store.errors import Doubt
from model_store.redis_keys import Keys

Argument = bytes | str | int | float

_ARGUMENTS_PER_COMMAND = 2000  # Even, to keep pairs together. Lua cannot unpack 8,000.

# Redis rolls nothing back, so every check comes before the first write. With `#!lua`, a Redis that
# is full or read-only refuses the whole script.
_CHECKS = """#!lua
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 'this worker has lost the lease' end
if (redis.call('HGET', KEYS[2], 'version') or '') ~= ARGV[2] then
    return 'the model has changed since this worker loaded it'
end
"""

# After the two expected values, ARGV holds the commands, each led by its length. The header's
# `present` has a digit for each key that only commits change: 1 if the last commit left it there.
_WRITES = """
local present = redis.call('HGET', KEYS[2], 'present') or ''
for at = 7, #KEYS do
    if present:sub(at - 6, at - 6) == '1' and redis.call('EXISTS', KEYS[at]) == 0 then
        local way_on = "restore Redis, or delete the model's other keys"
        return redis.error_reply('ERR the key ' .. KEYS[at] .. ' has vanished; ' .. way_on)
    end
end
local commands, at = {}, 3
while at <= #ARGV do
    local first, last = at + 1, at + tonumber(ARGV[at])
    if not redis.acl_check_cmd(unpack(ARGV, first, math.min(first + 4, last))) then
        return redis.error_reply('NOPERM this user may not run ' .. ARGV[first] .. '; allow it')
    end
    commands[#commands + 1], at = {first, last}, last + 1
end

for _, command in ipairs(commands) do redis.call(unpack(ARGV, command[1], command[2])) end
if redis.call('EXISTS', KEYS[2]) == 0 then return end  -- A draft has taken the model's place.
present = ''
for at = 7, #KEYS do present = present .. redis.call('EXISTS', KEYS[at]) end
redis.call('HSET', KEYS[2], 'present', present)
"""


class Transaction:
    def __init__(self, keys: Keys, staged: Sequence[bytes | memoryview] = (b"",)) -> None:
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
            multi.eval(_CHECKS + _WRITES, len(keys), *keys, lease_token, version, *self._arguments)
            multi.unlink(keys.staged)
            _, refusal, _ = multi.execute()
        if refusal:
            raise Doubt(refusal.decode())
