import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import producers
import worker
from producers import BadMessage, InputError
from producers.synthetic import synthetic_reviews
from tests.driving import feed, new_engine
from tests.servers.launch import free_ports
from worker import Model


def test_the_public_surface():
    assert worker.__all__ == ["Model", "Prediction", "Summary"]
    assert producers.__all__ == ["BadMessage", "InputError", "Publisher", "Review", "Star"]


def test_a_model_predicts_what_the_engine_does():
    reviews, model = list(synthetic_reviews(200)), Model()
    for review, expected in zip(reviews, feed(new_engine(), reviews), strict=True):
        rest = {key: getattr(review, key) for key in ("title", "reviewer_id", "product_id")}
        assert model.predict(review.text, **rest).probabilities == expected.probabilities
        model.learn(review.text, review.rating, **rest)
    assert model.summary().rated == 200


def test_numpy_numbers_are_numbers():
    model = Model()
    model.learn("fine", np.float32(4), reviewer_id=np.int64(7))
    assert model.predict("fine", reviewer_id="7").reviewer_history == 1


def test_threads_may_share_a_model():
    model = Model()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.learn("fine", 4, reviewer_id="ann"), range(200)))
    assert model.predict("fine", reviewer_id="ann").reviewer_history == 200


@pytest.mark.parametrize(
    ("text", "rating"), [("x", 6), ("x", math.nan), ("x", None), (b"x", 3), (5, 3), ("\ud83d", 3)]
)
def test_bad_input_is_refused_and_nothing_is_learned(text, rating):
    model = Model()
    with pytest.raises(BadMessage):
        model.learn(text, rating)
    assert model.summary().reviews == 0


@pytest.mark.parametrize("options", [{"learner": "deep"}, {"dimensions": 0}, {"scale": "5"}])
def test_bad_settings_are_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Model(**options)


def test_the_examples_in_the_docs_run(kafka_server):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example.replace("localhost:9092", kafka_server.address), {})


def test_a_publisher_that_cannot_connect_says_so_and_leaves_no_thread():
    # In a process of its own, as kafka-python leaves refused sockets to the garbage collector.
    address = f"127.0.0.1:{free_ports(1)[0]}"
    program = f"""
import threading, producers
try:
    producers.Publisher({address!r}, bootstrap_timeout_ms=200)
except producers.InputError as error:
    print(threading.active_count(), error)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.startswith(f"1 cannot connect to Kafka at {address}")
