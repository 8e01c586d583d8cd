"""One message, whose fields are looked up by the names that the user gives."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from producers.dump.columns import KEY
from producers.dump.names import CHARACTERS_COMPARED, key_of
from producers.errors import BadMessage
from producers.site.debezium import Change, Row, unwrap_key
from producers.site.values import decode_key

if TYPE_CHECKING:
    from producers.site.registry import Registry

ABSENT: Any = object()  # A field that is null is there all the same.

_loose = lru_cache(10_000)(key_of)


class Message:
    def __init__(self, change: Change, key: bytes | None, registry: Registry | None) -> None:
        self.row, self.deleted, self.around = change.row, change.deleted, change.around
        self._key, self._registry = key, registry

    @cached_property
    def key(self) -> Any:
        return unwrap_key(decode_key(self._key, self._registry)) if self._key else None

    @property
    def is_tombstone(self) -> bool:
        return self.deleted and not self.row and not self.around

    def get(self, name: str) -> Any:
        """A field, a path such as `user.id`, `@key`, or a path in the key such as `@key.id`."""
        if name == KEY:
            return self._whole_key()
        if name.startswith(f"{KEY}."):
            return find(self.key, name.removeprefix(f"{KEY}."))
        for scope in (self.row, *self.around):
            if (found := find(scope, name)) is not ABSENT:
                return found
        return ABSENT

    def _whole_key(self) -> Any:
        if not isinstance(self.key, dict):
            return ABSENT if self.key is None else self.key
        if len(self.key) != 1:
            raise BadMessage(f"the key has {len(self.key)} fields; name one, as in {KEY}.id")
        return next(iter(self.key.values()))


def find(value: Any, name: str) -> Any:
    """As in a dump, case and punctuation need not match.

    >>> find({"user": {"ID": 7}}, "user.id"), find({"user": None}, "user.id")
    (7, None)
    """
    if not isinstance(value, dict):
        return ABSENT
    if name in value:
        return value[name]
    for step in name.split("."):
        if value is None:
            return None
        if not isinstance(value, dict):
            return ABSENT
        value = value[step] if step in value else _spelt_otherwise(value, step)
    return value


def _spelt_otherwise(row: Row, name: str) -> Any:
    wanted = _loose(name)
    alike = [key for key in row if _loose(key[:CHARACTERS_COMPARED]) == wanted]
    return row[alike[0]] if wanted and len(alike) == 1 else ABSENT
