"""What a review bomb costs everyone else: python -m benchmarks.bombing [STREAM...]

A bomb is ordinary texts, drawn from the stream, with one star on one product. Its cost is the rise
in the RMSE of the other products' reviews, against the same run without it.
"""

import random
import sys
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from benchmarks.streams import STARS, Driver, columns, print_row, read, with_words_swapped
from worker.model.learner import NOBODY

BOMB = 20_000


class Attack(NamedTuple):
    start: float  # as a share of the stream
    honest_between: int  # honest reviews after each of the bomb's
    star: str
    product: str
    reviewers: str


ATTACKS = [
    Attack(*choice)
    for choice in product(
        [0.1, 0.5],
        [0, 1, 10],
        ["lowest", "highest"],
        ["new", "existing"],
        ["fresh", "anonymous", "one", "existing"],
    )
]


def armed(reviews, places, stars, attack):
    """Give the attack's ids and star to the last BOMB reviews. Also returns its product."""
    count, rng = len(places) - BOMB, np.random.default_rng(0)
    known = np.arange(int(attack.start * count))
    reviewer, products, places = reviews.reviewer.copy(), reviews.product.copy(), places.copy()
    reviewer[count:] = {
        "fresh": count + 1 + np.arange(BOMB),
        "anonymous": NOBODY,
        "one": count + 1,
        "existing": reviewer[rng.choice(known, BOMB)],
    }[attack.reviewers]
    target = count + 1 if attack.product == "new" else np.bincount(products[known]).argmax()
    products[count:] = target
    places[count:] = 0 if attack.star == "lowest" else stars - 1
    return reviews._replace(reviewer=reviewer, product=products), places, target


def order_of(attack, count):
    """From the attack's start on. A slow one stops when half of the remaining stream has gone."""
    start, gap = int(attack.start * count), attack.honest_between
    bombs = min(BOMB, (count - start) // (2 * gap)) if gap else BOMB
    times = np.concatenate([np.arange(start, count), start - 0.5 + gap * np.arange(bombs)])
    return start + np.argsort(times, kind="stable")


def rise(errors, clean):
    """Of the RMSE, in percent."""
    return 100 * (np.sqrt(errors.mean() / clean.mean()) - 1) if len(errors) else np.nan


def costs(reviews, places, stars, attacks):
    """For each attack: the rise in four spans, the alarms, and the bomb's stars until the first."""
    count = len(places) - BOMB
    clean = Driver(reviews, stars).run(reviews, places, np.arange(count)).squared_errors
    for start, group in groupby(attacks, lambda attack: attack.start):
        model = Driver(reviews, stars)
        model.run(reviews, places, np.arange(int(start * count)))
        for attack in group:
            bombed, bombed_places, target = armed(reviews, places, stars, attack)
            order = order_of(attack, count)
            run = model.copy().run(bombed, bombed_places, order)

            on_target, end = bombed.product[order] == target, order.argmax()
            others = np.flatnonzero(~on_target)
            during, after = others[others < end], others[others > end]
            spans = during, after[:1000], after[:5000], after
            rises = [rise(run.squared_errors[span], clean[order[span]]) for span in spans]
            alarms = np.flatnonzero(run.alarms)
            delay = (order[: alarms[0] + 1] >= count).sum() if len(alarms) else np.nan
            yield attack, [*rises, len(alarms), delay]


def sites(products):
    """Honest sites made of one stream: each review's product, and the order of the reviews."""
    order = np.arange(len(products))
    return {
        "as it is": (products, order),
        "one product": (np.ones_like(products), order),
        "no products": (np.full_like(products, NOBODY), order),
        "2 products": (1 + products % 2, order),
        "5 products": (1 + products % 5, order),
        "blockbuster": (np.where(order % 2, products, 1), order),
        "sorted by product": (products, np.argsort(products, kind="stable")),
    }


def print_worst(labels, figures):
    least, most = np.fmin.reduce(figures), np.fmax.reduce(figures)
    ranges = [f"{least[column]:.0f} to {most[column]:.0f}" for column in (4, 5)]
    rises = [f"{worst:.1f}%" for worst in most[:4]]
    print_row(*labels, *("" if "nan" in text else text for text in rises + ranges))


def print_attacks(name, stream):
    reviews, places = columns(stream + random.Random(0).choices(stream, k=BOMB))
    results = dict(costs(reviews, places, STARS[name], ATTACKS))
    for star in "lowest", "highest":
        print_worst([name, star], [results[attack] for attack in results if attack.star == star])

    # A blockbuster's own honest stars dilute the bomb.
    reviews = reviews._replace(product=sites(reviews.product)["blockbuster"][0])
    attacks = [a for a in ATTACKS if (a.product, a.reviewers) == ("existing", "fresh")]
    results = dict(costs(reviews, places, STARS[name], attacks))
    for gap in 0, 1, 10:
        label = f"blockbuster, 1:{gap}" if gap else "blockbuster, burst"
        print_worst([name, label], [results[a] for a in results if a.honest_between == gap])


def print_sites(name, stream):
    count = len(stream)
    both, places = columns(stream + with_words_swapped(stream))
    swapped_from_halfway = count * (np.arange(count) >= count // 2)
    for site, (products, order) in sites(both.product[:count]).items():
        reviews, cells = both._replace(product=np.tile(products, 2)), []
        for steps in order, order + swapped_from_halfway:
            run = Driver(reviews, STARS[name]).run(reviews, places, steps)
            cells += [f"{np.sqrt(run.squared_errors.mean()):.4f}", run.alarms.sum()]
        print_row(name, site, *cells)


if __name__ == "__main__":
    streams = {name: read(name) for name in sys.argv[1:] or STARS}
    print_row("Stream", "Bomb", "During", "Next 1,000", "Next 5,000", "Rest", "Alarms", "Delay")
    for name, stream in streams.items():
        print_attacks(name, stream)
    print()
    print_row("Stream", "Honest site", "RMSE", "Alarms", "RMSE with a change", "Alarms")
    for name, stream in streams.items():
        print_sites(name, stream)
