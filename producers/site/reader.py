"""Decides what each message is: a review, a star, a deletion, or none of starcast's business."""

import re
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from producers.dump.columns import Overrides
from producers.errors import BadMessage
from producers.events import Arrival, Decoder, Deletion, Review, Star
from producers.scale import Scale
from producers.site.debezium import Change, Row, unwrap
from producers.site.fields import Columns, StarColumns
from producers.site.message import Message
from producers.site.values import decode_value
from producers.site.where import Where
from producers.topics import Topics

if TYPE_CHECKING:
    from producers.site.registry import Registry

_OWN = frozenset(Review.__struct_fields__)
_TELLING = frozenset(["title", "text", "rating", "product_id", "signals"])
_PADDED_BASE64 = re.compile(r"[A-Za-z0-9+/]{2,30}==?")


class Site(NamedTuple):
    """What the user says of the messages."""

    columns: Overrides = MappingProxyType({})
    ratings_columns: Overrides = MappingProxyType({})
    reviews_where: Where = Where()
    ratings_where: Where = Where()
    registry: "Registry | None" = None


class Side(NamedTuple):
    """How the reviews, or the stars, are read."""

    topic: str
    where: Where
    columns: Columns
    decoder: Decoder[Review] | Decoder[Star]


class Reader:
    def __init__(self, site: Site, topics: Topics, scale: Scale) -> None:
        columns, of_stars = Columns(site.columns), StarColumns(site.ratings_columns, site.columns)
        self.reviews = Side(topics.reviews, site.reviews_where, columns, Decoder(Review, scale))
        self.stars = Side(topics.ratings, site.ratings_where, of_stars, Decoder(Star, scale))
        self._registry, self._text = site.registry, site.columns.get("text")

    def read(self, topic: str, key: bytes | None, value: bytes | None) -> Arrival | None:
        """None for a message to skip. Raises `BadMessage`, or `Away` if the registry is."""
        if not (message := self.open(key, value)) or not (found := self.side_of(topic, message)):
            return None
        side, cells = found
        if message.deleted:
            review_id = side.columns.deleted_id(message)
            return Deletion(review_id, of_star=side is self.stars) if review_id else None
        if message.around and _PADDED_BASE64.fullmatch(str(cells.get("rating"))):
            raise BadMessage(
                "the rating is a decimal in base64, with no schema to give its scale; "
                "set the connector's decimal.handling.mode to double"
            )
        return side.decoder.convert(side.columns.read(message, cells))

    def doubt(self, event: Arrival) -> str | None:
        """One review may omit its text. If all do, its field is misspelt or has been renamed."""
        if self._text and isinstance(event, Review) and event.text is None:
            return f"a review has no field {self._text!r}, which should hold its text"
        return None

    def open(self, key: bytes | None, value: bytes | None) -> Message | None:
        if value:
            change = unwrap(decode_value(value, self._registry))
        elif value is None and key:
            change = Change({}, deleted=True)  # a tombstone
        else:
            raise BadMessage("the message has no value")
        return change and Message(change, key, self._registry)

    def side_of(self, topic: str, message: Message) -> tuple[Side, Row] | None:
        """By its topic, the user's conditions, and else its fields. With the side's cells."""
        reviews, stars = self.reviews, self.stars
        for side in (reviews, stars):
            if side.where and side.topic == topic and side.where.selects(message):
                return side, _cells(side, message)
        if topic != reviews.topic:
            return None if stars.where else (stars, _cells(stars, message))

        cells = _cells(reviews, message)
        if topic == stars.topic and not stars.where and not _is_surely_a_review(cells):
            of_star = _cells(stars, message)
            if of_star.get("rating") is not None:
                return stars, of_star
        return None if reviews.where or self._is_unrelated(message, cells) else (reviews, cells)

    def _is_unrelated(self, message: Message, cells: Row) -> bool:
        """Such as a helpful vote: it names a review, and has only other things to say."""
        if not _TELLING.isdisjoint(cells) or "review_id" not in cells:
            return False
        mapped = {name.partition(".")[0] for name in self.reviews.columns.names.values()}
        return bool(message.row.keys() - _OWN - mapped - {"__deleted"})


def _cells(side: Side, message: Message) -> Row:
    return side.columns.cells(message) if message.row or not message.deleted else {}


def _is_surely_a_review(cells: Row) -> bool:
    return "text" in cells or "title" in cells or {"reviewer_id", "product_id"} <= cells.keys()
