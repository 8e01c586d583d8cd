"""Matrix factorisation of reviewer × product, by alternating least squares.

    r̂ = μ + aᵢ + cⱼ + uᵢ·vⱼ

scikit-learn's and scipy's factorisations would take every missing star for a zero.
"""

import numpy as np
from scipy.sparse import csr_array

from worker.evaluation.corpus import Corpus
from worker.evaluation.folds import Guess, Split
from worker.evaluation.tuning import doublings, tuned
from worker.model.learner import NOBODY, Floats

RANK, SWEEPS = 5, 12

# A reviewer's or product's row is its offset and then its factors.
_OFFSET, _FACTORS = 0, slice(1, None)


def _factorise(
    corpus: Corpus, split: Split, reviewers: float, products: float, factors: float
) -> Guess:
    """The settings are the penalties on a, on c, and on u and v."""
    mean, spread = split.stars.mean(), split.stars.std() or 1.0
    cells = corpus.reviewer[split.train], corpus.product[split.train]
    shape = corpus.reviewer.max() + 1, corpus.product.max() + 1
    counts = csr_array((np.ones(len(split.train)), cells), shape)
    sums = csr_array(((split.stars - mean) / spread, cells), shape)

    v = np.random.default_rng(split.seed).normal(0, 0.1, (shape[1], 1 + RANK))
    for _ in range(SWEEPS):
        u = _best_rows(counts, sums, v, [reviewers] + [factors] * RANK)
        v = _best_rows(counts.T, sums.T, u, [products] + [factors] * RANK)

    u, v = u[corpus.reviewer[split.test]], v[corpus.product[split.test]]
    score = u[:, _OFFSET] + v[:, _OFFSET] + (u[:, _FACTORS] * v[:, _FACTORS]).sum(axis=1)
    return Guess.of(mean + spread * score, corpus.scale)


def _best_rows(counts: csr_array, sums: csr_array, other: Floats, penalty: list[float]) -> Floats:
    """A ridge regression for each row of one side, with the `other` side held still."""
    x = other.copy()
    x[:, _OFFSET] = 1
    squares = counts @ (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    targets = sums @ x - counts @ (other[:, [_OFFSET]] * x)
    normal = squares.reshape(-1, 1 + RANK, 1 + RANK) + np.diag(penalty)
    rows: Floats = np.linalg.solve(normal, targets[..., None])[..., 0]
    rows[NOBODY] = 0
    return rows


factorisation = tuned(
    _factorise, reviewers=doublings(-4, 8), products=doublings(-4, 8), factors=doublings(-1, 8)
)
