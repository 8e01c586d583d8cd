"""Runs methods on the same five folds, side by side on threads, and scores them."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from worker.evaluation.corpus import Corpus
from worker.evaluation.folds import FOLDS, Fold, Guess, Guesser
from worker.evaluation.labelling import relabel
from worker.evaluation.methods import Method
from worker.evaluation.results import Score, Scores
from worker.model.learner import Flags, Floats, Indexes
from worker.scoreboard import ErrorSums

# Is told a stage's name and its number of fits, and gives what to call after each.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


class Guessed(NamedTuple):
    """Each method's guess of each fold."""

    folds: list[Fold]
    guesses: dict[str, list[Guess]]
    star_step: float

    def of(self, names: Collection[str]) -> Guessed:
        return self._replace(guesses={n: each for n, each in self.guesses.items() if n in names})

    def scores(self, among: Flags | None = None) -> Scores:
        """Over all that were guessed, or over some of the corpus's reviews."""
        return {name: self._score(guesses, among) for name, guesses in self.guesses.items()}

    def _score(self, guesses: list[Guess], among: Flags | None) -> Score:
        sums = ErrorSums.empty(FOLDS)
        for number, (fold, guess) in enumerate(zip(self.folds, guesses, strict=True)):
            places = np.array([fold.answers, guess.rating, guess.star])
            places = places if among is None else places[:, among[fold.split.test]]
            sums.add(np.full(places.shape[1], number), *(self.star_step * places))
        return Score.of(sums.each(), [dict(guess.setting) for guess in guesses])


class CrossValidation(NamedTuple):
    corpus: Corpus
    stars: Floats  # as places
    seed: int
    progress: Progress

    def run(
        self, stage: str, methods: Mapping[str, Method], only: Indexes | None = None
    ) -> Guessed:
        """On all of the corpus's reviews, or on some as if there were no others."""
        reviews = np.arange(len(self.stars)) if only is None else only
        folds = [Fold.of(reviews, self.stars[reviews], n, self.seed) for n in range(FOLDS)]
        guessers = dict.fromkeys(method.guesser for method in methods.values())
        jobs = [(guesser, number) for number in range(FOLDS) for guesser in guessers]

        def rows_from(job: tuple[Guesser, int]) -> dict[str, Guess]:
            return dict(self._rows(methods, job[0], folds[job[1]]))

        guesses: dict[str, list[Guess]] = {name: [] for name in methods}
        # One BLAS thread each, or the last bits would depend on the machine's cores. This pool's
        # threads, unlike an executor's, do not make Ctrl-C wait for a fit.
        threads = min(os.cpu_count() or 1, FOLDS)
        with (
            threadpool_limits(1),
            ThreadPool(threads) as pool,
            self.progress(stage, len(jobs)) as done,
        ):
            for rows in pool.imap(rows_from, jobs):
                for name, guess in rows.items():
                    guesses[name].append(Guess(guess.rating, guess.star, guess.setting))
                done()
        return Guessed(folds, guesses, self.corpus.scale.step)

    def _rows(
        self, methods: Mapping[str, Method], guesser: Guesser, fold: Fold
    ) -> Iterator[tuple[str, Guess]]:
        """A learner is fitted once, for its own row and for its row with PSP."""
        guess = guesser(self.corpus, fold.split)
        for name, method in methods.items():
            if method.guesser is guesser and method.relabels:
                # The reviews are in a random order, so moving their shares along shuffles them.
                shares = np.roll(self.corpus.positive_share, int(method.shuffles))
                yield name, relabel(shares, fold.split, guess)
            elif method.guesser is guesser:
                yield name, guess
