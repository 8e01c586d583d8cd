"""What `--predictions` writes: each prediction beside its review and its true star."""

from typing import Any

from msgspec.structs import astuple

from producers.dump.row import Row
from worker.engine import Result
from worker.replay.stretches import Stretch

COLUMNS = {
    "review_id": str,
    "reviewer_id": str,
    "product_id": str,
    "timestamp": str,
    "rating": float,
    "predicted_rating": float,
    "predicted_star": float,
    "probabilities": list,
    "text_rating": float,
    "reviewer_history": int,
    "model_version": int,
    "title": str,
    "text": str,
}


def prediction_rows(stretch: Stretch, result: Result) -> list[tuple[Any, ...]]:
    rows = []
    predicted = result.steps.review[result.steps.predicts].tolist()
    for number, prediction in zip(predicted, result.predictions(), strict=True):
        row, fields = stretch.events[number], astuple(prediction)
        if isinstance(row, Row):
            known = row.iso_time(), stretch.true_stars[number]
            rows.append((*fields[:3], *known, *fields[3:], row.title, row.text))
    return rows
