"""The rows of the table, and what Li et al. report for them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from producers.errors import InputError
from worker.evaluation import baselines, learners
from worker.evaluation.factorisation import factorisation
from worker.evaluation.folds import Guesser


class Published(NamedTuple):
    mae: float
    rmse: float


class Method(NamedTuple):
    guesser: Guesser
    about: str = ""
    relabels: bool = False  # its guesses are then corrected by PSP
    shuffles: bool = False  # the shares for that, among the reviews
    on_movies: Published | None = None
    on_epinions: Published | None = None


METHODS = {
    "Random": Method(
        baselines.random_star,
        "a uniformly random star",
        on_movies=Published(1.085, 1.396),
        on_epinions=Published(1.612, 1.986),
    ),
    "Majority": Method(
        baselines.majority,
        "the commonest star in training",
        on_movies=Published(0.801, 1.063),
        on_epinions=Published(1.051, 1.632),
    ),
    "MF": Method(
        factorisation,
        "matrix factorisation of reviewer × product, with no text",
        on_movies=Published(0.762, 0.957),
        on_epinions=Published(0.962, 1.406),
    ),
    "Reg": Method(
        baselines.ridge,
        "ridge regression on the bag of words",
        on_movies=Published(0.646, 0.899),
        on_epinions=Published(0.660, 0.937),
    ),
    "SVM": Method(
        baselines.svm,
        "a multi-class linear SVM on the bag of words",
        on_movies=Published(0.689, 0.975),
        on_epinions=Published(0.683, 1.004),
    ),
    "Reg+PSP": Method(
        baselines.ridge,
        "Reg, drawn towards reviews with a like share of positive sentences",
        relabels=True,
        on_movies=Published(0.635, 0.886),
    ),
    "SVM+PSP": Method(
        baselines.svm,
        "SVM, drawn in the same way",
        relabels=True,
        on_movies=Published(0.674, 0.932),
    ),
    "Tensor": Method(
        learners.tensor(),
        "the paper's tensor model, trained until it converges",
        on_movies=Published(0.571, 0.736),
        on_epinions=Published(0.632, 0.813),
    ),
    "starcast": Method(
        learners.starcast(), "the default learner, with its default settings, in one pass"
    ),
}


def controls_for(methods: Mapping[str, Method]) -> dict[str, Method]:
    """Any neighbours pull a guess towards the usual star. What PSP adds is the gain over that."""
    relabelling = {name: method for name, method in methods.items() if method.relabels}
    return {shuffled(name): method._replace(shuffles=True) for name, method in relabelling.items()}


def shuffled(name: str) -> str:
    return f"{name} with shuffled shares"


def choose(lists: Sequence[str], *, has_sentences: bool) -> tuple[dict[str, Method], list[str]]:
    """The methods that some comma-separated lists name, or else all, and notes on any left out.

    >>> list(choose(["tensor, reg"], has_sentences=False)[0])
    ['Reg', 'Tensor']
    """
    asked = ",".join(lists).replace(",", " ").lower().split()
    if unknown := [name for name in asked if name not in map(str.lower, METHODS)]:
        raise InputError(f"there is no method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    chosen = {name: each for name, each in METHODS.items() if not asked or name.lower() in asked}
    lacking = [name for name, method in chosen.items() if method.relabels and not has_sentences]
    note = f"left out {' and '.join(lacking)}: PSP needs labelled sentences, from --sentences DIR"
    if len(lacking) == len(chosen):
        raise InputError(note)
    return {name: chosen[name] for name in chosen if name not in lacking}, [note] if lacking else []
