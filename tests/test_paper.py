"""The paper's learner against its equation, written again in plain numpy."""

import numpy as np
import pytest

from worker.model import paper
from worker.model.learner import MEAN, PROBABILITIES, Reviews, Rows, Steps
from worker.model.terms import Terms

D, WORDS = 4, 6
X = np.array([np.sqrt(1.2 / (WORDS + 20))] * WORDS + [paper.CONSTANT_X])


def random_weights(seed):
    rng = np.random.default_rng(seed)
    shapes = {"w0": WORDS + 1, "p": (WORDS + 1, D), "u": D, "v": D}
    drawn = {key: rng.normal(0, 0.5, shape) for key, shape in shapes.items()}
    return {key: value.astype(np.float32).astype(float) for key, value in drawn.items()}


def estimate(w0, p, u, v):
    return (w0 + p @ (u * v)) @ X


def objective(r, w0, p, u, v):
    penalty = paper.ALPHA * w0 @ w0 + paper.BETA * (u @ u + v @ v + np.sum(p * p))
    return ((estimate(w0, p, u, v) - r) ** 2 + penalty) / 2


def step(place, w0, p, u, v):
    """The learner's r̂ on the scale 1:5, and its weights after it learns a star."""
    terms = np.column_stack([w0, p]).astype(np.float32)
    rows = Rows(
        terms[:WORDS],
        np.array([np.zeros(D + 1), [0, *u]], np.float32),
        np.array([np.zeros(D + 1), [0, *v]], np.float32),
        np.array([*terms[WORDS], 0], np.float32),
    )
    one = np.array([1])
    terms = Terms.in_body(np.arange(WORDS, dtype=np.uint32), np.array([0, WORDS]))
    reviews = Reviews(terms, one, one)
    predictions = np.zeros((1, PROBABILITIES + 5))
    steps = Steps(np.array([0]), np.array([True]), np.array([place]))
    paper.PaperLearner(D).run(rows, reviews, steps, predictions)
    terms = np.vstack([rows.terms, rows.shared[:-1]])
    after = {"w0": terms[:, 0], "p": terms[:, 1:]}
    return predictions[0, MEAN] - 2, after | {"u": rows.reviewers[1, 1:], "v": rows.products[1, 1:]}


@pytest.mark.parametrize("seed", range(5))
def test_the_step_agrees_with_finite_differences_of_the_objective(seed):
    weights, r = random_weights(seed), 1.0
    predicted, after = step(r + 2, **weights)
    assert predicted == pytest.approx(estimate(**weights))

    for key, values in weights.items():
        rate = paper.learning_rate(0) * (1 if key == "w0" else paper.FACTOR_RATE_SHARE)
        for at in np.ndindex(values.shape):
            nudge = np.zeros_like(values)
            nudge[at] = 1e-5
            up, down = (objective(r, **weights | {key: values + s * nudge}) for s in (1, -1))
            # Tight enough to see α and β.
            assert (values[at] - after[key][at]) / rate == pytest.approx(
                (up - down) / 2e-5, abs=5e-7
            )


def test_an_unseen_reviewer_gets_w0_dot_x_on_any_product():
    weights = random_weights(0) | {"u": paper.PaperLearner(D).new_reviewer[1:]}
    predicted, _ = step(np.nan, **weights)
    assert predicted == pytest.approx(weights["w0"] @ X, abs=1e-15)
    assert predicted == step(np.nan, **weights | {"p": weights["p"] * 9, "v": np.ones(D)})[0]
