"""Where to read on from, given what a model has read and what Kafka has now."""

from collections.abc import Callable, Mapping

from worker.offsets import Place, TopicOffsets

OnLoss = Callable[[str, str], None]  # takes what is missing and the way on; it may raise

READ_ON = "read on from the oldest messages that Kafka has, which learns nothing twice"


def resume(
    name: str,
    topic_id: str,
    held: Mapping[int, range],
    stored: TopicOffsets | None,
    on_loss: OnLoss,
) -> dict[int, Place]:
    """The place in each partition of one topic. Kafka has the offsets in `held`."""
    oldest = {partition: Place(offsets.start) for partition, offsets in held.items()}
    if stored is None:
        return oldest
    if stored.id != topic_id:
        on_loss(f"topic {name} was recreated since the model last read it", READ_ON)
        return oldest

    places, gaps = {}, []
    for partition, offsets in held.items():
        place = stored.places.get(partition, Place(0))  # An added partition began at 0.
        if place.next < offsets.start:
            gaps.append(f"{place.next} to {offsets.start - 1} of partition {partition}, unread")
            place = oldest[partition]
        elif place.next > offsets.stop:
            gaps.append(
                f"{offsets.stop} to {place.next - 1} of partition {partition}, and any after"
            )
            place = oldest[partition]
        elif place.last_read and place.last_read.offset < offsets.start:
            place = Place(place.next)
        places[partition] = place
    if gaps:
        on_loss(f"topic {name} no longer has offsets {'; '.join(gaps)}", READ_ON)
    return places
