"""What comes in: the event schema, dump files, the synthetic stream and the Kafka publisher."""

from typing import TYPE_CHECKING

from producers.errors import BadMessage, InputError
from producers.events import Review, Star

if TYPE_CHECKING:
    from producers.publisher import Publisher

__all__ = ["BadMessage", "InputError", "Publisher", "Review", "Star"]


def __getattr__(name: str) -> object:
    # On first use, so that what needs no Kafka does not wait for kafka-python.
    if name == "Publisher":
        from producers.publisher import Publisher

        return Publisher
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
