"""Our own two learners as methods, and the default one with a part taken out."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from worker.evaluation.corpus import Corpus
from worker.evaluation.folds import Guess, Guesser, Split, rmse
from worker.evaluation.tuning import doublings, tuned
from worker.model.adaptive import AdaptiveLearner
from worker.model.adaptive_rows import Party, party_of
from worker.model.content_only import ContentOnly
from worker.model.learner import (
    MEAN,
    MEDIAN,
    PROBABILITIES,
    Floats,
    Indexes,
    Learner,
    Reviews,
    Rows,
    Steps,
    Weights,
)
from worker.model.paper import Descent, PaperLearner
from worker.settings import Settings

DIMENSIONS = Settings().dimensions
# At a steady rate SGD never settles: where a pass happens to end would move the MAE by 2%.
COOLING_PER_PASS = 0.75
CONVERGED_GAIN, MAX_PASSES = 0.002, 40


class _Model:
    """A learner with its rows. The engine does the same with a store, a join and new text."""

    def __init__(self, learner: Learner, corpus: Corpus) -> None:
        self._learner = learner
        terms = corpus.words_and_pairs if learner.reads_phrases else corpus.words
        self._reviews = Reviews(terms, corpus.reviewer, corpus.product)
        self._rows = Rows(
            learner.new_terms(),
            np.tile(learner.new_reviewer, (int(corpus.reviewer.max()) + 1, 1)),
            np.tile(learner.new_product, (int(corpus.product.max()) + 1, 1)),
            learner.new_shared.copy(),
        )
        self._numbers = np.zeros((len(corpus.reviewer), PROBABILITIES + corpus.scale.size))

    def guess(self, reviews: Indexes, stars: Floats | None = None) -> Guess:
        """Each review is guessed, and then its star is learned if there are `stars`."""
        stars = np.full(len(reviews), np.nan) if stars is None else stars
        steps = Steps(reviews, np.ones(len(reviews), bool), stars)
        self._learner.run(self._rows, self._reviews, steps, self._numbers)
        return Guess(self._numbers[reviews, MEAN], self._numbers[reviews, MEDIAN])


def tensor(dimensions: int = DIMENSIONS) -> Guesser:
    return tuned(
        partial(converged, dimensions=dimensions),
        pace=doublings(-3, 2),
        alpha=[1e-6, 1e-5, 1e-4, 1e-3, 1e-2],
        beta=[1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1],
    )


def converged(
    corpus: Corpus, split: Split, dimensions: int, pace: float, alpha: float, beta: float
) -> Guess:
    """The paper's learner, in passes of new orders until the training error stops falling."""
    learner, rng = PaperLearner(dimensions), np.random.default_rng(split.seed)
    model, before = _Model(learner, corpus), math.inf
    for number in range(MAX_PASSES):
        learner.descent = Descent(alpha, beta, pace * COOLING_PER_PASS**number)
        order = rng.permutation(len(split.train))
        error = rmse(model.guess(split.train[order], split.stars[order]), split.stars[order])
        if error >= (1 - CONVERGED_GAIN) * before:
            break
        before = error
    return model.guess(split.test)


def starcast(
    dimensions: int = DIMENSIONS, change: Callable[[AdaptiveLearner], Learner] = lambda same: same
) -> Guesser:
    def one_pass(corpus: Corpus, split: Split) -> Guess:
        model = _Model(change(AdaptiveLearner(dimensions, corpus.scale.size)), corpus)
        model.guess(split.train, split.stars)
        return model.guess(split.test)

    return one_pass


def _frozen(variances: Callable[[Party], Weights], learner: AdaptiveLearner) -> Learner:
    """What starts with no variance never moves."""
    for row in learner.new_reviewer, learner.new_product:
        variances(party_of(row, DIMENSIONS))[:] = 0
    return learner


def _on_words(learner: AdaptiveLearner) -> Learner:
    """With no pairs, stems or negation."""
    learner.reads_phrases = False
    return learner


ABLATIONS = {
    # With no target of its own a term factor stays at 0, and so does its u: one dimension is left.
    "without side targets": starcast(dimensions=1),
    "without u and v": starcast(change=partial(_frozen, lambda party: party.factor_variances)),
    "without offsets": starcast(change=partial(_frozen, lambda party: party.offsets.variance)),
    "words only": starcast(change=_on_words),
    "content only": starcast(change=ContentOnly),
}
