"""What comes in: the event schema, dump files, the synthetic stream and the Kafka publisher."""

from producers.errors import BadMessage, InputError
from producers.events import Review, Star
from producers.publisher import Publisher

__all__ = ["BadMessage", "InputError", "Publisher", "Review", "Star"]
