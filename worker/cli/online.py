"""The commands that talk to Kafka or Redis."""

import math
import signal
import threading
from contextlib import closing
from functools import partial
from typing import Unpack

import click

from worker.cli import options
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_dump, with_progress


@click.command()
@options.kafka
@options.redis
@options.name
@options.scale
@options.learner
@options.dimensions
@options.horizon
@options.option("--drain", is_flag=True, help="Exit once caught up, and print the status.")
# It needs --drain and has no variable, or it could stay set and accept every later loss too.
@click.option(
    "--accept-loss",
    is_flag=True,
    help="With --drain: go on although the model or unread messages are gone.",
)
@options.topic("reviews")
@options.topic("ratings")
@options.topic("predictions")
@options.topic("dead-letters")
@options.as_json
def run(
    kafka: str,
    redis: str,
    name: str,
    scale: str | None,
    learner: str | None,
    dimensions: int | None,
    horizon_s: float,
    drain: bool,
    accept_loss: bool,
    as_json: bool,
    **topic_options: str | None,
) -> None:
    """Run the live worker."""
    if accept_loss and not drain:
        raise click.UsageError("--accept-loss is for one run: add --drain")
    stop = _stop_on_signals()

    from model_store.redis_store import RedisStore
    from producers.cluster import Cluster
    from producers.topics import Topics
    from worker.cli.output import show_status
    from worker.live.job import Job
    from worker.live.run import Worker
    from worker.settings import Choices

    choices = Choices.parse(scale, learner, dimensions)
    overrides = {key.removesuffix("_topic"): topic for key, topic in topic_options.items()}
    topics = Topics.of(name, **overrides)
    with closing(RedisStore(redis, name)) as store:
        job = Job(name, topics, choices, horizon_s, drain, accept_loss)
        Worker(Cluster(kafka), store, job, stop).run()
        if drain and not stop.is_set():
            show_status(store, as_json)


@click.command()
@click.argument("dumps", metavar="[DUMP]...", nargs=-1)
@dump_options
@options.kafka
@options.name
@options.option(
    "--rate",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="Reviews a second. Without it, as fast as Kafka takes them.",
)
@options.delay("Real time from each review to its star.")
@options.option(
    "--synthetic",
    type=click.IntRange(1),
    metavar="COUNT",
    help="Send the demo's synthetic reviews in place of a DUMP.",
)
@options.seed
@options.topic("reviews")
@options.topic("ratings")
@options.as_json
def publish(
    dumps: tuple[str, ...],
    kafka: str,
    name: str,
    rate: float | None,
    delay_s: float,
    synthetic: int | None,
    seed: int,
    reviews_topic: str | None,
    ratings_topic: str | None,
    as_json: bool,
    **reading: Unpack[DumpOptions],
) -> None:
    """Send history to Kafka, as reviews and later stars.

    A DUMP is what replay reads. Publishing it twice teaches the model nothing twice.
    """
    from producers.publisher import Publisher
    from producers.synthetic import synthetic_reviews
    from producers.timeline import paced
    from worker.cli.output import show

    if bool(dumps) == bool(synthetic):
        raise click.UsageError("give either a DUMP or --synthetic COUNT")
    check_outputs(dumps, reading["rejects"])
    topics = {"reviews_topic": reviews_topic, "ratings_topic": ratings_topic}
    with Publisher(kafka, name=name, scale=reading["scale"], **topics) as publisher:
        pace = partial(paced, rate=rate or math.inf, delay_s=delay_s)
        if synthetic:
            publisher.send(pace(synthetic_reviews(synthetic, seed)))
            counts = {"reviews": synthetic, "rejected": 0, "copies": 0}
        else:
            with open_dump(dumps, reading) as dump, with_progress("publishing", dump) as chunks:
                publisher.send(pace(row.review() for rows in chunks for row in rows))
            counts = {"reviews": dump.accepted, "rejected": dump.rejected, "copies": dump.copies}
    line = "{reviews:,} reviews; left out {rejected:,} bad rows and {copies:,} copies"
    show({"published": line.format_map(counts)}, counts, as_json)


@click.command()
@options.redis
@options.name
@options.as_json
def status(redis: str, name: str, as_json: bool) -> None:
    """Show a live model's counts, error and lag."""
    from model_store.redis_store import RedisStore
    from worker.cli.output import show_status

    with closing(RedisStore(redis, name)) as store:
        show_status(store, as_json)


def _stop_on_signals() -> threading.Event:
    """The first SIGTERM or Ctrl-C asks for a clean stop. A second kills, which is safe."""
    stop = threading.Event()

    def ask(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # From another thread, as this one may have been interrupted holding the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, ask)
    signal.signal(signal.SIGINT, ask)
    return stop
