"""What `apart` and `sender` say to each other: a kind and a size, and then that many bytes."""

import json
import socket
import struct
from enum import IntEnum
from typing import Any, BinaryIO, NamedTuple

import msgspec

from producers.scale import Scale

_HEAD = struct.Struct("<BQ")


class Kind(IntEnum):
    QUESTION, ANSWER, ROWS, ERROR, LOG, REJECT, READ = range(7)


class Opened(NamedTuple):
    scale: Scale
    order: str
    length: int | None


class Ended(NamedTuple):
    files: list[str]
    rejected: int
    copies: int


def pack(value: object) -> bytes:
    """With Python's own JSON, which can hold a file name that is not UTF-8."""
    return json.dumps(msgspec.to_builtins(value)).encode()


def unpack(packed: bytes, kind: Any) -> Any:
    return msgspec.convert(json.loads(packed), kind)


def send(connection: socket.socket, kind: Kind, content: bytes) -> None:
    connection.sendall(_HEAD.pack(kind, len(content)))
    connection.sendall(content)


def receive(source: BinaryIO) -> tuple[Kind, bytes]:
    kind, size = _HEAD.unpack(_read(source, _HEAD.size))
    return Kind(kind), _read(source, size)


def _read(source: BinaryIO, size: int) -> bytes:
    if len(content := source.read(size)) < size:
        raise EOFError
    return content
