"""The row inside Kafka Connect's `schema` wrapper and Debezium's envelope, if it is in any."""

import base64
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from producers.errors import BadMessage

Row = dict[str, Any]

# In place of a long text that an update left as it was.
UNAVAILABLE = "__debezium_unavailable_value"
_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_OF_A_ROW, _OF_A_TABLE = ("c", "r", "u", "d"), ("t", "m")  # The latter: truncate, and message.
_MAX_DECIMAL_BYTES = 64
_PADDED_BASE64 = re.compile(r"[A-Za-z0-9+/]{2,30}==?")


class Change(msgspec.Struct, gc=False):
    row: Row
    deleted: bool = False
    around: tuple[Row, ...] = ()  # the envelope and the wrapper, whose fields can be named too


def unwrap(value: Any) -> Change | None:
    """None for a change that is of no row.

    >>> change = unwrap({"op": "d", "before": {"id": 7}, "after": None})
    >>> change.row, change.deleted
    ({'id': 7}, True)
    """
    if not isinstance(value, dict):
        raise BadMessage(f"Expected an object, got {type(value).__name__}")
    if "op" not in value and "payload" not in value and "__deleted" not in value:
        return Change(value)
    wrapped = _is_wrapped(value)
    payload, schema = (value["payload"], value["schema"]) if wrapped else (value, None)
    if payload is None:
        return Change({}, deleted=True)
    if not isinstance(payload, dict):
        raise BadMessage(f"Expected an object as the `payload`, got {type(payload).__name__}")

    operation = payload.get("op")
    if operation in _OF_A_TABLE and "source" in payload:
        return None
    if operation in _OF_A_ROW and ("after" in payload or "before" in payload):
        deleted = operation == "d"
        side = "before" if deleted else "after"
        row = _plain(_row_of(payload.get(side), deleted), _fields_of(schema).get(side))
        payload = payload | {"after": row}
    else:  # perhaps flattened by Debezium's ExtractNewRecordState
        deleted = payload.get("__deleted") in ("true", True)
        payload = row = _plain(payload, schema)
    return Change(row, deleted, (payload, {"payload": payload}) if wrapped else (payload,))


def unwrap_key(key: Any) -> Any:
    return key["payload"] if isinstance(key, dict) and _is_wrapped(key) else key


def _is_wrapped(value: Row) -> bool:
    return value.keys() == {"schema", "payload"} and isinstance(value["schema"], dict | None)


def _row_of(side: Any, deleted: bool) -> Row:
    if isinstance(side, str):  # MongoDB's documents come as JSON in a text.
        with suppress(ValueError, RecursionError):
            side = msgspec.json.decode(side)
    if isinstance(side, dict) or (side is None and deleted):
        return side or {}
    raise BadMessage("Debezium's envelope has no row")


def _fields_of(schema: Any) -> dict[str, Any]:
    with suppress(TypeError, KeyError):
        return {field["field"]: field for field in schema["fields"]}
    return {}


def _plain(row: Row, schema: Any) -> Row:
    fields = _fields_of(schema)
    return {name: _plain_cell(cell, fields.get(name)) for name, cell in row.items()}


def plain_star(cell: Any) -> Any:
    """Of any row, as a flattened one does not say that it is Debezium's."""
    if isinstance(cell, str) and _PADDED_BASE64.fullmatch(cell):
        raise BadMessage(
            "the rating is a decimal in base64, with no schema to give its scale; "
            "set the connector's decimal.handling.mode to double"
        )
    return _plain_cell(cell, None) if isinstance(cell, dict) else cell


def _plain_cell(cell: Any, field: Any) -> Any:
    with suppress(TypeError, KeyError, ValueError, ArithmeticError):
        if isinstance(cell, dict) and cell.keys() == {"scale", "value"}:  # VariableScaleDecimal
            return _decimal(cell["value"], cell["scale"])
        if field and field.get("name") == _DECIMAL and isinstance(cell, str):
            return _decimal(cell, field["parameters"]["scale"])
    return cell


def _decimal(digits: str | bytes, scale: str | int) -> Decimal:
    """
    >>> _decimal("LQ==", "1")
    Decimal('4.5')
    """
    packed = digits if isinstance(digits, bytes) else base64.b64decode(digits, validate=True)
    if len(packed) > _MAX_DECIMAL_BYTES:
        raise ValueError
    return Decimal(int.from_bytes(packed, signed=True)).scaleb(-int(scale))
