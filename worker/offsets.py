"""How far a model has read, as each commit stores it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import msgspec

if TYPE_CHECKING:
    from producers.cluster import Topic


class Mark(NamedTuple):
    """Names a record for good. A broker that loses records reuses their offsets, in a new epoch."""

    offset: int
    leader_epoch: int


class Place(NamedTuple):
    """In one partition."""

    next: int
    last_read: Mark | None = None


class TopicOffsets(msgspec.Struct):
    id: str  # A recreated topic has the same name and offsets, and another id.
    places: dict[int, Place]  # by partition


class Offsets(msgspec.Struct):
    topics: dict[str, TopicOffsets] = {}
    lag: int = 0  # messages still to be read
    imported: bool = False  # and no worker has yet seen whether these are its topics
    recently_bad: dict[str, int] = {}  # by topic, as `live.rejections` keeps it
    moves: int = 0  # past bad messages or back, by the user, for which a paused worker waits

    def ids(self) -> dict[str, str]:
        return {name: topic.id for name, topic in self.topics.items()}

    def are_in(self, topic_ids: Mapping[str, str]) -> bool:
        """Whether they are of these very topics, although one side may have read others too."""
        mine, theirs = self.ids().items(), topic_ids.items()
        return bool(mine) and (mine <= theirs or theirs <= mine)

    def of_other_topics(self, topics: Mapping[str, Topic]) -> bool:
        """An import with no model before it cannot tell whether the file is of these topics."""
        return self.imported and not self.are_in({name: each.id for name, each in topics.items()})

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Offsets:
        return msgspec.json.decode(stored, type=cls) if stored else cls()
