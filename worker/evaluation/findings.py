"""Whether the paper's findings hold on a dump, judged by paired differences over the folds."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from scipy.stats import t as student

from worker.evaluation.folds import FOLDS
from worker.evaluation.learners import DIMENSIONS
from worker.evaluation.methods import shuffled
from worker.evaluation.results import Finding, Score, Scores, Studies
from worker.model.learner import Floats
from worker.scoreboard import gain
from worker.wording import error, share

_MEASURES = {"mae": "MAE", "rmse": "RMSE", "star_mae": "star MAE"}
_ORDER = "Tensor", "Reg", "MF", "Majority"
_ENOUGH_D, _WORTH_MORE_D = 4, 0.01


def of_table(table: Scores, controls: Scores, *, has_ids: bool) -> Iterator[Finding]:
    """With no ids, Tensor is a linear model and MF the mean, which the paper says nothing of."""
    pairs = [
        (*pair, measure) for pair in pairwise(_ORDER) for measure in ("mae", "rmse") if has_ids
    ]
    # PSP gives a whole star, so it is compared with its base learner's whole star.
    for base in "Reg", "SVM":
        pairs += [(f"{base}+PSP", other, "star_mae") for other in (base, shuffled(f"{base}+PSP"))]
    scores = table | controls
    for better, worse, measure in pairs:
        if {better, worse} <= scores.keys():
            claim = f"{better} beats {worse.replace(better, 'itself')} in {_MEASURES[measure]}"
            yield _lower(claim, scores[better], scores[worse], measure)
    others = {name: score for name, score in table.items() if name != "starcast"}
    if "starcast" in table and others:
        rival = min(others, key=lambda name: others[name].rmse)
        yield _lower(
            "starcast has the lowest RMSE", table["starcast"], others[rival], "rmse", rival
        )


def of_studies(studies: Studies) -> Iterator[Finding]:
    for where, points in (
        ("on unpopular products", studies.popularity),
        ("for inactive reviewers", studies.activity),
        ("on sparse data", studies.density),
    ):
        for other in "Reg", "MF":
            if points[1:] and {"Tensor", other} <= points[0].methods.keys():
                yield _gains_more(other, where, points[0].methods, points[-1].methods)
    if studies.dimensions and "Tensor" in studies.dimensions[0].methods:
        by_d = {int(point.label): point.methods["Tensor"] for point in studies.dimensions}
        for measure in "mae", "rmse":
            claim = f"Tensor beats itself with no factors in {_MEASURES[measure]}"
            yield _lower(claim, by_d[DIMENSIONS], by_d[0], measure)
        yield _is_enough(by_d)


def verdict(margins: Floats) -> str:
    """From how much each fold favours a claim: by Student's t, at 95%.

    >>> [verdict(np.array([1, 2, 2, 2, 3]) - shift) for shift in (0, 1.5, 4)]
    ['holds', 'unclear', 'fails']
    """
    doubt = student.ppf(0.975, FOLDS - 1) * margins.std(ddof=1) / FOLDS**0.5
    return "holds" if margins.mean() > doubt else "fails" if margins.mean() < -doubt else "unclear"


def _lower(claim: str, mine: Score, theirs: Score, measure: str, whose: str = "") -> Finding:
    evidence = f"{error(getattr(mine, measure))} against {error(getattr(theirs, measure))}"
    margins = _folds(theirs, measure) - _folds(mine, measure)
    return Finding(claim, verdict(margins), evidence + (f" for {whose}" if whose else ""))


def _gains_more(other: str, where: str, first: Scores, last: Scores) -> Finding:
    """A gain is the share of the other method's MAE that Tensor saves."""
    means, folds = [], []
    for scores in first, last:
        mine, theirs = scores["Tensor"], scores[other]
        means.append(share(gain(mine.mae, theirs.mae)))
        gains = (gain(a.mae, b.mae) for a, b in zip(mine.folds, theirs.folds, strict=True))
        folds.append(np.array(list(gains), float))
    claim = f"Tensor's gain over {other} is larger {where}"
    return Finding(claim, verdict(folds[0] - folds[1]), " against ".join(means))


def _is_enough(by_d: Mapping[int, Score]) -> Finding:
    d = min((d for d in by_d if d > _ENOUGH_D), key=lambda d: by_d[d].mae)
    enough, more = by_d[_ENOUGH_D], by_d[d]
    return Finding(
        f"D = {_ENOUGH_D} is enough for Tensor's MAE, to within {_WORTH_MORE_D:.0%}",
        verdict(_folds(more, "mae") - (1 - _WORTH_MORE_D) * _folds(enough, "mae")),
        f"{error(enough.mae)} against {error(more.mae)} for D = {d}",
    )


def _folds(score: Score, measure: str) -> Floats:
    """NaN for a fold with no review, which leaves any verdict unclear."""
    return np.array([getattr(fold, measure) for fold in score.folds], float)
