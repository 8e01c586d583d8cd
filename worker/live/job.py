"""What the live worker is asked to do."""

import logging
from typing import NamedTuple

from producers.errors import InputError
from producers.site.reader import Site
from producers.topics import Topics
from worker.live.seeking import When
from worker.settings import Choices

log = logging.getLogger(__name__)


class Job(NamedTuple):
    name: str
    topics: Topics
    choices: Choices
    horizon_s: float
    drain: bool = False
    accept_loss: bool = False
    site: Site = Site()
    group: str | None = None  # in place of the name
    start: When = "earliest"  # for a model that has read nothing
    needs_ratings: bool = True  # False if the user named the reviews' topic alone

    def without_ratings_topic(self) -> Job:
        """Stars come with their reviews, so only among the messages that are selected."""
        site = self.site._replace(ratings_where=self.site.ratings_where or self.site.reviews_where)
        return self._replace(topics=self.topics._replace(ratings=self.topics.reviews), site=site)

    def on_loss(self, missing: str, way_on: str) -> None:
        """Nothing is skipped or restarted in silence: this returns only if the user said so."""
        if not self.accept_loss:
            raise InputError(
                f"{missing}. To {way_on}, run once with your usual options and "
                "--accept-loss --drain"
            )
        log.warning("%s. With --accept-loss, this worker will %s", missing, way_on)
