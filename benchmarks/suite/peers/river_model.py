"""river's linear regression: python -m benchmarks.suite.peers.river_model DUMP STARS

It prints how many reviews it predicted and learned, and the seconds that only this took.
"""

import json
import sys
import time
from pathlib import Path

from river import linear_model, optim

from benchmarks.suite.peers.terms import label_of, same_terms, usual_terms


def new_model():
    return linear_model.LinearRegression(optim.AdaGrad(0.15))


def features_of(review, terms_of=usual_terms):
    ids = {f"u={review['reviewer_id']}": 1.0, f"p={review['product_id']}": 1.0}
    return dict.fromkeys(*terms_of(review)) | ids


def main(dump, stars):
    model, times_s = new_model(), []
    with dump.open() as lines:
        for review in map(json.loads, lines):
            features, label = features_of(review, same_terms), label_of(review["rating"], stars)
            began_s = time.perf_counter()
            model.predict_one(features)
            model.learn_one(features, label)
            times_s.append(time.perf_counter() - began_s)
    print(len(times_s), sum(times_s))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
