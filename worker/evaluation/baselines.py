"""The paper's baselines that know neither reviewers nor products."""

import threading

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from worker.evaluation.corpus import Corpus
from worker.evaluation.folds import Guess, Split
from worker.evaluation.tuning import doublings, tuned
from worker.model.learner import Floats

MAX_LABELS = 21

# liblinear has one random generator for all threads, so two fits at once would not be seeded.
_LIBLINEAR = threading.Lock()


def random_star(corpus: Corpus, split: Split) -> Guess:
    stars = np.random.default_rng(split.seed).integers(corpus.scale.size, size=len(split.test))
    return Guess.of(stars.astype(float), corpus.scale)


def majority(corpus: Corpus, split: Split) -> Guess:
    commonest = np.bincount(split.stars.round().astype(int)).argmax()
    return Guess.of(np.full(len(split.test), float(commonest)), corpus.scale)


def labels_of(split: Split) -> Floats:
    """The whole stars in training, which a classifier chooses from: of too many, some quantiles."""
    stars = split.stars.round()
    most = min(MAX_LABELS, len(stars) // 2)
    if len(np.unique(stars)) > most:
        stars = np.quantile(stars, (np.arange(most) + 0.5) / most, method="nearest")
    return np.unique(stars)


def cheapest(labels: Floats, costs: Floats) -> Guess:
    stars = labels[costs.argmin(axis=1)]
    return Guess(stars, stars)


def _ridge(corpus: Corpus, split: Split, alpha: float) -> Guess:
    model = Ridge(alpha, solver="sparse_cg", copy_X=False)
    rating = model.fit(corpus.bags[split.train], split.stars).predict(corpus.bags[split.test])
    return Guess.of(rating, corpus.scale)._replace(costs=abs(rating[:, None] - labels_of(split)))


def _svm(corpus: Corpus, split: Split, c: float) -> Guess:
    """One label against the rest. A label's cost is how far a review is on its wrong side."""
    labels = labels_of(split)
    costs = np.zeros((len(split.test), 1))
    if len(labels) > 1:
        nearest = np.searchsorted((labels[:-1] + labels[1:]) / 2, split.stars.round())
        # The dual solver is six times as fast here. 0.1 is liblinear's own tolerance for it.
        model = LinearSVC(C=c, dual=True, tol=0.1, max_iter=100_000, random_state=0)
        with _LIBLINEAR:
            model.fit(corpus.bags[split.train], nearest)
        margins = model.decision_function(corpus.bags[split.test])
        costs = -margins if len(labels) > 2 else np.column_stack([margins, -margins])
    return cheapest(labels, costs)._replace(costs=costs)


ridge = tuned(_ridge, alpha=doublings(-8, 8))
svm = tuned(_svm, c=doublings(-6, 5))
