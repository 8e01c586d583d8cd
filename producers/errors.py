"""What can go wrong with what comes in."""


class InputError(Exception):
    """A message, file, setting or Kafka cluster cannot be used. The text says why."""


class BadMessage(InputError):
    """One message is neither a review nor a star. The stream around it can go on."""


class OffScale(BadMessage):
    """A star is not on the scale."""


class KafkaAway(InputError):
    """Kafka does not answer. It may come back."""
