"""The search that tunes a method, by its RMSE in a rehearsal on the training reviews."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from worker.evaluation.corpus import Corpus
from worker.evaluation.folds import Guess, Guesser, Setting, Split, rmse

Rungs = tuple[int, ...]


def tuned(model: Callable[..., Guess], **ladders: Sequence[float]) -> Guesser:
    """`model` takes a corpus, a split, and by name a value from each ladder."""

    def setting_at(rungs: Rungs) -> Setting:
        return {name: ladders[name][rung] for name, rung in zip(ladders, rungs, strict=True)}

    def guesser(corpus: Corpus, split: Split) -> Guess:
        rehearsal = split.rehearsal()
        rehearse = cache(lambda rungs: model(corpus, rehearsal.split, **setting_at(rungs)))
        heights = list(map(len, ladders.values()))
        best = climb(lambda rungs: rmse(rehearse(rungs), rehearsal.answers), heights)
        guess = model(corpus, split, **setting_at(best))
        return guess._replace(setting=setting_at(best), rehearsed=rehearse(best))

    return guesser


def climb(error_at: Callable[[Rungs], float], heights: Sequence[int]) -> Rungs:
    """From the middle of each ladder, move one rung on one of them for as long as that helps.

    >>> climb(lambda rungs: (rungs[0] - 1) ** 2 - rungs[1], heights=[9, 4])
    (1, 3)
    """
    here = tuple(height // 2 for height in heights)
    while better := next((r for r in _beside(here, heights) if error_at(r) < error_at(here)), None):
        here = better
    return here


def _beside(here: Rungs, heights: Sequence[int]) -> Iterator[Rungs]:
    for ladder, height in enumerate(heights):
        for rung in here[ladder] - 1, here[ladder] + 1:
            if 0 <= rung < height:
                yield (*here[:ladder], rung, *here[ladder + 1 :])


def doublings(lowest: int, highest: int) -> list[float]:
    """
    >>> doublings(-1, 2)
    [0.5, 1.0, 2.0, 4.0]
    """
    return [2.0**power for power in range(lowest, highest + 1)]
