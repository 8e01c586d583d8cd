"""Each method against something that is known without it. All reviews are synthetic."""

import numpy as np
import pytest
from msgspec.structs import replace

from producers.errors import InputError
from producers.events import Review
from producers.synthetic import synthetic_reviews
from tests.driving import feed, new_engine
from worker.evaluation import corpus, learners
from worker.evaluation.baselines import labels_of
from worker.evaluation.corpus import rated_reviews
from worker.evaluation.folds import FOLDS, Fold, rmse
from worker.evaluation.methods import METHODS


def first_fold(validation):
    return Fold.of(np.arange(len(validation.stars)), validation.stars, 0, seed=0)


def error_of(guesser, validation):
    fold = first_fold(validation)
    return rmse(guesser(validation.corpus, fold.split), fold.answers)


def planted(star_of, count=6000):
    """Reviews by 60 reviewers of 40 products. Each has six of 30 words."""
    rng = np.random.default_rng(0)
    for number in range(count):
        i, j, words = rng.integers(60), rng.integers(40), rng.choice(30, 6, replace=False)
        star = float(np.clip(3 + star_of(i, j, words) + rng.normal(0, 0.1), 1, 5))
        yield Review(number, f"u{i}", f"p{j}", text=" ".join(f"w{k}" for k in words), rating=star)


def test_no_guess_depends_on_its_own_folds_stars_and_every_other_folds_does(validation):
    honest = validation(synthetic_reviews(150))
    stars = honest.stars.copy()
    stars[2::FOLDS] = 0
    before, after = (each.run("", METHODS) for each in (honest, honest._replace(stars=stars)))

    tested = np.concatenate([fold.split.test for fold in before.folds])
    assert sorted(tested) == list(range(len(stars)))
    for name in METHODS:
        pairs = zip(before.guesses[name], after.guesses[name], strict=True)
        same = [np.array_equal(a.rating, b.rating) and a.setting == b.setting for a, b in pairs]
        assert same == [name == "Random" or number == 2 for number in range(FOLDS)], name


def test_the_starcast_row_is_the_engine_after_one_pass_over_the_training_reviews(validation):
    rows = [
        replace(r, reviewer_id=None) if n % 9 == 0 else r
        for n, r in enumerate(synthetic_reviews(900))
    ]
    reviews = rated_reviews(rows, seed=0).reviews
    crossed = validation(rows)
    split, engine = first_fold(crossed).split, new_engine()
    feed(engine, [reviews[review] for review in split.train])
    predictions = engine.predict([reviews[review] for review in split.test])

    guess = METHODS["starcast"].guesser(crossed.corpus, split)
    assert [p.predicted_rating for p in predictions] == (guess.rating + 1).tolist()
    assert [p.predicted_star for p in predictions] == (guess.star + 1).tolist()


def test_with_no_factors_the_papers_learner_agrees_with_scikit_learns_ridge(validation):
    worth = np.linspace(-0.3, 0.3, 30)
    crossed = validation(planted(lambda i, j, words: worth[words].sum()))
    split = first_fold(crossed).split
    ours, theirs = (g(crossed.corpus, split) for g in (learners.tensor(0), METHODS["Reg"].guesser))
    assert theirs.rating.std() > 0.3
    assert rmse(ours, theirs.rating) < 0.01


def test_only_the_tensor_finds_words_that_mean_opposite_things_to_reviewers(validation):
    worth = np.linspace(-0.4, 0.4, 30)
    crossed = validation(planted(lambda i, j, words: (-1) ** i * worth[words].sum()))
    assert error_of(METHODS["Tensor"].guesser, crossed) < 0.15
    assert error_of(METHODS["Reg"].guesser, crossed) > 0.45
    assert error_of(METHODS["MF"].guesser, crossed) > 0.45


def test_mf_finds_offsets_and_factors_down_to_the_noise(validation):
    crossed = validation(planted(lambda i, j, _: i / 100 - j / 80 + np.sin(i) * np.cos(j)))
    assert error_of(METHODS["MF"].guesser, crossed) < 0.12


@pytest.mark.parametrize(
    ("part", "star_of"),
    [
        (
            "without u and v",
            lambda i, j, words: (-1) ** i * (words - 14.5).sum() / 40 + (words - 14.5).sum() / 50,
        ),
        ("without offsets", lambda i, j, words: np.sin(j)),
        (
            "without side targets",
            lambda i, j, words: (words - 14.5).sum() / 15 * (min(words) > 2),
        ),
        ("words only", lambda i, j, words: np.sum(abs(np.diff(words)) < 4) - 1),
        ("content only", lambda i, j, words: np.sin(i)),
    ],
)
def test_each_ablation_loses_what_its_part_learns(validation, part, star_of):
    crossed = validation(planted(star_of))
    whole = error_of(learners.starcast(), crossed)
    assert error_of(learners.ABLATIONS[part], crossed) > 1.1 * whole


def test_the_svm_chooses_among_at_most_21_stars_that_training_has(validation):
    rows = [Review(n, text=f"w{n % 50 // 10}", rating=50 + n % 50) for n in range(500)]
    crossed = validation(rows, "0:100")
    labels = labels_of(first_fold(crossed).split)
    assert len(labels) == 21
    assert set(labels) <= set(range(50, 100))
    assert error_of(METHODS["SVM"].guesser, crossed) < 5


def test_no_review_comes_twice_and_none_without_a_star():
    rated = [Review(n, text="Fine", rating=3) for n in range(20)]
    late = [Review("late", "ann", text="Waits"), Review("late", rating=5)]
    posts = [Review(f"p{n}", who, text="Long" * 10, rating=n + 1) for n, who in enumerate("aba")]
    rows = [*rated, *late, *rated, *posts, Review("never", text="Waits")]
    reviews, stars, unrated, reposts = rated_reviews(rows, seed=0)
    assert (unrated, reposts) == (1, 1)
    found = [(review.text, star) for review, star in zip(reviews, stars, strict=True)]
    assert sorted(found) == [("Fine", 3)] * 20 + [("Long" * 10, 1), ("Long" * 10, 2), ("Waits", 5)]


@pytest.mark.parametrize("limit", ["MAX_REVIEWS", "MAX_CHARACTERS"])
def test_too_much_is_refused_at_once_with_the_count_that_fits(monkeypatch, limit):
    monkeypatch.setattr(corpus, limit, 30)
    with pytest.raises(InputError, match=r"give a --count of up to 30$"):
        rated_reviews(iter(lambda: Review("r", text="x", rating=1), None), seed=0)
