"""Answers in JSON."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response


def as_json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def problem(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return as_json({"error": reason}, status, headers)
