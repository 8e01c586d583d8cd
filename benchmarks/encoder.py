"""What a pretrained reader gains: python -m benchmarks.encoder, with the encoder extra.

Each review is scored once, by the product's own code, and then replayed with those signals.
"""

import time

import msgspec
import numpy as np

from benchmarks.streams import STARS, print_row, read
from producers.events import Review
from tests.driving import feed, new_engine
from worker.encoder.signals import BATCH_REVIEWS, Encoder

NAME = "nlptown/bert-base-multilingual-uncased-sentiment"
SLICES = {"instruments": slice(None), "beers": slice(5000)}
FIRST, LAST = 1000, 3000


def errors(reviews, ratings, stars):
    true = np.array([review.rating for review in reviews])
    return f"{np.sqrt(np.mean((ratings - true) ** 2)):.3f} / {abs(stars - true).mean():.3f}"


def replayed(stream, reviews, part):
    predictions = feed(new_engine(scale=f"1:{STARS[stream]}"), reviews)[part]
    columns = np.array([(each.predicted_rating, each.predicted_star) for each in predictions])
    return errors(reviews[part], *columns.T)


def alone(reviews):
    """Its labels are the stars 1 to 5."""
    chances = np.exp([list(review.signals.values())[1:] for review in reviews])
    return errors(
        reviews, chances @ np.arange(1, 6), 1 + (chances.cumsum(axis=1) < 0.5).sum(axis=1)
    )


def main():
    encoder, step = Encoder(NAME), 2 * BATCH_REVIEWS
    _ = encoder.classifier
    print_row("Reviews", "The encoder alone", "starcast", "With the encoder")
    for stream, part in SLICES.items():
        plain, began_s = msgspec.convert(read(stream)[part], list[Review]), time.perf_counter()
        scored = [
            r for n in range(0, len(plain), step) for r in encoder.encode(plain[n : n + step])
        ]
        rate = len(plain) / (time.perf_counter() - began_s)
        first, last = slice(FIRST), slice(-LAST, None)
        for name, part, without, within in [
            (f"the first {FIRST:,}", first, plain, scored),
            (f"the last {LAST:,}", last, plain, scored),
            (
                "the same, with the encoder added only there",
                last,
                plain,
                plain[:-LAST] + scored[last],
            ),
            ("the same, from an untrained model", last, plain[last], scored[last]),
        ]:
            own = alone([r for r in scored[part] if r.signals]) if STARS[stream] == 5 else ""
            print_row(
                f"{stream}, {name}", own, *(replayed(stream, r, part) for r in (without, within))
            )
        print(f"{stream}: {len(plain):,} reviews, {rate:.1f} a second", flush=True)


if __name__ == "__main__":
    main()
