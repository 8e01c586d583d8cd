"""The commands that only read a model."""

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from worker.cli import options
from worker.cli.listening import AccessOptions, access_of, access_options
from worker.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from worker.monitor.status import Observer

log = logging.getLogger(__name__)

WATCH_EVERY_S = 2.0
REDIS_TIMEOUT_S = 3.0  # so that the page and Prometheus hear the cause before they give up

_model_file = options.model_file("Read this model file, in place of Redis.")
_encoder = options.encoder("Where this machine has the model's encoder, or none to go without.")
_max_star_age = options.option(
    "--max-star-age",
    "max_star_age_s",
    type=options.Duration(),
    default="1h",
    help="A longer time with no star is a problem.",
)


@click.command()
@options.redis
@options.name
@_max_star_age
@click.option("--check", is_flag=True, help="Fail if no worker is learning, or stars have stopped.")
@click.option("--watch", is_flag=True, help="Show it again every two seconds.")
@options.as_json
def status(
    redis: str, name: str, max_star_age_s: float, check: bool, watch: bool, as_json: bool
) -> None:
    """Show a live model's workers, counts, error and lag."""
    from worker.cli.status_view import show_status, watch_status

    if check and watch:
        raise click.UsageError("--check gives one answer, so it does not go with --watch")
    with _observing(redis, name, None, max_star_age_s) as observer:
        if watch:
            watch_status(observer, as_json, WATCH_EVERY_S, stop_on_signals())
            return
        found = observer.read().status
    show_status(found, as_json)
    if check and found.problems:
        raise click.ClickException("; ".join(found.problems))


@click.command()
@options.redis
@options.name
@_model_file
@_encoder
@options.port("--port", 8000, "0 is any free one.")
@access_options
@_max_star_age
def serve(
    redis: str,
    name: str,
    model: Path | None,
    encoder: str | None,
    port: int,
    max_star_age_s: float,
    **access: Unpack[AccessOptions],
) -> None:
    """Serve the dashboard, the prediction API and /metrics. It never learns."""
    from model_store.errors import NoModel
    from worker.serve.app import Site
    from worker.serve.listener import listening

    stop = stop_on_signals()
    with _observing(redis, name, model, max_star_age_s) as observer:
        site = Site(model.name if model else name, observer, encoder=encoder)
        with listening(site.app(), access_of(access), port) as url:
            try:
                site.advisor.warm_up()
            except NoModel as error:
                log.warning("%s", error)
            log.info("serving %s on %s", observer.store.description, url)
            stop.wait()


@click.command()
@click.argument("text")
@click.option("--title", help="The review's title.")
@click.option("--reviewer", metavar="ID", help="Without it, anonymous.")
@click.option("--product", metavar="ID")
@click.option(
    "--signal",
    "signals",
    multiple=True,
    metavar="NAME=NUMBER",
    help="One of the review's signals. It may be repeated.",
)
@options.redis
@options.name
@_model_file
@_encoder
@options.as_json
def predict(
    text: str,
    title: str | None,
    reviewer: str | None,
    product: str | None,
    signals: tuple[str, ...],
    redis: str,
    name: str,
    model: Path | None,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Predict one review's rating, and explain it. TEXT may be - for standard input."""
    from producers.dump.signals import parse_signals
    from producers.events import MAX_MESSAGE_BYTES, Decoder, Review
    from worker.cli.explanation_view import show_explained
    from worker.explanation import explain
    from worker.serve.advisor import Advisor

    if text == "-":
        text = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1).decode("utf-8-sig", "surrogateescape")
    review = Review(0, reviewer, product, title, text, signals=parse_signals(signals))
    review = Decoder(Review).check(review)
    review.review_id = ""
    with _observing(redis, name, model) as observer:
        predictor, (review,) = Advisor(observer.store, encoder).ready_for([review])
    show_explained(explain(predictor, review), predictor.settings, as_json)


@contextmanager
def _observing(
    redis: str, name: str, model: Path | None, max_star_age_s: float = math.inf
) -> Iterator[Observer]:
    from model_store.redis_store import RedisStore
    from worker.monitor.status import Observer

    if model:
        from worker.upkeep.checked_file import load  # which `status` need not wait for

        yield Observer(load(model).store)
        return
    with closing(RedisStore(redis, name, REDIS_TIMEOUT_S)) as store:
        yield Observer(store, store.heartbeats.read, max_star_age_s)
