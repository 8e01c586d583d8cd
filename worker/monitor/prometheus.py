"""The status in Prometheus's text format. An empty window has no sample."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from worker.monitor.pulse import WorkerState
from worker.monitor.status import Status
from worker.scoreboard import Comparison

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# By the status's field: the metric's name, and its help.
_COUNTERS = {
    "reviews": ("reviews", "Reviews predicted."),
    "rated": ("rated", "Stars learned."),
    "rejected": ("dead_letters", "Messages rejected as dead letters."),
    "repeats": ("repeats", "Messages that brought nothing new."),
    "edits": ("edits", "Waiting reviews predicted again, with other text."),
    "expired": ("expired", "Reviews and stars dropped after the horizon."),
    "deleted": ("deleted", "Waiting reviews and stars that the site deleted."),
    "skipped": ("skipped", "Messages that were neither a review nor a star, or not selected."),
    "mismatches": ("mismatches", "Stars that contradicted their reviews."),
    "drift_alarms": ("drift_alarms", "Times that the error was seen to rise."),
    "bombing_alarms": ("bombing_alarms", "Times that a product came under suspicion of bombing."),
}
_GAUGES = {
    "learning": ("learning", "1 if a live worker holds the lease and is learning."),
    "lag": ("lag_messages", "Messages still to be read, at the last commit."),
    "waiting_reviews": ("waiting_reviews", "Reviews that wait for their star."),
    "waiting_stars": ("waiting_stars", "Stars that wait for their review."),
    "last_star_age_s": ("last_star_age_seconds", "Time since a star was learned."),
}
_ERRORS = {
    "rmse": "Root mean squared error over a window, in stars.",
    "mae": "Mean absolute error over a window, in stars.",
    "star_mae": "Mean absolute error of the whole star over a window.",
}


def of_model(model: str, status: Status | None, live: bool) -> bytes:
    """`status` is None if the model cannot be read. One that is not `live` has no figures."""
    up = GaugeMetricFamily("starcast_model_up", "1 if the model can be read.", labels=["model"])
    up.add_metric([model], status is not None)
    return _text([up, *(_model_families(model, status) if status and live else ())])


def of_worker(model: str, worker: WorkerState) -> bytes:
    return _text(_worker_families(model, [worker]))


def _model_families(model: str, status: Status) -> Iterator[Metric]:
    for kind, fields in (CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES):
        for field, (name, meaning) in fields.items():
            family = kind(f"starcast_{name}", meaning, labels=["model"])
            if (value := getattr(status, field)) is not None:
                family.add_metric([model], value)
            yield family
    yield from _error_families(model, status)
    yield from _worker_families(model, status.workers)


def _error_families(model: str, status: Status) -> Iterator[Metric]:
    groups: dict[tuple[str, str], Comparison] = {}
    for window, scores in status.windows.items():
        groups[window, "all"] = scores
        groups |= {(window, group.history): group for group in scores.by_history}

    labels = ["model", "window", "history"]
    stars = GaugeMetricFamily("starcast_window_stars", "Stars in a window.", labels=labels)
    for key, group in groups.items():
        stars.add_metric([model, *key], group.rated)
    yield stars

    for measure, meaning in _ERRORS.items():
        family = GaugeMetricFamily(f"starcast_{measure}", meaning, labels=[*labels, "predictor"])
        for key, group in groups.items():
            beside = {"text_rating": group.text_rating, "running_mean": group.running_mean}
            for predictor, errors in ({"starcast": group} | beside).items() if group.rated else ():
                family.add_metric([model, *key, predictor], getattr(errors, measure))
        yield family


def _worker_families(model: str, workers: Sequence[WorkerState]) -> list[Metric]:
    name, labels = "starcast_worker_{}".format, ["model", "worker"]
    up = GaugeMetricFamily(name("up"), "1 if its heartbeat is fresh.", labels=labels)
    role = GaugeMetricFamily(name("role"), "1 for a live worker's role.", labels=[*labels, "role"])
    age = GaugeMetricFamily(
        name("heartbeat_age_seconds"), "Time since its main loop last turned.", labels=labels
    )
    batches = SummaryMetricFamily(
        name("batch_duration_seconds"), "Time from a batch's records to its commit.", labels=labels
    )
    for each in workers:
        up.add_metric([model, each.worker], each.alive)
        age.add_metric([model, each.worker], each.heartbeat_age_s)
        batches.add_metric([model, each.worker], each.batches, each.batches_s)
        for one in "starting", "learning", "standby", "waiting":
            role.add_metric([model, each.worker, one], each.alive and each.role == one)
    return [up, role, age, batches]


@dataclass
class _Collected(Collector):
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _text(families: Iterable[Metric]) -> bytes:
    return generate_latest(_Collected(families))
