"""Pang and Lee's PSP: the share of a review's subjective sentences that is positive."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import MultinomialNB
from xopen import xopen

from producers.dump.layouts.lines import encoding_of
from producers.dump.source import explaining
from producers.errors import InputError
from producers.events import Review
from worker.evaluation.corpus import chunks_of, presence, vocabulary
from worker.model.learner import Flags, Floats
from worker.model.terms import Terms, find_terms
from worker.model.titles import clean_title

# How the files are named in Pang and Lee's two data sets.
_FILES = {"subjective": "quote.*", "objective": "plot.*", "positive": "*.pos", "negative": "*.neg"}
# Between sentences. Their own last marks stay with them, as "!" and "?" are words.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n|<br ?/?>")


class SentenceJudge:
    """Naive Bayes on the words of a sentence, trained on the labelled sentences in a folder."""

    def __init__(self, folder: Path) -> None:
        labelled = {label: _read(folder, label) for label in _FILES}
        self._subjective = _Classifier(labelled["subjective"], labelled["objective"])
        self._positive = _Classifier(labelled["positive"], labelled["negative"])

    def positive_shares(self, reviews: Sequence[Review]) -> Floats:
        """NaN for a review with no subjective sentence."""
        return np.concatenate([self._shares(some) for some in chunks_of(reviews)])

    def _shares(self, reviews: Sequence[Review]) -> Floats:
        each = [[clean_title(r.title or ""), *_BREAK.split(r.text or "")] for r in reviews]
        words = _words([sentence for sentences in each for sentence in sentences])
        subjective = self._subjective.holds_for(words)
        owner = np.repeat(np.arange(len(reviews)), list(map(len, each)))
        opinions = np.bincount(owner, subjective)
        praise = np.bincount(owner, subjective & self._positive.holds_for(words))
        return np.where(opinions, praise / np.maximum(opinions, 1), np.nan)


class _Classifier:
    def __init__(self, yes: Sequence[str], no: Sequence[str]) -> None:
        words = _words([*yes, *no])
        self._known = vocabulary(words)
        labels = np.arange(len(yes) + len(no)) < len(yes)
        self._model = MultinomialNB().fit(presence(words)[:, self._known], labels)

    def holds_for(self, sentences: Terms) -> Flags:
        """Never for a sentence with no known word."""
        known = presence(sentences)[:, self._known]
        holds: Flags = self._model.predict(known) & (np.diff(known.indptr) > 0)
        return holds


def _words(sentences: Sequence[str]) -> Terms:
    return find_terms([""] * len(sentences), sentences, phrases=False)


def _read(folder: Path, label: str) -> list[str]:
    lines = []
    for path in sorted(filter(Path.is_file, folder.rglob(_FILES[label]))):
        with explaining(str(path)), xopen(path, "rb", threads=0) as file:
            saved = file.read() or b"\n"  # chardet fails on nothing
        lines += re.split("[\r\n]", saved.decode(encoding_of(saved), "replace"))
    if not (sentences := list(filter(str.strip, lines))):
        raise InputError(
            f"{folder} has no {label} sentences: they go in a file named {_FILES[label]}, "
            "one to a line"
        )
    return sentences
