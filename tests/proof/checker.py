"""Replays the commits that Redis still has, in memory, and compares everything bit for bit."""

import math
from collections import Counter
from contextlib import closing
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from model_store.contract import FINGERPRINT_BYTES, ROW_KINDS, fingerprint
from model_store.errors import StoreError
from model_store.memory import MemoryStore
from model_store.redis_keys import Keys
from model_store.redis_store import RedisStore
from producers.events import Review
from producers.site.reader import Reader, Site
from producers.topics import Topics
from tests.proof.recording import surviving_record
from worker.engine import Engine
from worker.live import messages
from worker.monitor import periods
from worker.monitor.recorder import Recorder
from worker.monitor.state import MonitorState
from worker.settings import Settings


class Verdict(NamedTuple):
    stars_lost: int = 0
    stars_learned_twice: int = 0
    predictions_missing: int = 0
    rows_that_differ: int = 0
    messages_not_read_once: int = 0
    dead_letters_missing: int = 0
    mismatches_missing: int = 0


def check(url, name, records_of, horizon_s=math.inf):
    """Judge a model whose workers are at rest. `records_of(topic)` is all that Kafka has."""
    topics = Topics.of(name)
    inputs = {
        (record.topic, record.partition, record.offset): record
        for topic in (topics.reviews, topics.ratings)
        for record in records_of(topic)
    }
    with closing(RedisStore(url, name)) as store, store._connection.use() as client:
        record = surviving_record(client, name)
        settings = Settings.decode(store.header().settings)
        memory, scored, odd, overdue = _replay(record, inputs, topics, settings, horizon_s)
        rows_that_differ = _terms_that_differ(store, memory)
        ours, theirs = _rows_in_memory(memory), _rows_in_redis(client, Keys.of(name), store)
    rows_that_differ += sum(ours.get(key) != theirs.get(key) for key in ours.keys() | theirs)

    # What must have happened follows from the topics and the horizon, whatever the order.
    events, dead_letters, _ = messages.read(inputs.values(), Reader(Site(), topics, settings.scale))
    reviewed = {str(event.review_id) for event in events if isinstance(event, Review)}
    starred = {str(event.review_id) for event in events if event.rating is not None}
    due = set(map(fingerprint, reviewed & starred)) - overdue

    learned = Counter(key for entry in record for key in entry.learned)
    read = Counter(place for entry in record for place in entry.read)
    published = {(record.key, record.value) for record in records_of(topics.predictions)}
    unannounced = reviewed - {key.decode() for key, _ in published}
    unannounced |= {key.decode() for key, _ in scored - published}
    buried = {tuple(record.headers) for record in records_of(topics.dead_letters)}
    return Verdict(
        stars_lost=sum(key not in learned or ("learned", key) not in theirs for key in due),
        stars_learned_twice=learned.total() - len(learned),
        predictions_missing=len(unannounced),
        rows_that_differ=rows_that_differ,
        messages_not_read_once=sum(read[place] != 1 for place in inputs),
        dead_letters_missing=sum(tuple(letter.headers) not in buried for letter in dead_letters),
        mismatches_missing=len(odd - {record.value for record in records_of(topics.mismatches)}),
    )


def _replay(record, inputs, topics, settings, horizon_s):
    """The store after the same messages in order, its messages, and what rightly expired."""
    memory, predictions, mismatches, overdue = MemoryStore(), set(), set(), set()
    engine = Engine.create(memory, settings)
    recorder = Recorder(engine)
    for entry in record:
        batch = [inputs[place] for place in entry.read]
        events, dead_letters, _ = messages.read(batch, Reader(Site(), topics, settings.scale))
        engine.tally.rejected += len(dead_letters)
        result = engine.process(engine.prepare(events, [entry.time_s] * len(events)))
        news = recorder.note(result, entry.time_s, rejected=len(dead_letters))
        engine.commit(result.commit)
        sent = messages.announce("predictions", result.predictions())
        predictions |= {(message.key, message.value) for message in sent}
        mismatches |= set(map(msgspec.json.encode, news.mismatches))
        halves = memory.waiting(entry.expired).items()
        overdue |= {key for key, half in halves if half.since_s < entry.time_s - horizon_s}
        memory.overdue = lambda *_, keys=entry.expired: keys
        engine.expire(0.0)
    return memory, predictions, mismatches, overdue


def _terms_that_differ(store, memory):
    expected = memory.load()[1].view(np.uint32)
    try:
        return int((store.load()[1].view(np.uint32) != expected).any(axis=1).sum())
    except StoreError:  # The log does not lead to the model's version.
        return len(expected)


def _rows_in_memory(memory):
    rows = _header_and_outcomes(memory)
    for kind, by_id in memory._rows.items():
        rows |= {(kind, key.encode()): row for key, row in by_id.items()}
    rows |= {("waiting", key): half.value for key, half in memory._waiting.items()}
    rows |= {("waiting_since", key): 1 for key in memory._waiting}
    return rows | {("learned", key): 1 for key in memory._learned}


def _rows_in_redis(client, keys, store):
    rows = _header_and_outcomes(store)
    for kind in ROW_KINDS:
        rows |= {(kind, key): row for key, row in client.hgetall(getattr(keys, kind)).items()}
    for key, half in client.hgetall(keys.waiting).items():
        rows["waiting", key] = msgspec.msgpack.decode(half)[1]
    rows |= {("waiting_since", key): 1 for key in client.zrange(keys.waiting_since, 0, -1)}
    learned = b"".join(client.hvals(keys.learned))
    starts = range(0, len(learned), FINGERPRINT_BYTES)
    return rows | Counter(("learned", learned[at : at + FINGERPRINT_BYTES]) for at in starts)


def _header_and_outcomes(store):
    """Of the monitor, all but the times, which the record has only nearly."""
    header, (outcomes, minutes) = store.journals("outcomes", "minutes")
    state = MonitorState.decode(header.monitor)
    minutes = periods.unpack(minutes, state.open_periods.get("minutes", b""))
    return {
        **{("outcomes", at): outcome for at, outcome in enumerate(outcomes)},
        **{name: minutes[name].sum(axis=0).astype(np.float32).tobytes() for name in periods.SUMMED},
        "monitor": replace(state, started_s=None, last_star_s=None, open_periods={}),
        "shared_row": header.shared_row,
        "tally": header.tally,
    }
