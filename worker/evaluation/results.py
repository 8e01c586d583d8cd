"""What an evaluation finds, as `--json` prints it. Errors are in stars."""

import statistics
from collections.abc import Sequence

import msgspec

from worker.scoreboard import Errors


class Score(msgspec.Struct, frozen=True):
    """One method's error: the mean over the folds, and the standard deviation."""

    mae: float
    rmse: float
    star_mae: float
    mae_sd: float
    rmse_sd: float
    star_mae_sd: float
    folds: list[Errors]
    settings: list[dict[str, float]]  # what tuning chose in each fold

    @classmethod
    def of(cls, folds: list[Errors], settings: list[dict[str, float]]) -> Score:
        """A small group has more reviews in some folds than in others, and may have none."""
        measures = [
            [getattr(fold, measure) for fold in folds if fold.rated]
            for measure in ("mae", "rmse", "star_mae")
        ]
        sizes = [fold.rated for fold in folds if fold.rated]
        mae, rmse, star_mae = (statistics.fmean(each, sizes) for each in measures)
        mae_sd, rmse_sd, star_mae_sd = map(_deviation, measures)
        return cls(mae, rmse, star_mae, mae_sd, rmse_sd, star_mae_sd, folds, settings)


Scores = dict[str, Score]  # by the row's name


class Point(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row of a study: a group's range of counts, the n of a density, or D."""

    label: str
    reviews: int
    methods: Scores
    density: float | None = None


class Studies(msgspec.Struct, frozen=True):
    """One that the dump or the chosen methods do not allow is empty."""

    popularity: list[Point]
    activity: list[Point]
    density: list[Point]
    dimensions: list[Point]
    ablation: Scores

    def titled(self) -> list[tuple[str, str, list[Point]]]:
        """The paper's, each with its title and with what its labels are."""
        studies = [
            ("MAE by product popularity", "product's reviews", self.popularity),
            ("MAE by reviewer activity", "reviewer's reviews", self.activity),
            ("MAE by matrix density", "n", self.density),
            ("MAE by dimensions", "D", self.dimensions),
        ]
        return [study for study in studies if study[-1]]


class Finding(msgspec.Struct, frozen=True):
    claim: str
    verdict: str  # holds, fails or unclear
    evidence: str


class Evaluation(msgspec.Struct):
    reviews: int
    reviewers: int
    products: int
    rejected: int
    copies: int
    unrated: int
    scale: str
    seed: int
    methods: Scores = {}
    controls: Scores = {}
    findings: list[Finding] = []
    notes: list[str] = []
    studies: Studies | None = None


def _deviation(values: Sequence[float]) -> float:
    return statistics.stdev(values) if values[1:] else 0.0
