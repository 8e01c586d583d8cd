"""From a Kafka record batch to the messages that go out: nothing on the way may raise."""

import json
import math
from itertools import cycle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from producers.site.reader import Reader, Site
from producers.site.where import Where
from producers.topics import Topics
from tests.driving import new_engine
from tests.proof.simulated_kafka import Record
from worker.live import messages, record_batches
from worker.live.outbox import pack
from worker.live.record_batches import UNREADABLE, Batch

FIELDS = ["review_id", "reviewer_id", "product_id", "title", "text", "timestamp", "rating", "x"]
KEYS = [b"1", None, b'{"id": 2}', b'{"a": 1, "b": []}', b"\xff", b'{"review_id": {}}', bytes(8)]
HEADER_BYTES = DefaultRecordBatch.HEADER_STRUCT.size

any_text = st.text(st.characters(), max_size=20)  # with lone surrogates
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), any_text, st.sampled_from([1, 4.5, "3"])
)
values = st.recursive(scalars, lambda x: st.lists(x) | st.dictionaries(any_text, x), max_leaves=4)
objects = st.builds(
    lambda review_id, rest: json.dumps({"review_id": review_id} | rest).encode(),
    st.integers(0, 3) | any_text,
    st.dictionaries(st.sampled_from(FIELDS), any_text | st.integers(1, 5) | values, max_size=4),
)
envelopes = st.fixed_dictionaries(
    {"op": st.sampled_from("crudtx") | values, "source": values},
    optional=dict.fromkeys(["before", "after"], objects.map(json.loads) | values),
)
schemas = values | st.fixed_dictionaries({"fields": st.lists(values, max_size=2)})
changes = (
    envelopes | st.fixed_dictionaries({"schema": schemas, "payload": envelopes | values})
).map(lambda change: json.dumps(change).encode())


@st.composite
def damaged(draw, wholes):
    whole = draw(wholes)
    at = draw(st.integers(0, len(whole)))
    return whole[:at] + draw(st.binary(max_size=4)) + whole[at + draw(st.integers(0, 4)) :]


@pytest.fixture(scope="module")
def engine():
    return new_engine()


@pytest.fixture(scope="module", params=["plain", "mapped"])
def reader(request, engine):
    columns = {"review_id": "@key", "text": "x.text", "rating": "title", "signals.n": "text"}
    mapped = Site(columns, reviews_where=Where(["product_id="]))
    topics = Topics.of("shop", reviews="reviews", ratings="ratings")
    return Reader(mapped if request.param == "mapped" else Site(), topics, engine.settings.scale)


wholes = objects | changes


@given(st.lists(st.tuples(st.booleans(), st.none() | st.binary() | wholes | damaged(wholes))))
@example([(True, b'{"review_id": %s, "rating": 1e999}' % (b"9" * digits)) for digits in (30, 5000)])
@example([(True, b'{"review_id": %s, "rating": 1}' % (b"9" * digits)) for digits in (4300, 4301)])
def test_no_message_raises_and_every_prediction_is_sound(engine, reader, sent):
    records = [
        Record("reviews" if is_review else "ratings", 0, offset, 0, 0, key, value, [])
        for offset, ((is_review, value), key) in enumerate(zip(sent, cycle(KEYS)))
    ]
    events, dead_letters, verdicts = messages.read(records, reader)
    assert len(events) + len(dead_letters) <= len(verdicts) <= len(records)
    result = engine.process(engine.prepare(events, [0.0] * len(events)))
    engine.commit(result.commit)
    announced = messages.announce("predictions", result.predictions())
    assert bool(pack(announced + dead_letters)) == bool(announced or dead_letters)
    for prediction in (json.loads(message.value) for message in announced):
        assert 1 <= prediction["predicted_rating"] <= 5
        assert math.isclose(sum(prediction["probabilities"]), 1)
    assert np.isfinite(np.frombuffer(engine.header.shared_row, np.float32)).all()


@st.composite
def batches(draw):
    builder = DefaultRecordBatchBuilder(2, draw(st.integers(0, 4)), False, -1, -1, -1, 1 << 20)
    maybe_bytes = st.none() | st.binary().map(lambda some: some * 20)  # so that it is compressed
    headers = st.lists(st.tuples(st.text(), maybe_bytes), max_size=2)
    records = st.tuples(st.integers(0, 2**60), maybe_bytes, maybe_bytes, headers)
    for offset, record in enumerate(draw(st.lists(records, min_size=1, max_size=5))):
        builder.append(3 * offset, *record)  # with gaps, as after compaction
    packed = builder.build()
    packed[22] |= draw(st.sampled_from([0, DefaultRecordBatch.TIMESTAMP_TYPE_MASK]))
    return bytes(packed)


def contents(batch):
    return [(record.offset, record.timestamp, record.key, record.value) for record in batch]


@given(batches())
def test_a_batch_is_unpacked_as_kafka_python_would(packed):
    assert contents(Batch(packed)) == contents(DefaultRecordBatch(packed))


@given(st.data(), batches())
def test_a_damaged_batch_gives_its_count_of_records_or_one_that_says_why_not(data, packed):
    batch = Batch(packed[:HEADER_BYTES] + data.draw(damaged(st.just(packed[HEADER_BYTES:]))))
    records = list(batch)
    if UNREADABLE in dict(records[0].headers):
        assert [(record.offset, record.value) for record in records] == [(batch.last_offset, None)]
    else:
        assert len(records) == batch.records_count


def test_a_batch_of_too_many_records_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(record_batches, "MAX_RECORDS", 1)
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1 << 20)
    for offset in range(2):
        builder.append(offset, 0, None, b"", [])
    (record,) = Batch(builder.build())
    assert b"offsets 0 to 1 cannot be read: it has over 1 messages" in record.headers[0][1]
