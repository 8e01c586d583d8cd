"""Synthetic reviews and sentences, small enough to cross-validate in a moment."""

from contextlib import nullcontext

import pytest

from producers.scale import Scale
from worker.evaluation.corpus import Corpus, rated_reviews
from worker.evaluation.cross_validation import CrossValidation
from worker.evaluation.sentences import SentenceJudge

SENTENCES = {
    "polarity/some.pos": ["it is superb", "the sound is perfect", "a délicieux delight", "good"],
    "polarity/some.neg": ["it is dreadful", "the sound is useless", "a waste of money", "flimsy"],
    "quote.txt": ["superb and perfect", "dreadful and useless", "délicieux good", "a flimsy waste"],
    "plot.txt": ["it came on a tuesday", "i use it daily", "this was a gift", "mine is blue"],
}


def write_sentences(folder, encoding="utf-8", newline="\n"):
    for name, lines in SENTENCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n", encoding, newline=newline)
    return folder


@pytest.fixture
def sentences(tmp_path):
    return write_sentences(tmp_path / "sentences")


@pytest.fixture
def validation(sentences):
    def validation(rows, scale="1:5"):
        scale, (reviews, stars, *_) = Scale.parse(scale), rated_reviews(rows, seed=0)
        corpus = Corpus.of(reviews, scale, SentenceJudge(sentences).positive_shares(reviews))
        return CrossValidation(corpus, scale.places(stars), 0, lambda *_: nullcontext(lambda: None))

    return validation
