"""Change events in the format of Debezium's PostgreSQL connector, for a table `reviews`."""

COLUMNS = ["review_id=id", "reviewer_id=user_id", "product_id=sku", "text=body", "rating=stars"]
OPTIONS = [f"--column={column}" for column in COLUMNS]

_ROW = [
    {"type": "int64", "optional": False, "field": "id"},
    *({"type": "string", "optional": True, "field": name} for name in ("user_id", "sku", "body")),
    {
        "type": "bytes",
        "optional": True,
        "name": "org.apache.kafka.connect.data.Decimal",
        "parameters": {"scale": "1", "connect.decimal.precision": "2"},
        "field": "stars",
    },
]
_SCHEMA = {
    "type": "struct",
    "name": "db.public.reviews.Envelope",
    "fields": [
        *({"type": "struct", "fields": _ROW, "field": side} for side in ("before", "after")),
        {"type": "string", "field": "op"},
    ],
}


def row(number, stars=None, body="A fine lamp"):
    return {"id": number, "user_id": "u1", "sku": "lamp", "body": body, "stars": stars}


def change(op, after=None, before=None, wrapped=False, table="reviews"):
    source = {"connector": "postgresql", "table": table, "snapshot": str(op == "r").lower()}
    value = {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1700000000000}
    return key((after or before or {}).get("id"), wrapped), _wrap(value, _SCHEMA, wrapped)


def key(number, wrapped=False):
    return _wrap({"id": number}, {"type": "struct", "fields": _ROW[:1]}, wrapped)


def _wrap(payload, schema, wrapped):
    return {"schema": schema, "payload": payload} if wrapped else payload
