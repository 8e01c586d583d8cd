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

_model_file = options.option(
    "--model",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read this model file, in place of Redis.",
)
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
@options.port("--port", 8000, "0 is any free one.")
@access_options
@_max_star_age
def serve(
    redis: str,
    name: str,
    model: Path | None,
    port: int,
    max_star_age_s: float,
    **access: Unpack[AccessOptions],
) -> None:
    """Serve the dashboard, the prediction API and /metrics. It never learns."""
    from model_store.errors import NoModel
    from producers.events import Review
    from worker.serve.app import Site
    from worker.serve.listener import listening

    stop = stop_on_signals()
    with _observing(redis, name, model, max_star_age_s) as observer:
        site = Site(model.name if model else name, observer)
        with listening(site.app(), access_of(access), port) as url:
            try:
                site.advisor.predict([Review("")], explains=True)  # Loads and compiles.
            except NoModel as error:
                log.warning("%s", error)
            log.info("serving %s on %s", observer.store.description, url)
            stop.wait()


@click.command()
@click.argument("text")
@click.option("--title", help="The review's title.")
@click.option("--reviewer", metavar="ID", help="Without it, anonymous.")
@click.option("--product", metavar="ID")
@options.redis
@options.name
@_model_file
@options.as_json
def predict(
    text: str,
    title: str | None,
    reviewer: str | None,
    product: str | None,
    redis: str,
    name: str,
    model: Path | None,
    as_json: bool,
) -> None:
    """Predict one review's rating, and explain it. TEXT may be - for standard input."""
    from producers.events import MAX_MESSAGE_BYTES, Decoder, Review
    from worker.cli.explanation_view import show_explained
    from worker.explanation import explain
    from worker.predictor import Predictor

    if text == "-":
        text = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1).decode("utf-8-sig", "surrogateescape")
    review = Decoder(Review).check(Review(0, reviewer, product, title, text))
    review.review_id = ""
    with _observing(redis, name, model) as observer:
        predictor = Predictor.latest(observer.store, [review])
    show_explained(explain(predictor, review), predictor.settings, as_json)


@contextmanager
def _observing(
    redis: str, name: str, model: Path | None, max_star_age_s: float = math.inf
) -> Iterator["Observer"]:
    from model_store import model_file
    from model_store.redis_store import RedisStore
    from worker.monitor.status import Observer

    if model:
        yield Observer(model_file.load(model))
        return
    with closing(RedisStore(redis, name, REDIS_TIMEOUT_S)) as store:
        yield Observer(store, store.heartbeats.read, max_star_age_s)
