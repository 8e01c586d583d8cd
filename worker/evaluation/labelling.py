"""Pang and Lee's (2005) metric labelling, which corrects a base learner by similar reviews.

    label(x) = argmin_ℓ  cost(x, ℓ) + α · mean_y[ sim(x, y) · |ℓ − star(y)| ]

y runs over the k training reviews nearest to x, and sim is the cosine of their vectors
(share, 1 − share), for the share of their sentences that is positive.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from worker.evaluation.baselines import cheapest, labels_of
from worker.evaluation.folds import Guess, Split
from worker.model.learner import Floats

# The error is flat and bumpy in these and a try costs little, so every pair is tried.
_NEIGHBOURS = 3, 10, 30, 100, 300, 1000
_ALPHAS = 0.0, *(round(2 ** (half / 2), 4) for half in range(-14, 5))


def relabel(shares: Floats, split: Split, base: Guess) -> Guess:
    """`base` is a tuned guess of the split's reviews, with costs.

    k and α are tuned for the MAE, as the distance between labels is what this method lowers.
    """
    rehearsal, rehearsed = split.rehearsal(), base.rehearsed
    if base.costs is None or rehearsed is None or rehearsed.costs is None:
        raise ValueError("PSP needs a base learner that gives costs")
    tries = _tries(shares, rehearsal.split, rehearsed.costs)
    best = min(tries, key=lambda guess: abs(guess.star - rehearsal.answers).mean()).setting
    costs = base.costs + best["alpha"] * pull(shares, split, int(best["k"]))
    return cheapest(labels_of(split), costs)._replace(setting=best)


def pull(shares: Floats, split: Split, k: int) -> Floats:
    """The mean in the equation, for each test review and label."""
    # The cosine of two such vectors is that of the difference of their angles.
    angles = np.arctan2(shares, 1 - shares)
    asked, which = np.unique(angles[split.test], return_inverse=True)
    ranks = range(1, min(k, len(split.train)) + 1)
    apart, nearest = KDTree(angles[split.train, None]).query(asked[:, None], ranks)
    similarity, stars = np.cos(apart), split.stars[nearest]
    pulls = [(similarity * abs(label - stars)).mean(axis=1) for label in labels_of(split)]
    return np.column_stack(pulls)[which]


def _tries(shares: Floats, split: Split, costs: Floats) -> Iterator[Guess]:
    labels = labels_of(split)
    for k in _NEIGHBOURS:
        pulls = pull(shares, split, k)
        for alpha in _ALPHAS:
            yield cheapest(labels, costs + alpha * pulls)._replace(setting={"k": k, "alpha": alpha})
