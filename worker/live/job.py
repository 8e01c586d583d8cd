"""What the live worker is asked to do."""

import logging
from typing import NamedTuple

from producers.errors import InputError
from producers.topics import Topics
from worker.settings import Choices

log = logging.getLogger(__name__)


class Job(NamedTuple):
    name: str
    topics: Topics
    choices: Choices
    horizon_s: float
    drain: bool = False
    accept_loss: bool = False

    def on_loss(self, missing: str, way_on: str) -> None:
        """Nothing is skipped or restarted in silence: this returns only if the user said so."""
        if not self.accept_loss:
            raise InputError(
                f"{missing}. To {way_on}, run once with your usual options and "
                "--accept-loss --drain"
            )
        log.warning("%s. With --accept-loss, this worker will %s", missing, way_on)
