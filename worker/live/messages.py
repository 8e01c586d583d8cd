"""Kafka's records as events, and what the worker sends back."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from producers.errors import BadMessage
from producers.events import Decoder, Event, Review, Star
from producers.scale import Scale
from worker.live.merge import Record
from worker.live.record_batches import UNREADABLE
from worker.monitor.state import Mismatch
from worker.predictions import Prediction

# With these a dead letter always fits Kafka's default limit of 1 MiB a message.
MAX_DEAD_VALUE_BYTES = 960 << 10
MAX_DEAD_KEY_BYTES = 16 << 10

Topic = Literal["predictions", "mismatches", "dead_letters"]


class Message(msgspec.Struct, array_like=True, gc=False):
    topic: Topic
    key: bytes | None
    value: bytes
    headers: list[tuple[str, bytes]] | None = None


def read(
    records: Iterable[Record], reviews_topic: str, scale: Scale
) -> tuple[list[Event], list[Message]]:
    """The good records as events, and a dead letter for each of the others."""
    review, star = Decoder(Review, scale).decode, Decoder(Star, scale).decode
    events: list[Event] = []
    dead_letters = []
    for record in records:
        try:
            if not record.value:
                reason = dict(record.headers).get(UNREADABLE, b"the message has no value")
                raise BadMessage(reason.decode())
            events.append((review if record.topic == reviews_topic else star)(record.value))
        except BadMessage as error:
            dead_letters.append(_dead_letter(record, str(error)))
    return events, dead_letters


def announce(topic: Topic, values: Iterable[Prediction | Mismatch]) -> list[Message]:
    return [
        Message(topic, str(each.review_id).encode(), msgspec.json.encode(each)) for each in values
    ]


def stub(dead_letter: Message) -> Message:
    """Only the headers, for a topic that refuses the whole: one that is compacted, or smaller."""
    headers = dict(dead_letter.headers or ()) | {"truncated": b"true"}
    key = b":".join(headers[name] for name in ("topic", "partition", "offset"))
    return Message("dead_letters", key, b"", list(headers.items()))


def _dead_letter(record: Record, reason: str) -> Message:
    key, value = record.key, record.value or b""
    facts = {
        "reason": reason,
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
    }
    if len(value) > MAX_DEAD_VALUE_BYTES or len(key or b"") > MAX_DEAD_KEY_BYTES:
        facts["truncated"] = "true"
        key, value = key and key[:MAX_DEAD_KEY_BYTES], value[:MAX_DEAD_VALUE_BYTES]
    headers = [(name, str(fact).encode()) for name, fact in facts.items()]
    return Message("dead_letters", key, value, headers)
