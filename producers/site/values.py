"""A record's value or key, from bytes to Python's dicts, lists, texts and numbers."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from producers.errors import BadMessage
from producers.events import check_size, decode_json

if TYPE_CHECKING:
    from producers.site.registry import Registry

# Confluent's frame is a zero byte and the schema's id. Glue's starts with its version and codec.
_FRAME_BYTES = 5
_GLUE = b"\x03\x00", b"\x03\x05"
_JSON = msgspec.json.Decoder()


def decode_value(value: bytes, registry: Registry | None) -> Any:
    check_size(value)
    if value[0] == 0 and len(value) > _FRAME_BYTES:
        return _unframe(value, registry)
    if value.startswith(_GLUE):
        raise BadMessage("framed for AWS Glue's schema registry, which is not supported")
    return decode_json(_JSON, value)


def decode_key(key: bytes, registry: Registry | None) -> Any:
    """Like a value if it looks like one, and otherwise as text.

    >>> [decode_key(key, None) for key in (b'{"id": 7}', b'"r1"', b"007", b"{A-1}")]
    [{'id': 7}, 'r1', '007', '{A-1}']
    """
    if key.startswith(b"\x00") and len(key) > _FRAME_BYTES:
        return _unframe(key, registry)
    if key.startswith((b"{", b'"')):
        with suppress(BadMessage):
            return decode_json(_JSON, key)
    with suppress(UnicodeError):
        if "\x00" not in (text := key.decode()):
            return text
    raise BadMessage("the key is neither text in UTF-8, JSON nor Avro")


def _unframe(framed: bytes, registry: Registry | None) -> Any:
    if not registry:
        raise BadMessage("not JSON, and may be framed for a schema registry; add --schema-registry")
    schema = registry.avro_schema(int.from_bytes(framed[1:_FRAME_BYTES]))
    body = framed[_FRAME_BYTES:]
    return decode_json(_JSON, body) if schema is None else _decode_avro(schema, body)


def _decode_avro(schema: Any, body: bytes) -> Any:
    from fastavro import schemaless_reader  # Most sites need not wait for it.

    source = io.BytesIO(body)
    try:
        value = schemaless_reader(source, schema)
    except Exception as error:  # fastavro has no error of its own for bad bytes.
        raise BadMessage(f"not valid Avro of its schema ({type(error).__name__})") from None
    if source.read(1):
        raise BadMessage("not valid Avro of its schema (bytes are left over)")
    return value
