"""How a model is doing, from what its store holds."""

import math
from collections.abc import Sequence

import msgspec

from model_store.contract import Header
from worker.rolling import over_outcomes
from worker.settings import Settings
from worker.tally import Tally


class Summary(msgspec.Struct, frozen=True):
    """An error is None until there is a star. docs/commands.md defines each field."""

    scale: str
    learner: str
    dimensions: int
    encoder: str | None
    reviews: int
    rated: int
    pending: int
    waiting_reviews: int
    waiting_stars: int
    rejected: int
    edits: int
    repeats: int
    skipped: int
    expired: int
    deleted: int
    rmse: float | None
    mae: float | None
    star_mae: float | None
    rolling_stars: int
    rolling_rmse: float | None
    rolling_mae: float | None
    rolling_star_mae: float | None

    @classmethod
    def of(cls, header: Header, outcomes: Sequence[bytes]) -> Summary:
        settings, tally = Settings.decode(header.settings), Tally.decode(header.tally)
        rolling = over_outcomes(outcomes, settings.scale)
        rated = tally.rated
        return cls(
            scale=str(settings.scale),
            learner=settings.learner,
            dimensions=settings.dimensions,
            encoder=settings.encoder,
            reviews=tally.reviews,
            rated=rated,
            pending=tally.pending,
            waiting_reviews=tally.waiting_reviews,
            waiting_stars=tally.waiting_stars,
            rejected=tally.rejected,
            edits=tally.edits,
            repeats=tally.repeats,
            skipped=tally.skipped,
            expired=tally.expired,
            deleted=tally.deleted,
            rmse=math.sqrt(tally.squared_error / rated) if rated else None,
            mae=tally.absolute_error / rated if rated else None,
            star_mae=tally.absolute_star_error / rated if rated else None,
            rolling_stars=rolling.rated,
            rolling_rmse=rolling.rmse,
            rolling_mae=rolling.mae,
            rolling_star_mae=rolling.star_mae,
        )

    def rolling_error(self) -> str:
        if not self.rolling_stars:
            return "no stars yet"
        return f"RMSE {self.rolling_rmse:.3f}, MAE {self.rolling_mae:.3f}"
