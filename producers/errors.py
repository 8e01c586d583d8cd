"""What can go wrong with what comes in."""


class InputError(Exception):
    """A message, file, setting or Kafka cluster cannot be used. The text says why."""


class BadMessage(InputError):
    """One message is neither a review nor a star. The stream around it can go on."""


class TooMuch(BadMessage):
    """A request is past a limit."""


class BadRow(BadMessage):
    """One row of a dump holds no review. `cause` is what it would mean if most rows were so."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(reason)
        self.cause = cause


class NoTopic(InputError):
    """A topic is missing, or hidden from this user, and cannot be created."""


class Away(InputError):
    """Kafka or the schema registry does not answer. It may come back."""
