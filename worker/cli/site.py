"""The options that say which topics a worker has, and what a site writes to them."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

from worker.cli.options import columns, option, together, topic

if TYPE_CHECKING:
    from producers.site.reader import Site
    from producers.topics import Topics


class SiteOptions(TypedDict):
    reviews_topic: str | None
    ratings_topic: str | None
    predictions_topic: str | None
    mismatches_topic: str | None
    dead_letters_topic: str | None
    columns: Sequence[str]
    ratings_columns: Sequence[str]
    reviews_where: Sequence[str]
    ratings_where: Sequence[str]
    schema_registry: str | None


site_options = together(
    topic("reviews"),
    *(
        topic(role, or_off=True)
        for role in ("ratings", "predictions", "mismatches", "dead-letters")
    ),
    columns(
        "Take a field from this one, from a path (user.id), from the record's key (@key), or from "
        "none (FIELD=). The field signals.YOUR_NAME makes it a signal."
    ),
    columns("The same for a star's review_id and rating, where they differ.", "--ratings-column"),
    option(
        "--reviews-where",
        multiple=True,
        metavar="FIELD=VALUE",
        help="Only such messages are reviews.",
    ),
    option(
        "--ratings-where",
        multiple=True,
        metavar="FIELD=VALUE",
        help="Only such messages are stars. With no --ratings-topic, they are among the reviews.",
    ),
    option(
        "--schema-registry",
        metavar="URL",
        help="For Avro and JSON Schema. Credentials go in STARCAST_SCHEMA_REGISTRY_* variables.",
    ),
)


def topics_of(name: str, given: SiteOptions) -> Topics:
    from producers.topics import OFF, Topics

    return Topics.of(
        name,
        reviews=given["reviews_topic"],
        ratings=given["ratings_topic"] or (OFF if given["ratings_where"] else None),
        predictions=given["predictions_topic"],
        mismatches=given["mismatches_topic"],
        dead_letters=given["dead_letters_topic"],
    )


def site_of(given: SiteOptions) -> Site:
    from producers.site.fields import parse_columns
    from producers.site.reader import Site
    from producers.site.where import Where

    site = Site(
        *parse_columns(given["columns"], given["ratings_columns"]),
        Where(given["reviews_where"], "--reviews-where"),
        Where(given["ratings_where"], "--ratings-where"),
    )
    if url := given["schema_registry"]:
        from producers.site.registry import Registry

        return site._replace(registry=Registry(url, os.environ))
    return site
