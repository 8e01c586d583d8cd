"""Whatever a topic holds, the stream goes on."""

import pytest

from producers.events import MAX_MESSAGE_BYTES
from tests.driving import starcast
from worker.live.record_batches import MAX_EXPANDED_BYTES


def rated(review_id):
    return b'{"review_id": "%s", "text": "%s", "rating": 4}' % (review_id.encode(), b"fine " * 50)


def predicted(live):
    return sorted(prediction["review_id"] for prediction in live.predictions())


def test_bad_messages_go_to_the_dead_letters_and_the_stream_goes_on(live):
    live.create_topics()
    reviews, ratings = live.topics.reviews, live.topics.ratings
    bad = [
        (reviews, b"\xff not JSON", "not valid JSON"),
        (reviews, b'{"text": "no id"}', "`review_id`"),
        (reviews, b"x" * (MAX_MESSAGE_BYTES + 1), "size limit"),
        (reviews, b"", "no value"),
        (ratings, b'{"review_id": "r", "rating": NaN}', "not valid JSON"),
        (ratings, b'{"review_id": "r", "rating": 9}', "off the scale 1:5"),
    ]
    with live.producer() as producer:
        sent = [producer.send(topic, value, b"key").get() for topic, value, _ in bad]
        producer.send(reviews, b'{"review_id": "r", "text": "good"}')
        producer.send(ratings, b'{"review_id": "r", "rating": 4}')

    status = live.drain()
    assert (status["rejected"], status["rated"], status["pending"]) == (len(bad), 1, 0)
    letters = live.records(live.topics.dead_letters)
    for letter, place, (topic, value, reason) in zip(letters, sent, bad, strict=True):
        headers = {key: text.decode() for key, text in letter.headers}
        assert reason in headers.pop("reason")
        assert headers == {"topic": topic, "partition": "0", "offset": str(place.offset)}
        assert (letter.key, letter.value) == (b"key", value or b"")


def test_a_message_at_kafkas_own_limit_gets_a_shortened_dead_letter(live):
    live.create_topics()
    with live.producer() as producer:
        producer.send(live.topics.reviews, b"x" * ((1 << 20) - 70)).get()
    assert live.drain()["rejected"] == 1
    (letter,) = live.records(live.topics.dead_letters)
    assert ("truncated", b"true") in letter.headers


@pytest.mark.parametrize("config", [{"cleanup.policy": "compact"}, {"max.message.bytes": "5000"}])
def test_a_dead_letter_that_its_topic_refuses_is_sent_as_headers_alone(live, config):
    live.create_topics(dead_letters=config)
    with live.producer() as producer:
        producer.send(live.topics.reviews, b"x" * 10_000)
        producer.send(live.topics.reviews, b'{"review_id": "r", "rating": 4}')
    assert live.drain()["rated"] == len(live.predictions()) == 1
    (letter,) = live.records(live.topics.dead_letters)
    assert (letter.key.decode(), letter.value) == (f"{live.topics.reviews}:0:0", b"")
    assert ("truncated", b"true") in letter.headers


def test_a_dead_letter_of_which_nothing_fits_is_logged(live):
    live.create_topics(dead_letters={"max.message.bytes": "80"})
    with live.producer() as producer:
        for value in (b"bad", b"worse", rated("good")):
            producer.send(live.topics.reviews, value)
    done = starcast("run", "--drain")
    assert (done.returncode, done.stderr.count("no dead letter fits")) == (0, 2)
    assert (predicted(live), live.tally().rejected, live.store.outbox()) == (["good"], 2, {})


def test_predictions_that_fit_their_topic_only_in_small_batches_all_arrive(live):
    live.create_topics(predictions={"max.message.bytes": "5000"})
    with live.producer() as producer:
        for number in range(500):
            producer.send(live.topics.reviews, rated(str(number)))
    live.drain()
    assert len(predicted(live)) == 500


def test_every_codec_is_read(live):
    live.create_topics()
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        with live.producer(compression_type=codec, linger_ms=1000) as producer:
            for number in range(3):
                producer.send(live.topics.reviews, rated(f"{codec}-{number}"))
    assert live.drain()["rated"] == 12
    assert predicted(live) == [f"{codec}-{number}" for codec in codecs for number in range(3)]


def test_a_header_whose_name_is_not_utf8_is_ignored(live):
    class Name(str):
        def encode(self, *_):
            return b"\xff\xfe"

    live.create_topics()
    with live.producer(linger_ms=1000) as producer:
        producer.send(live.topics.reviews, rated("odd"), headers=[(Name("xx"), b"")])
        producer.send(live.topics.reviews, rated("next"), headers=[("unreadable", b"forged")])
    assert live.drain()["rejected"] == 0
    assert predicted(live) == ["next", "odd"]


def test_a_batch_that_expands_past_the_limit_is_one_dead_letter(live):
    live.create_topics()
    huge = {"compression_type": "zstd", "max_request_size": 1 << 30}
    with live.producer(**huge) as producer:
        for size in (MAX_EXPANDED_BYTES, 9 << 20, 9 << 20):
            producer.send(live.topics.reviews, bytes(size)).get()
        producer.send(live.topics.reviews, rated("next"))
    assert (live.drain()["rejected"], predicted(live)) == (3, ["next"])
    reasons = [dict(letter.headers)["reason"] for letter in live.records(live.topics.dead_letters)]
    assert reasons[0] == b"the batch at offsets 0 to 0 cannot be read: it expands to over 64 MiB"
    assert b"size limit" in reasons[1]


def test_only_committed_transactions_are_learned_across_restarts(live, name):
    live.create_topics()
    with live.producer(transactional_id=name, compression_type="gzip") as producer:

        def transaction(review_id, end):
            producer.begin_transaction()
            producer.send(live.topics.reviews, rated(review_id)).get()
            end()

        def drain_and_abort():
            assert live.drain()["lag"] == 1
            producer.abort_transaction()

        producer.init_transactions()
        transaction("committed", producer.commit_transaction)
        transaction("aborted", producer.abort_transaction)
        transaction("open, then aborted", drain_and_abort)
        transaction("committed later", producer.commit_transaction)
        transaction("aborted last", producer.abort_transaction)
    status = live.drain()
    assert (status["lag"], status["repeats"]) == (0, 0)
    assert predicted(live) == ["committed", "committed later"]
