"""The live worker, and moving its offsets."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, cast

import click

from producers.tuning import tune_for_batches
from worker.cli import options
from worker.cli.listening import AccessOptions, access_of, access_options
from worker.cli.signals import stop_on_signals
from worker.cli.site import SiteOptions, site_of, site_options, topics_of

log = logging.getLogger(__name__)

_group = options.option(
    "--group", metavar="NAME", help="The consumer group that shows the lag. In place of NAME."
)


@click.command()
@options.kafka
@options.redis
@options.name
@options.scale
@options.learner
@options.dimensions
@options.new_encoder
@options.horizon
@site_options
@_group
@options.option(
    "--from",
    "start",
    type=options.When(),
    default="earliest",
    help="Where a new model starts: earliest, latest, a time, or how long ago.",
)
@click.option("--check", is_flag=True, help="Write nothing: show what would be read, or is amiss.")
@options.option("--drain", is_flag=True, help="Exit once caught up, and print the status.")
# It needs --drain and has no variable, or it could stay set and accept every later loss too.
@click.option(
    "--accept-loss",
    is_flag=True,
    help="With --drain: go on although the model or messages are gone, or nearly all are bad.",
)
@options.port("--metrics-port", None, "Answer /healthz and /metrics here, of this worker alone.")
@access_options
@options.as_json
def run(
    kafka: str,
    redis: str,
    name: str,
    scale: str | None,
    learner: str | None,
    dimensions: int | None,
    encoder: str | None,
    horizon_s: float,
    group: str | None,
    start: str | float,
    check: bool,
    drain: bool,
    accept_loss: bool,
    as_json: bool,
    metrics_port: int | None,
    **others: Any,
) -> None:
    """Run the live worker."""
    if accept_loss and not drain:
        raise click.UsageError("--accept-loss is for one run: add --drain")
    stop = stop_on_signals()
    tune_for_batches()

    from model_store.redis_store import RedisStore
    from producers.cluster import Cluster
    from producers.topics import OFF
    from worker.cli.check_view import show_check
    from worker.cli.status_view import show_status
    from worker.live.check import check_job
    from worker.live.heartbeat import heartbeat
    from worker.live.job import Job
    from worker.live.run import Worker
    from worker.monitor.status import Observer
    from worker.settings import Choices

    choices = Choices.parse(scale, learner=learner, dimensions=dimensions, encoder=encoder)
    given = cast(SiteOptions, others)
    topics, site = topics_of(name, given), site_of(given)
    job = Job(name, topics, choices, horizon_s, drain, accept_loss, site, group, start)
    if given["ratings_topic"] == OFF:
        job = job.without_ratings_topic()
    elif given["reviews_topic"] and not (given["ratings_topic"] or given["ratings_where"]):
        job = job._replace(needs_ratings=False)

    with closing(RedisStore(redis, name)) as store, ExitStack() as stack:
        if check:
            return show_check(check_job(Cluster(kafka), store, job), as_json)
        # Or a prediction could wait 5 ms for each turn of the Kafka client's threads.
        sys.setswitchinterval(0.0002)
        worker = Worker(Cluster(kafka), store, job, stop)
        if metrics_port is not None:
            from worker.serve.listener import listening
            from worker.serve.probe import probe

            app, access = probe(name, worker.pulse, store.lease), cast(AccessOptions, others)
            url = stack.enter_context(listening(app, access_of(access), metrics_port))
            log.info("answering /healthz and /metrics on %s", url)
        with heartbeat(store, worker.pulse):
            worker.run()
        if drain and not stop.is_set():
            show_status(Observer(store).read().status, as_json, live=False)
    return None


@click.command()
@click.argument("when", type=options.When())
@click.option("--topic", "topics", multiple=True, metavar="TOPIC", help="Only in this topic.")
@options.kafka
@options.redis
@options.name
@_group
@options.as_json
def seek(
    when: str | float,
    topics: Sequence[str],
    kafka: str,
    redis: str,
    name: str,
    group: str | None,
    as_json: bool,
) -> None:
    """Move the live model's offsets. Running workers follow.

    WHEN is earliest, latest, a time such as 2024-05-01T12:00Z, or how long ago, such as 2h. Going
    back learns nothing twice.
    """
    from model_store.redis_store import RedisStore
    from producers.cluster import Cluster
    from worker.cli.output import show
    from worker.live import seeking
    from worker.live.group import Group

    cluster = Cluster(kafka)
    with closing(RedisStore(redis, name)) as store, cluster.admin() as admin, cluster.explaining():
        offsets, moved = seeking.seek(store, admin, topics, when)
        Group(admin, name, group).keep_up(offsets.encode())
    places = {
        topic: {
            number: place.next for number, place in sorted(offsets.topics[topic].places.items())
        }
        for topic in moved
    }
    lines = {topic: "at " + ", ".join(map(str, at.values())) for topic, at in places.items()}
    lines["to be read"] = f"{offsets.lag:,}"
    show(lines, {"offsets": places, "lag": offsets.lag}, as_json)
