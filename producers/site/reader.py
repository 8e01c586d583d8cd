"""Decides what each message is: a review, a star, a deletion, or none of starcast's business."""

from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from producers.dump.columns import Overrides
from producers.errors import BadMessage
from producers.events import Arrival, Decoder, Deletion, Review, Star
from producers.scale import Scale
from producers.site.debezium import UNAVAILABLE, Change, Row, unwrap
from producers.site.fields import Columns, StarColumns
from producers.site.message import Message
from producers.site.values import decode_value
from producers.site.where import Where
from producers.topics import Topics

if TYPE_CHECKING:
    from producers.site.registry import Registry

_OWN = frozenset(Review.__struct_fields__)
_PROSE_SPACES = 3


class Site(NamedTuple):
    """What the user says of the messages."""

    columns: Overrides = MappingProxyType({})
    ratings_columns: Overrides = MappingProxyType({})
    reviews_where: Where = Where()
    ratings_where: Where = Where()
    registry: Registry | None = None


class Side(NamedTuple):
    """How the reviews, or the stars, are read."""

    topic: str
    where: Where
    columns: Columns
    decoder: Decoder[Review] | Decoder[Star]


# The event, or None for a message to skip; and what would be wrong if most messages were like it.
Meaning = tuple[Arrival | None, str | None]
_SKIPPED = None, None


class Reader:
    def __init__(self, site: Site, topics: Topics, scale: Scale) -> None:
        columns, of_stars = Columns(site.columns), StarColumns(site.ratings_columns, site.columns)
        self.reviews = Side(topics.reviews, site.reviews_where, columns, Decoder(Review, scale))
        self.stars = Side(topics.ratings, site.ratings_where, of_stars, Decoder(Star, scale))
        self._selecting = [side for side in (self.reviews, self.stars) if side.where]
        self.stars_are_in_reviews = topics.reviews == topics.ratings and (
            not site.ratings_where or site.ratings_where == site.reviews_where
        )
        mapped = (name.partition(".")[0] for name in site.columns.values())
        self._known, self._registry = _OWN.union(mapped, ["__deleted"]), site.registry

    def read(self, topic: str, key: bytes | None, value: bytes | None) -> Meaning:
        """Raises `BadMessage`, or `Away` if the registry is."""
        try:
            message = self.open(key, value)
            return self._read(topic, message) if message else _SKIPPED
        except RecursionError:
            raise BadMessage("the message is nested too deeply") from None

    def open(self, key: bytes | None, value: bytes | None) -> Message | None:
        if value:
            change = unwrap(decode_value(value, self._registry))
        elif value is None and key:
            change = Change({}, deleted=True)  # a tombstone
        else:
            raise BadMessage("the message has no value")
        return Message(change, key, self._registry) if change else None

    def _read(self, topic: str, message: Message) -> Meaning:
        if not (found := self._side_of(topic, message)):
            return _SKIPPED
        side, cells = found
        if side is self.reviews and not side.where and self._is_unrelated(message, cells):
            return None, _stray_prose(message)
        if message.deleted:
            review_id = side.columns.deleted_id(message)
            return (Deletion(review_id, side is self.stars), None) if review_id else _SKIPPED

        decoder, fields = side.decoder, side.columns.read(message, cells)
        if fields.get("text") == UNAVAILABLE:  # Such an update can only bring the star.
            decoder = self.stars.decoder
        if decoder is self.stars.decoder and _is_unrated(message, fields):
            return _SKIPPED
        event = decoder.convert(fields)
        return event, self._doubt(message, cells) if isinstance(event, Review) else None

    def _side_of(self, topic: str, message: Message) -> tuple[Side, Row] | None:
        """By its topic, the user's conditions, and else its fields. With the side's cells."""
        reviews, stars = self.reviews, self.stars
        for side in self._selecting:
            if side.topic == topic and side.where.selects(message):
                return side, side.columns.cells(message)
        if topic != reviews.topic:
            return None if stars.where else (stars, stars.columns.cells(message))

        cells = reviews.columns.cells(message)
        if topic == stars.topic and not stars.where and not _is_surely_a_review(cells):
            of_star = stars.columns.cells(message)
            if of_star.get("rating") is not None:
                return stars, of_star
        return None if reviews.where else (reviews, cells)

    def _is_unrelated(self, message: Message, cells: Row) -> bool:
        """Such as a helpful vote: it names a review, and has only other things to say."""
        if _is_surely_a_review(cells) or "rating" in cells or "signals" in cells:
            return False
        names_one = "review_id" in cells or "review_id" in message.row
        return names_one and not self._known.issuperset(message.row)

    def _doubt(self, message: Message, cells: Row) -> str | None:
        """One review may omit a field. If all do, it is misspelt or has been renamed."""
        names = self.reviews.columns.names
        if "text" not in cells:
            return _lacks(names, "text") or _stray_prose(message)
        # A table's row has all of its columns.
        if message.around and "rating" not in cells and self.stars_are_in_reviews:
            return _lacks(names, "rating")
        return None


def _is_surely_a_review(cells: Row) -> bool:
    return "text" in cells or "title" in cells or ("reviewer_id" in cells and "product_id" in cells)


def _is_unrated(message: Message, fields: Row) -> bool:
    """A table's row may be there before its star."""
    return fields.get("rating") is None and (
        fields.get("text") == UNAVAILABLE or (bool(message.around) and "rating" in fields)
    )


def _lacks(names: Overrides, field: str) -> str | None:
    name = names.get(field)
    return f"a review has no field {name!r}, which should hold its {field}" if name else None


def _stray_prose(message: Message) -> str | None:
    for name, cell in message.row.items():
        if isinstance(cell, str) and cell.count(" ") >= _PROSE_SPACES and name not in _OWN:
            return f"a message has no text, and has words in {name!r:.60}"
    return None
