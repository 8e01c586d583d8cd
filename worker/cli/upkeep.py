"""The commands that borrow the lease, and so work while workers run."""

from contextlib import closing
from pathlib import Path

import click

from worker.cli import options
from worker.wording import counted

_file = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))

_JOINS = {
    "restored": "the file's offsets and waiting reviews, as the topics are the same",
    "kept": "the offsets and waiting reviews that were there",
    "to be confirmed": "the file's offsets and waiting reviews, if the topics prove the same",
    "empty": "a worker will start at the oldest messages",
}


@click.command()
@_file
@options.redis
@options.name
@options.as_json
def export(file: Path, redis: str, name: str, as_json: bool) -> None:
    """Write the live model to a FILE. The learner pauses meanwhile."""
    from model_store import model_file
    from model_store.redis_store import RedisStore
    from worker.cli.output import show
    from worker.table_file import new_file
    from worker.tally import Tally

    with closing(RedisStore(redis, name)) as store, new_file(file) as output:
        store.view({})  # The table is read before the learner has to wait.
        tally = Tally.decode(model_file.save(store, output, still=store.lease.borrowed()).tally)
    line = f"{file}: {counted(tally.rated, 'star')} learned, {tally.pending:,} pending"
    show({"exported": line}, {"rated": tally.rated, "pending": tally.pending}, as_json)


@click.command("import")
@_file
@options.redis
@options.name
# It has no variable, or it could stay set.
@click.option("--replace", is_flag=True, help="Overwrite the model that is there.")
@options.as_json
def import_(file: Path, redis: str, name: str, replace: bool, as_json: bool) -> None:
    """Warm-start or restore the live model from a FILE.

    `replay --save` and `export` write one. Running workers and servers take it up by themselves.
    """
    from model_store.redis_store import RedisStore
    from worker.cli.output import show
    from worker.upkeep.checked_file import CheckedFile
    from worker.upkeep.importing import import_model

    with closing(CheckedFile(file)) as opened, closing(RedisStore(redis, name)) as store:
        outcome = import_model(opened, store, replaces=replace)
    rated, scale = opened.tally.rated, opened.settings.scale
    lines = {
        "imported": f"{counted(rated, 'star')} on the scale {scale}, as {store.description}",
        "join": _JOINS[outcome],
    }
    if encoder := opened.settings.encoder:
        lines["encoder"] = (
            f"{encoder!r}, which workers and servers need, unless reviews come scored"
        )
    show(lines, {"rated": rated, "join": outcome, "encoder": encoder}, as_json)


@click.command()
@click.argument("reviewers", metavar="REVIEWER...", nargs=-1, required=True)
@options.redis
@options.name
@options.as_json
def forget(reviewers: tuple[str, ...], redis: str, name: str, as_json: bool) -> None:
    """Erase a reviewer's row, waiting reviews and text from Redis.

    The shared term weights, Kafka's copies and older backups stay as they are.
    """
    from model_store.draft import Draft
    from model_store.redis_store import RedisStore
    from producers.events import Decoder, Review
    from worker.cli.output import show
    from worker.upkeep import forgetting

    if "" in reviewers:
        raise click.UsageError("a REVIEWER is empty, and that is no one's id")
    for reviewer in reviewers:
        Decoder(Review).check(Review(0, reviewer))
    with closing(RedisStore(redis, name)) as store:
        store.view({})  # The table is read before the learner has to wait.
        with store.lease.borrowed():
            Draft(store).discard()
            gone = forgetting.forget(store, set(reviewers))
    counts = [
        counted(gone.rows, "row"),
        counted(gone.waiting_reviews, "waiting review"),
        counted(gone.mismatches, "mismatch"),
        counted(gone.unsent_messages, "unsent message"),
    ]
    show({"erased": ", ".join(counts)}, gone, as_json)
