"""Moves a model's offsets, for `seek` and `run --from`."""

from collections.abc import Collection, Mapping

from kafka import KafkaAdminClient, OffsetSpec
from msgspec.structs import replace

from model_store.contract import Commit
from model_store.draft import Draft
from model_store.redis_store import RedisStore
from producers.cluster import Topic, describe, offsets_at, partitions_of, require
from producers.errors import InputError
from worker.offsets import Offsets, Place, TopicOffsets

When = str | float  # "earliest", "latest", or seconds since 1970


def moved(
    offsets: Offsets, admin: KafkaAdminClient, topics: Mapping[str, Topic], when: When
) -> Offsets:
    """In each partition of the topics, to the first message from then on, or else to the end."""
    partitions = partitions_of(topics)
    ends = offsets_at(admin, partitions, OffsetSpec.LATEST)
    spec = OffsetSpec[when.upper()] if isinstance(when, str) else max(round(when * 1000), 0)
    places = {name: TopicOffsets(topic.id, {}) for name, topic in topics.items()}
    for each, offset in offsets_at(admin, partitions, spec).items():
        places[each.topic].places[each.partition] = Place(offset if offset >= 0 else ends[each])
    recent = {name: bits for name, bits in offsets.recently_bad.items() if name not in topics}
    return replace(
        offsets, topics=offsets.topics | places, recently_bad=recent, moves=offsets.moves + 1
    )


def seek(
    store: RedisStore, admin: KafkaAdminClient, names: Collection[str], when: When
) -> tuple[Offsets, list[str]]:
    """With no `names`, in every topic that the model has read. Returns the topics moved, too."""
    store.view({})  # The table is read before the learner has to wait.
    with store.lease.borrowed():
        Draft(store).discard()
        header, _ = store.load()
        offsets = Offsets.decode(header.offsets)
        known = describe(admin, offsets.topics) if offsets.topics else {}
        if offsets.of_other_topics(known) or not (known or (names and offsets.topics)):
            raise InputError(
                f"{store.description} has read no topic of this Kafka; "
                "choose where it starts with `starcast run --from`"
            )
        topics = require(admin, names) if names else known
        offsets = moved(offsets, admin, topics, when)
        offsets.lag = _lag(offsets, admin, known | topics)
        store.commit(Commit(header._replace(offsets=offsets.encode())))
    return offsets, list(topics)


def _lag(offsets: Offsets, admin: KafkaAdminClient, topics: Mapping[str, Topic]) -> int:
    ends = offsets_at(admin, partitions_of(topics), OffsetSpec.LATEST)
    places = {each: offsets.topics[each.topic].places.get(each.partition) for each in ends}
    return sum(max(ends[each] - (place.next if place else 0), 0) for each, place in places.items())
