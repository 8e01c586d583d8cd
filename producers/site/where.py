"""Selects a topic's messages by their fields."""

from collections.abc import Iterable
from typing import Any

from producers.errors import InputError
from producers.site.message import ABSENT, Message


class Where(dict[str, set[str]]):
    """Every field named must have one of the values given for it."""

    def __init__(self, options: Iterable[str] = (), flag: str = "") -> None:
        for option in options:
            name, equals, value = option.partition("=")
            if not (name and equals):
                raise InputError(f"{flag} {option!r} is not FIELD=VALUE")
            self.setdefault(name, set()).add(value)

    def selects(self, message: Message) -> bool:
        """A deletion may have only its row's key, with blanks or zeros for the other fields.

        A row's tombstone may be of any table, and the deletion before it has done its work.
        """
        if message.is_tombstone and isinstance(message.key, dict):
            return False
        for name, values in self.items():
            found = message.get(name)
            unknown = message.deleted and found in (ABSENT, None, "", 0)
            if as_written(found) not in values and not unknown:
                return False
        return True


def as_written(value: Any) -> str:
    """
    >>> [as_written(value) for value in ("a", 7, 7.0, True, None, ABSENT)]
    ['a', '7', '7', 'true', '', '']
    """
    if value is None or value is ABSENT:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
