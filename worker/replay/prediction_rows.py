"""What `--predictions` writes: each prediction beside its review and its true star."""

from operator import itemgetter
from typing import Any

from msgspec.structs import asdict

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
_in_order = itemgetter(*COLUMNS)


def prediction_rows(stretch: Stretch, result: Result) -> list[tuple[Any, ...]]:
    rows = []
    predicted = result.steps.review[result.steps.predicts].tolist()
    for number, prediction in zip(predicted, result.predictions(), strict=True):
        if isinstance(row := stretch.events[number], Row):
            cells = asdict(prediction)
            cells["timestamp"], cells["rating"] = row.iso_time(), stretch.true_stars[number]
            cells["title"], cells["text"] = row.title, row.text
            rows.append(_in_order(cells))
    return rows
