"""The paper's studies of popularity and activity, density and D, and the ablation of starcast."""

import numpy as np

from worker.evaluation import learners
from worker.evaluation.cross_validation import CrossValidation, Guessed
from worker.evaluation.methods import METHODS, Method
from worker.evaluation.results import Point, Scores, Studies
from worker.model.learner import NOBODY, Indexes
from worker.scoreboard import group_names, group_of

STUDIED = "MF", "Reg", "Tensor", "starcast"
GROUPS = 6
_KEPT_SHARES, _MIN_KEPT = (3 / 4, 1 / 2, 1 / 4, 1 / 8), 200
# With D = 0 the tensor model is a linear one on Reg's words: what is left is the factors' gain.
_DIMENSIONS = {
    "Tensor": (learners.tensor, (0, 1, 2, 3, 4, 6, 10)),
    "starcast": (learners.starcast, (1, 2, 3, 4, 6, 10)),
}


def study(validation: CrossValidation, table: Guessed) -> Studies:
    """Each is of the `STUDIED` methods that the table has."""
    table = table.of(STUDIED)
    if not table.guesses:
        return Studies([], [], [], [], {})
    corpus, scores = validation.corpus, table.scores()
    popularity, activity = _reviews_of(corpus.product), _reviews_of(corpus.reviewer)
    return Studies(
        _by_count(table, popularity),
        _by_count(table, activity),
        _by_density(validation, scores, np.minimum(popularity, activity)),
        _by_dimensions(validation, scores),
        _ablation(validation, scores),
    )


def group_starts(counts: Indexes) -> list[int]:
    """Of up to six groups with about as many reviews. Equal counts stay together.

    >>> group_starts(np.array([1] * 90 + [2, 2, 3, 3, 4, 5, 6, 7, 8, 9]))
    [1, 2, 3, 4, 6, 8]
    """
    starts: list[int] = []
    values, sizes = np.unique(counts, return_counts=True)
    for to_make in range(min(GROUPS, len(values)), 0, -1):
        starts.append(int(values[0]))
        # Each group that is still to come keeps at least one value.
        totals = sizes.cumsum()[: len(values) - to_make + 1]
        taken = abs(totals - sizes.sum() / to_make).argmin() + 1
        values, sizes = values[taken:], sizes[taken:]
    return starts


def _reviews_of(owner: Indexes) -> Indexes:
    """For each review, how many its reviewer or product has in all: 0 if it names none."""
    return np.where(owner == NOBODY, 0, np.bincount(owner)[owner])


def _by_count(table: Guessed, counts: Indexes) -> list[Point]:
    if not (starts := group_starts(counts[counts > 0])):
        return []
    groups = group_of(counts, starts)
    return [
        Point(name, int(np.sum(groups == group)), table.scores(groups == group))
        for group, name in enumerate(group_names(starts))
    ]


def _by_density(validation: CrossValidation, table: Scores, fewest: Indexes) -> list[Point]:
    """Reviewers and products with fewer than n reviews in the whole dump are dropped, once.

    Dropping again until all have n would leave nothing of a dump that was itself made that way.
    """
    corpus, methods = validation.corpus, {name: METHODS[name] for name in table}
    if not len(named := fewest[fewest > 0]):
        return []
    above = np.quantile(named, 1 - np.array(_KEPT_SHARES), method="lower")
    points = []
    for n in sorted({named.min(), *(above + 1)}):
        if len(kept := np.flatnonzero(fewest >= n)) == len(fewest):
            scores = table
        elif len(kept) >= _MIN_KEPT:
            scores = validation.run(f"density, n = {n}", methods, kept).scores()
        else:
            break
        cells = len(np.unique(corpus.reviewer[kept])) * len(np.unique(corpus.product[kept]))
        points.append(Point(str(n), len(kept), scores, len(kept) / cells))
    return points


def _by_dimensions(validation: CrossValidation, table: Scores) -> list[Point]:
    """Reg, which has no D, stands beside each for comparison."""
    points, reference = [], {"Reg": table["Reg"]} if "Reg" in table else {}
    chosen = {name: each for name, each in _DIMENSIONS.items() if name in table}
    for d in sorted({d for _, tried in chosen.values() for d in tried}):
        methods = {
            name: Method(learner(d)) for name, (learner, tried) in chosen.items() if d in tried
        }
        known = d == learners.DIMENSIONS
        scores = table if known else validation.run(f"D = {d}", methods).scores()
        scores = reference | {name: scores[name] for name in methods}
        points.append(Point(str(d), len(validation.stars), scores))
    return points


def _ablation(validation: CrossValidation, table: Scores) -> Scores:
    if "starcast" not in table:
        return {}
    methods = {name: Method(guesser) for name, guesser in learners.ABLATIONS.items()}
    return {"starcast": table["starcast"]} | validation.run("ablation", methods).scores()
