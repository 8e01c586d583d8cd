import pytest

from producers import kafka_producer
from producers.cluster import Cluster

AN_HOUR_MS = 3_600_000


@pytest.fixture
def producer(live):
    live.create_topics()
    producer = Cluster(live.address, {"batch_size": 2000}).producer()
    yield producer
    producer.close_within(1)


def test_full_batches_go_in_order_with_no_flush(live, producer):
    values = [b"%0100d" % number for number in range(2000)]
    for sent in [producer.send(live.topics.predictions, value) for value in values]:
        sent.get(30)
    assert [record.value for record in live.records(live.topics.predictions)] == values


def test_nothing_lingers_once_a_burst_has_ended(live, producer, monkeypatch):
    monkeypatch.setattr(kafka_producer, "BURST_LINGER_MS", AN_HOUR_MS)
    producer.send(live.topics.predictions, b"before").get(30)
    with producer.burst():
        held = producer.send(live.topics.predictions, b"during")
        live.send(live.topics.predictions, b"another's")
    held.get(30)
    producer.send(live.topics.predictions, b"after").get(30)
    values = [record.value for record in live.records(live.topics.predictions)]
    assert values == [b"before", b"another's", b"during", b"after"]
