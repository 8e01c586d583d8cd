"""Kafka's records as events, and what the worker sends back."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from producers.errors import BadMessage
from producers.events import Arrival
from producers.site.reader import Reader
from worker.live.merge import Record
from worker.live.record_batches import UNREADABLE
from worker.live.rejections import Verdict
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


class Read(NamedTuple):
    events: list[Arrival]
    dead_letters: list[Message]
    verdicts: list[Verdict]  # of all but the records that were skipped with no doubt


def read(records: Iterable[Record], reader: Reader) -> Read:
    """The good records as events, and a dead letter for each bad one."""
    events, dead_letters, verdicts = found = Read([], [], [])
    for record in records:
        try:
            if record.value is None and (reason := dict(record.headers).get(UNREADABLE)):
                raise BadMessage(reason.decode())
            event, doubt = reader.read(record.topic, record.key, record.value)
            if event:
                events.append(event)
            if event or doubt:
                verdicts.append((record, doubt))
        except BadMessage as error:
            dead_letters.append(_dead_letter(record, str(error)))
            verdicts.append((record, str(error)))
    return found


def announce(topic: Topic, values: Iterable[Prediction | Mismatch]) -> list[Message]:
    return [
        Message(topic, str(each.review_id).encode(), msgspec.json.encode(each)) for each in values
    ]


def stub(dead_letter: Message) -> Message:
    """Only the headers, for a topic that refuses the whole: one that is compacted, or smaller."""
    headers = dict(dead_letter.headers or ()) | {"truncated": b"true"}
    key = b":".join(headers[name] for name in ("topic", "partition", "offset"))
    return Message("dead_letters", key, b"", list(headers.items()))


def describe(dead_letter: Message) -> str:
    facts = {name: fact.decode() for name, fact in dead_letter.headers or ()}
    return "{topic}:{partition}:{offset}: {reason}".format_map(facts)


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
