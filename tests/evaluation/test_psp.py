"""Positive shares and metric labelling, on synthetic sentences and reviews."""

import numpy as np
import pytest

from producers.errors import InputError
from producers.events import Review
from tests.evaluation.conftest import write_sentences
from worker.evaluation.baselines import labels_of
from worker.evaluation.folds import Fold
from worker.evaluation.labelling import pull
from worker.evaluation.methods import METHODS, controls_for
from worker.evaluation.sentences import SentenceJudge

SHARES = {
    "Superb! It came on a Tuesday. Dreadful.<br />Perfect": 2 / 3,
    "Useless\nI use it daily": 0,
    "Délicieux.": 1,
    "This was a gift.": np.nan,
    "Unheard-of vocabulary": np.nan,
    "": np.nan,
}


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]
)
def test_a_share_counts_only_subjective_sentences(tmp_path, encoding, newline):
    judge = SentenceJudge(write_sentences(tmp_path, encoding, newline))
    shares = judge.positive_shares([Review("r", text=text) for text in SHARES])
    assert dict(zip(SHARES, shares, strict=True)) == pytest.approx(SHARES, nan_ok=True)


def test_a_missing_kind_of_sentence_is_named(sentences):
    (sentences / "plot.txt").write_text("")
    with pytest.raises(InputError, match=r"no objective sentences: .* named plot\.\*"):
        SentenceJudge(sentences)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [1, 7, 1000])
def test_the_pull_is_the_definition_written_out(seed, k):
    rng = np.random.default_rng(seed)
    shares, stars = rng.random(60), rng.integers(5, size=60).astype(float)
    split = Fold.of(np.arange(60), stars, 0, seed).split
    vectors = np.column_stack([shares, 1 - shares])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for review, pulls in zip(split.test, pull(shares, split, k), strict=True):
        cosines = vectors[split.train] @ vectors[review]
        nearest = np.argsort(-cosines)[:k]
        distances = abs(labels_of(split)[:, None] - split.stars[nearest])
        assert pulls == pytest.approx((distances * cosines[nearest]).mean(axis=1))


def test_psp_adds_what_a_bag_of_words_cannot_count(validation):
    rows = [
        Review(n, n, text="Superb. " * (1 + n % 5) + "Dreadful. " * (5 - n % 5), rating=1 + n % 5)
        for n in range(200)
    ]
    names = "Reg", "SVM", "Reg+PSP", "SVM+PSP"
    methods = {name: METHODS[name] for name in names}
    scores = validation(rows).run("", methods | controls_for(methods)).scores()
    assert scores.pop("Reg+PSP").mae == scores.pop("SVM+PSP").mae == 0
    assert [score.mae > 1 for score in scores.values()] == [True] * 4
