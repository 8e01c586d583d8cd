"""The least that a worker can do: read both topics, and write one message for each review.

python -m benchmarks.suite.peers.bare_loop KAFKA INPUT_NAME OUTPUT_TOPIC REVIEWS [STARS]

Its clients are starcast's, with the same settings. With STARS, river predicts and learns in memory.
It stops after that many reviews and stars, and prints the messages written and the loop's seconds.
"""

import json
import sys
import time

from kafka import TopicPartition

from producers.cluster import Cluster
from producers.topics import Topics


class NoModel:
    def review(self, record):
        return b'{"predicted_rating": 3.0}'

    def star(self, record):
        pass


class RiverModel:
    """A review and its star may come in either order."""

    def __init__(self, stars):
        from benchmarks.suite.peers import river_model

        self._river, self._model, self._stars = river_model, river_model.new_model(), stars
        self._features, self._labels = {}, {}

    def review(self, record):
        features = self._features[record.key] = self._river.features_of(json.loads(record.value))
        label = self._model.predict_one(features)
        self._learn_if_whole(record.key)
        return json.dumps({"review_id": record.key.decode(), "label": label}).encode()

    def star(self, record):
        rating = json.loads(record.value)["rating"]
        self._labels[record.key] = self._river.label_of(rating, self._stars)
        self._learn_if_whole(record.key)

    def _learn_if_whole(self, key):
        if key in self._features and key in self._labels:
            self._model.learn_one(self._features.pop(key), self._labels.pop(key))


def main(kafka, name, output, reviews, stars=None):
    model = RiverModel(int(stars)) if stars else NoModel()
    cluster, topics = Cluster(kafka), Topics.of(name)
    with cluster.admin() as admin:
        cluster.create_missing(admin, [output])
    consumer, producer = reading(cluster, topics.reviews, topics.ratings), cluster.producer()
    left, written, began_s = 2 * int(reviews), 0, time.perf_counter()
    while left:
        for partition, records in consumer.poll(100, max_records=1 << 30).items():
            left -= len(records)
            if partition.topic == topics.reviews:
                written += len(records)
                with producer.burst():
                    for record in records:
                        producer.send(output, model.review(record), key=record.key)
            else:
                for record in records:
                    model.star(record)
    producer.flush()
    print(written, time.perf_counter() - began_s)


def reading(cluster, *topics):
    """A consumer at the start of these topics."""
    consumer = cluster.consumer()
    consumer.assign(
        [TopicPartition(each, n) for each in topics for n in consumer.partitions_for_topic(each)]
    )
    consumer.seek_to_beginning()
    return consumer


if __name__ == "__main__":
    main(*sys.argv[1:])
