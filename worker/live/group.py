"""The model's consumer group, which has no members and holds a copy of the offsets.

Kafka's lag tools read the copy. No worker resumes from it, but it outlives Redis, and so tells a
model that has vanished from one that never was.
"""

import logging
import math
import time

from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition, errors

from producers.cluster import may_pass
from worker.offsets import Offsets

log = logging.getLogger(__name__)

COPY_EVERY_S = 1.0
# After a failure, and while nothing changes: Kafka forgets a silent group's offsets in a week.
REPEAT_EVERY_S = 15.0
COORDINATOR_WAIT_S = 5.0  # A new cluster makes its first coordinator when asked for one.


class Group:
    def __init__(self, admin: KafkaAdminClient, model: str, name: str | None) -> None:
        self._admin, self.name, self._signature = admin, name or model, f"starcast:{model}"
        self._copied, self._tried_s, self._failure = b"", -math.inf, ""

    def had_a_model(self) -> bool:
        """False also if this user may not ask."""
        deadline_s = time.monotonic() + COORDINATOR_WAIT_S
        while True:
            try:
                copy = self._admin.list_group_offsets({self.name: None})[self.name]
                return any(place.metadata == self._signature for place in copy.values())
            except errors.GroupAuthorizationFailedError:
                return False
            except errors.KafkaError as error:
                if not may_pass(error) or time.monotonic() > deadline_s:
                    raise
                self._forget_coordinator()
                time.sleep(0.05)

    def may_copy(self, topic: str) -> bool:
        """Kafka looks at the user's rights first, so a partition that cannot exist tells."""
        nowhere = {TopicPartition(topic, 2**31 - 1): OffsetAndMetadata(0, "", -1)}
        try:
            results = self._admin.alter_group_offsets(self.name, nowhere)
        except errors.GroupAuthorizationFailedError:
            return False
        return errors.GroupAuthorizationFailedError not in results.values()

    def keep_up(self, committed: bytes, leaving: bool = False) -> None:
        """Copy the offsets if that is due. Learning does not depend on it, so it cannot fail."""
        changed, waited_s = committed != self._copied, time.monotonic() - self._tried_s
        every_s = COPY_EVERY_S if changed and not self._failure else REPEAT_EVERY_S
        if not (waited_s > every_s or (changed and leaving)):
            return
        try:
            self._copy(Offsets.decode(committed))
            self._copied, self._failure = committed, ""
        except errors.KafkaError as error:
            self._forget_coordinator()
            failure = type(error).__name__
            if failure != self._failure and not may_pass(error):
                log.warning(
                    f"lag tools will not see this worker: Kafka refuses the offsets of group "
                    f"{self.name} ({failure})"
                )
            self._failure = failure
        self._tried_s = time.monotonic()

    def _copy(self, offsets: Offsets) -> None:
        places = {
            TopicPartition(name, partition): OffsetAndMetadata(place.next, self._signature, -1)
            for name, topic in offsets.topics.items()
            for partition, place in topic.places.items()
        }
        for result in self._admin.alter_group_offsets(self.name, places).values():
            # A topic that the model no longer reads may be gone.
            if result not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise result()

    def _forget_coordinator(self) -> None:
        """kafka-python's admin client would keep asking the first that it found."""
        self._admin._manager.cluster._coordinators.clear()
