"""A Kafka cluster: its clients, its topics, and what its errors mean."""

import logging
import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, NamedTuple

from kafka import IsolationLevel, KafkaAdminClient, KafkaConsumer, TopicPartition, errors
from kafka.net.compat import KafkaNetClient

from producers import kafka_settings
from producers.errors import Away, InputError, NoTopic
from producers.kafka_producer import Producer

log = logging.getLogger(__name__)

_PASSING = (
    errors.RetriableError,
    errors.UnknownBrokerIdError,  # A partition has no leader, or one that is new to this client.
    errors.BrokerNotAvailableError,
    errors.UnknownError,
)


class Topic(NamedTuple):
    id: str
    partitions: int


class Cluster:
    def __init__(self, address: str, settings: Mapping[str, Any] | None = None) -> None:
        self.address = address
        self._settings = kafka_settings.complete(settings or {}, os.environ)
        self._brokers = deque(broker.strip() for broker in address.split(","))

    def admin(self) -> KafkaAdminClient:
        return self._connect(KafkaAdminClient)

    def consumer(self) -> KafkaConsumer:
        return self._connect(KafkaConsumer)

    def member(self, group: str) -> KafkaConsumer:
        """A consumer in a group. It commits nothing, and skips nothing, by itself."""
        return self._connect(KafkaConsumer, group_id=group)

    def producer(self) -> Producer:
        """Its retries keep their order, and may duplicate.

        kafka-python's idempotent producer fails for good once Kafka has refused one message.
        """
        producer: Producer = self._connect(
            Producer, enable_idempotence=False, max_in_flight_requests_per_connection=1
        )
        return producer

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise kafka-python's errors as `Away` if they may pass, or else `InputError`."""
        try:
            yield
        except errors.KafkaError as error:
            if may_pass(error):
                raise Away(f"Kafka at {self.address} is not available ({error})") from None
            raise InputError(f"Kafka at {self.address}: {error}") from None

    def create_missing(self, admin: KafkaAdminClient, names: Collection[str]) -> None:
        """Create topics with the broker's default partitions and replicas."""
        with self.explaining():
            if not (missing := sorted(set(names) - describe(admin, names).keys())):
                return
            if refused := create(admin, missing):
                raise NoTopic(
                    f"Kafka would not create {', '.join(refused)} ({min(refused.values())}), "
                    "which this user cannot see; create each, grant access, or choose another"
                )
            log.info("created %s", ", ".join(missing))
            admin.wait_for_topics(missing)

    def _connect(self, kind: Any, **overrides: Any) -> Any:
        """Through each broker in turn: kafka-python would spend all its time on a silent one."""
        whole_ms = self._settings["bootstrap_timeout_ms"]
        overrides["bootstrap_timeout_ms"] = max(whole_ms // len(self._brokers), min(whole_ms, 2000))
        for _ in range(len(self._brokers) - 1):
            with suppress(Away):
                return self._start(kind, bootstrap_servers=self._brokers[0], **overrides)
            self._brokers.rotate(-1)
        return self._start(kind, bootstrap_servers=self._brokers[0], **overrides)

    def _start(self, kind: Any, **overrides: Any) -> Any:
        known = {key: value for key, value in self._settings.items() if key in kind.DEFAULT_CONFIG}
        with self.explaining(), _logged_failures() as failures, ExitStack() as on_failure:

            def network(**config: Any) -> KafkaNetClient:
                """A client that fails to start would leave this running, with its thread."""
                return on_failure.enter_context(closing(KafkaNetClient(**config)))

            try:
                client = kind(**known | overrides | {"kafka_client": network})
            except errors.KafkaTimeoutError:
                raise Away(
                    f"cannot connect to Kafka at {self.address} ({failures.cause()}); "
                    f"check the address and any {kafka_settings.PREFIX}* settings"
                ) from None
            except (ValueError, OSError, RuntimeError) as error:
                raise InputError(f"the Kafka address or settings are wrong: {error}") from None
            on_failure.pop_all()
            return client


def may_pass(error: Exception) -> bool:
    """kafka-python calls some errors final that a broker's restart causes, and new clients cure."""
    return isinstance(error, _PASSING)


def describe(admin: KafkaAdminClient, names: Collection[str]) -> dict[str, Topic]:
    """Those of the topics that exist."""
    return {
        topic["name"]: Topic(str(topic["topic_id"]), len(topic["partitions"]))
        for topic in admin.describe_topics(list(names))
        if not topic["error_code"]
    }


def require(admin: KafkaAdminClient, names: Collection[str]) -> dict[str, Topic]:
    topics = describe(admin, names)
    if missing := [name for name in names if name not in topics]:
        raise Away(f"topic {missing[0]} is missing or hidden from this user")
    return topics


def create(
    admin: KafkaAdminClient, names: Collection[str], pretend: bool = False
) -> dict[str, str]:
    """Returns why Kafka refused each that it did."""
    topics = admin.create_topics(list(names), validate_only=pretend, raise_errors=False)["topics"]
    results = {topic["name"]: errors.for_code(topic["error_code"]) for topic in topics}
    fine = errors.NoError, errors.TopicAlreadyExistsError
    return {name: results[name].__name__ for name in names if results[name] not in fine}


def partitions_of(topics: Mapping[str, Topic]) -> list[TopicPartition]:
    return [TopicPartition(name, n) for name in topics for n in range(topics[name].partitions)]


def offsets_at(
    admin: KafkaAdminClient,
    partitions: Iterable[TopicPartition],
    spec: int,
    isolation: IsolationLevel = IsolationLevel.READ_COMMITTED,
) -> dict[TopicPartition, int]:
    """`spec` is an `OffsetSpec`, or a time in ms. A partition with nothing later has -1."""
    specs = dict.fromkeys(partitions, spec)
    found = admin.list_partition_offsets(specs, isolation)
    return {partition: found[partition].offset for partition in specs}


class _Failures(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._errors: list[Exception] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._errors += [value for value in record.args or () if isinstance(value, Exception)]

    def cause(self) -> object:
        """The first that a retry would not cure, or else the first."""
        return min(self._errors, key=lambda e: getattr(e, "retriable", False), default="no answer")


@contextmanager
def _logged_failures() -> Iterator[_Failures]:
    """kafka-python raises a bare timeout, and only logs the cause, such as a wrong password."""
    source, handler = logging.getLogger("kafka.net.manager"), _Failures()
    source.addHandler(handler)
    try:
        yield handler
    finally:
        source.removeHandler(handler)
