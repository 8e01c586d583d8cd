"""What a check finds."""

from typing import Any, Literal

import msgspec

Kind = Literal["review", "star", "deletion", "skipped", "rejected"]


class Example(msgspec.Struct):
    at: str  # TOPIC:PARTITION:OFFSET
    kind: Kind
    fields: dict[str, Any]


class Findings(msgspec.Struct):
    counts: dict[str, dict[Kind, int]] = {}  # of each topic's latest messages
    examples: list[Example] = []
    notes: list[str] = []
    problems: list[str] = []
