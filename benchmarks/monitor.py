"""How well drift and mismatches are found: STARCAST_DATA=FOLDER python -m benchmarks.monitor"""

import random
import statistics

import msgspec
import numpy as np

from benchmarks.bombing import rise
from benchmarks.streams import STARS, Driver, columns, print_row, read, with_words_swapped
from producers.events import Review
from tests.driving import new_engine
from tests.monitoring.watching import watch

SHIFT_AT_SHARES = 0.3, 0.4, 0.5, 0.6, 0.7
WAIT_STARS = 3000
SEEDS = range(5)


def news(name, reviews, learner="adaptive"):
    events = msgspec.convert(reviews, list[Review])
    return watch(new_engine(learner, f"1:{STARS[name]}"), events, 4000)


def drifts(name, reviews):
    return [alarm for alarm in news(name, reviews).alarms if alarm.kind == "drift"]


def mirrored(name, reviews, share, seed=0):
    rng = random.Random(seed)
    return [
        r | {"rating": STARS[name] + 1 - r["rating"]} if rng.random() < share else r
        for r in reviews
    ]


def harsher(name, reviews):
    return [r | {"rating": max(r["rating"] - (STARS[name] - 1) / 4, 1)} for r in reviews]


SHIFTS = {
    "A third of the common words swap": lambda _, reviews: with_words_swapped(reviews),
    "A tenth of the stars are mirrored": lambda name, reviews: mirrored(name, reviews, 0.1),
    "All stars fall by a quarter of the scale": harsher,
}


def delays(name, reviews, shifted):
    found = []
    for at in (round(share * len(reviews)) for share in SHIFT_AT_SHARES):
        alarms = drifts(name, reviews[:at] + shifted[at : at + WAIT_STARS])
        found += [alarm.model_version - at for alarm in alarms if alarm.model_version > at][:1]
    median = f"{statistics.median(found):,.0f}" if found else "none"
    return f"{median} ({len(found)} of {len(SHIFT_AT_SHARES)})"


def cost(name, reviews, shifted):
    """The rise in the RMSE of the 1,000 stars after a shift at halfway."""
    at, errors = len(reviews) // 2, []
    for later in shifted, reviews:
        stream, places = columns(reviews[:at] + later[at : at + 1000])
        run = Driver(stream, STARS[name]).run(stream, places, np.arange(len(places)))
        errors.append(run.squared_errors[at:])
    return f"{rise(*errors):+.0f}%"


def precision_and_recall(name, reviews, learner):
    hits = flagged = changed = 0
    for seed in SEEDS:
        sent = mirrored(name, reviews, 0.01, seed)
        wrong = {str(a["review_id"]) for a, b in zip(reviews, sent, strict=True) if a != b}
        found = {each.review_id for each in news(name, sent, learner).mismatches}
        hits, flagged, changed = (
            hits + len(wrong & found),
            flagged + len(found),
            changed + len(wrong),
        )
    return f"{hits / flagged:.2f} / {hits / changed:.2f}"


def main():
    streams = {name: read(name) for name in STARS}
    print_row("Drift", *streams)
    print_row("Alarms with no shift", *(len(drifts(*each)) for each in streams.items()))
    for shift, change in SHIFTS.items():
        cases = [(*each, change(*each)) for each in streams.items()]
        print_row(shift, *(f"{cost(*case)}: {delays(*case)}" for case in cases))

    print_row("Mismatches", *streams)
    for learner in "adaptive", "paper":
        print_row(learner, *(precision_and_recall(*each, learner) for each in streams.items()))
    shares = (len(news(*each).mismatches) / len(each[1]) for each in streams.items())
    print_row("Flagged with no star mirrored", *(f"{share:.2%}" for share in shares))


if __name__ == "__main__":
    main()
