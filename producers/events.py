"""The two events, a review and its star, their JSON form, and the deletion of either."""

import codecs
import math
import numbers
import sys
from collections.abc import Mapping
from typing import Annotated

import msgspec

from producers.errors import BadMessage
from producers.scale import Scale

# Far above any real review, and low enough that its dead letter fits Kafka's default of 1 MiB.
MAX_MESSAGE_BYTES = 512 * 1024
MAX_ID_CHARACTERS = 1024
MAX_SIGNALS, MAX_SIGNAL_NAME_CHARACTERS = 64, 100  # of one review

# Ids are opaque text. JSON may give an integer, which `id_text` reads as its digits.
Id = Annotated[str, msgspec.Meta(max_length=MAX_ID_CHARACTERS)] | int
Timestamp = str | float
# Named numbers. True is 1, and null or NaN is the same as leaving the name out.
_SignalName = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_SIGNAL_NAME_CHARACTERS)]
Signals = Annotated[dict[_SignalName, float | bool | None], msgspec.Meta(max_length=MAX_SIGNALS)]


class Review(msgspec.Struct, omit_defaults=True, gc=False):
    """What a reviewer wrote, with the star if that was posted at the same time."""

    review_id: Id
    reviewer_id: Id | None = None
    product_id: Id | None = None
    title: str | None = None
    text: str | None = None
    timestamp: Timestamp | None = None
    rating: float | None = None
    signals: Signals | None = None


class Star(msgspec.Struct, omit_defaults=True, gc=False):
    """The true rating of a review."""

    review_id: Id
    rating: float
    timestamp: Timestamp | None = None


class Deletion(msgspec.Struct, omit_defaults=True, gc=False):
    """The site has deleted a review, or only its star."""

    review_id: Id
    of_star: bool = False


Event = Review | Star
Arrival = Event | Deletion


def id_text(value: Id | None) -> str:
    """An id as text, which is empty if there is none."""
    return "" if value is None else str(value)


def numbers_of(signals: Signals | None) -> dict[str, float]:
    """Those that have a value, by name, so that their order changes nothing.

    >>> numbers_of({"verified": True, "age": None, "price": 9.5})
    {'price': 9.5, 'verified': 1.0}
    """
    given = ((name, float(value)) for name, value in (signals or {}).items() if value is not None)
    return {name: value for name, value in sorted(given) if math.isfinite(value)}


def encode(event: Event) -> bytes:
    if isinstance(event.rating, float) and not math.isfinite(event.rating):
        # JSON has no NaN. As null it would pass for a review with no star.
        raise BadMessage(f"rating {event.rating} is not a finite number")
    if bytes in map(type, msgspec.structs.astuple(event)):
        raise BadMessage("got bytes where text belongs; decode them first")  # JSON would be base64.
    try:
        return msgspec.json.encode(event, enc_hook=_plain_number)
    except UnicodeError:
        raise BadMessage("holds text that is not UTF-8, or half of an emoji") from None
    except TypeError as error:
        raise BadMessage(f"cannot be written as JSON: {error}") from None


def _plain_number(value: object) -> int | float:
    """numpy's numbers, which is how pandas gives ids, stars and signals."""
    if type(value).__name__ == "bool":
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    raise TypeError(f"{type(value).__name__} is neither text nor a finite number")


def check_size(message: bytes) -> None:
    if len(message) > MAX_MESSAGE_BYTES:
        raise BadMessage(f"larger than the size limit of {MAX_MESSAGE_BYTES} bytes")


def decode_json[T](decoder: msgspec.json.Decoder[T], message: bytes) -> T:
    try:
        return decoder.decode(message.removeprefix(codecs.BOM_UTF8))
    except msgspec.ValidationError as error:
        raise BadMessage(str(error)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadMessage(f"not valid JSON in UTF-8 ({error})") from None
    except RecursionError:
        raise BadMessage("the JSON is nested too deeply") from None


class Decoder[E: (Review, Star)]:
    """Turns a message into an event of one kind, or raises `BadMessage` with the reason.

    Without a scale, any finite star passes.

    >>> Decoder(Star, Scale()).decode(b'{"review_id": "r1", "rating": 4}')
    Star(review_id='r1', rating=4.0, timestamp=None)
    """

    def __init__(self, kind: type[E], scale: Scale | None = None) -> None:
        self._kind: type[E] = kind
        # Not strict, so that a star written as "4" is 4.
        self._json: msgspec.json.Decoder[E] = msgspec.json.Decoder(kind, strict=False)
        self._low = scale.low if scale else -sys.float_info.max
        self._high = scale.high if scale else sys.float_info.max
        self._off_scale = f"is off the scale {scale}" if scale else "is not a finite number"

    def decode(self, message: bytes) -> E:
        check_size(message)
        return self._within_limits(decode_json(self._json, message))

    def convert(self, fields: Mapping[str, object]) -> E:
        """The same, of a message that is decoded already."""
        try:
            return self._within_limits(msgspec.convert(fields, self._kind, strict=False))
        except msgspec.ValidationError as error:
            raise BadMessage(str(error)) from None

    def check(self, event: E) -> E:
        """Hold an event made in Python to the rules of one that came as a message."""
        return self.decode(encode(event))

    def _within_limits(self, event: E) -> E:
        if event.review_id == "":
            raise BadMessage("`review_id` is empty")
        if event.rating is not None and not self._low <= event.rating <= self._high:
            raise BadMessage(f"rating {event.rating:g} {self._off_scale}")
        return event
