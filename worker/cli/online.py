"""The commands that write reviews to Kafka."""

import math
from functools import partial
from typing import Unpack

import click

from producers.tuning import tune_for_batches
from worker.cli import options
from worker.cli.dumps import DumpOptions, check_outputs, dump_options, open_dump, with_progress
from worker.cli.signals import stop_on_signals


@click.command()
@click.argument("dumps", metavar="[DUMP]...", nargs=-1)
@dump_options
@options.kafka
@options.name
@options.rate("Reviews a second. Without it, as fast as Kafka takes them.")
@options.delay("Real time from each review to its star.")
@options.option(
    "--synthetic",
    type=click.IntRange(1),
    metavar="COUNT",
    help="Send synthetic reviews in place of a DUMP.",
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
    source = click.get_current_context().get_parameter_source
    if click.core.ParameterSource.DEFAULT_MAP in map(source, ["reviews_topic", "ratings_topic"]):
        raise click.UsageError(
            "the topics in --config may be a site's own, and publish writes starcast's JSON; "
            "to write to them all the same, name them on the command line"
        )
    check_outputs(dumps, reading["rejects"])
    topics = {"reviews_topic": reviews_topic, "ratings_topic": ratings_topic}
    with Publisher(kafka, name=name, scale=reading["scale"], **topics) as publisher:
        tune_for_batches()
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
@options.encoder("A Hugging Face text classifier.", required=True)
@options.kafka
@options.name
@options.topic("reviews")
@options.topic("encoded")
@options.option("--drain", is_flag=True, help="Exit once the whole group has caught up.")
@options.as_json
def encode(
    encoder: str,
    kafka: str,
    name: str,
    reviews_topic: str | None,
    encoded_topic: str | None,
    drain: bool,
    as_json: bool,
) -> None:
    """Copy reviews to another topic, with an encoder's signals.

    Start one on each machine; they share the partitions. Then give the worker the same --encoder,
    and --reviews-topic NAME.encoded.
    """
    stop = stop_on_signals()

    from producers.cluster import Cluster
    from producers.topics import check_names
    from worker.cli.output import show
    from worker.encoder.signals import encoder_of
    from worker.live.relay import Relay
    from worker.settings import NO_ENCODER

    if encoder == NO_ENCODER:
        raise click.UsageError("encode needs an --encoder")
    source, target = reviews_topic or f"{name}.reviews", encoded_topic or f"{name}.encoded"
    check_names(name, [source, target])
    relay = Relay(Cluster(kafka), encoder_of(encoder), source, target, drain, stop)
    relay.run()
    line = f"{relay.copied:,} messages, {relay.scored:,} of them with new signals"
    show({"copied": line}, {"copied": relay.copied, "scored": relay.scored}, as_json)
