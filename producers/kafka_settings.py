"""kafka-python's settings: starcast's defaults, and the user's from the environment."""

import logging
import pkgutil
from collections.abc import Mapping
from typing import Any

import msgspec
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from producers.errors import InputError

log = logging.getLogger(__name__)

PREFIX = "STARCAST_KAFKA_"

DEFAULTS = {
    "client_id": "starcast",
    "bootstrap_timeout_ms": 5000,
    "request_timeout_ms": 10_000,
    "max_block_ms": 10_000,
    "reconnect_backoff_max_ms": 2000,
    "session_timeout_ms": 10_000,  # after which a dead encoder's partitions go to the others
    "metrics_enabled": False,
    "allow_auto_create_topics": False,
    "batch_size": 256 << 10,
    "max_partition_fetch_bytes": 2 << 20,
    # A fetch of idle partitions holds up the next fetch from that broker for this long.
    "fetch_max_wait_ms": 100,
}

# The guarantees rest on these.
FIXED = {
    "acks": -1,
    "auto_offset_reset": "none",
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "group_id": None,
    "transactional_id": None,
    "key_serializer": None,
    "value_serializer": None,
    "key_deserializer": None,
    "value_deserializer": None,
}

_KNOWN = KafkaAdminClient.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
_KNOWN |= KafkaProducer.DEFAULT_CONFIG
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_OBJECTS = {"sasl_oauth_token_provider", "ssl_context"}  # which default to None


def complete(settings: Mapping[str, Any], environment: Mapping[str, str]) -> dict[str, Any]:
    """The defaults, under any `STARCAST_KAFKA_<SETTING>` variables, under the given settings."""
    chosen = {**_from_environment(environment), **settings}
    for name in chosen:
        if name not in _KNOWN:
            raise InputError(f"kafka-python has no setting {name}")
        if name in FIXED:
            raise InputError(f"starcast relies on its own value of the Kafka setting {name}")
    # kafka-python takes any other spelling for PLAINTEXT.
    chosen["security_protocol"] = protocol = chosen.get("security_protocol", "PLAINTEXT").upper()
    if protocol not in _PROTOCOLS:
        raise InputError(f"security_protocol is one of {', '.join(_PROTOCOLS)}, not {protocol}")
    if "sasl_mechanism" in chosen and not protocol.startswith("SASL"):
        raise InputError("sasl_mechanism needs a security_protocol of SASL_SSL or SASL_PLAINTEXT")
    return DEFAULTS | chosen | FIXED


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    settings = {}
    for variable, text in environment.items():
        if not (variable.startswith(PREFIX) and text):
            continue
        name = variable.removeprefix(PREFIX).lower()
        if name not in _KNOWN:
            # No error, as Kubernetes sets such variables for a service named starcast-kafka.
            log.warning("ignoring %s: kafka-python has no setting %s", variable, name)
            continue
        try:
            settings[name] = _parse(name, text)
        except (ValueError, ImportError, AttributeError) as error:
            raise InputError(f"{variable} cannot be used: {error}") from None
    return settings


def _parse(name: str, text: str) -> Any:
    default = _KNOWN[name]
    if name in _OBJECTS or not isinstance(default, str | int | float | None):
        return pkgutil.resolve_name(text)
    if name == "api_version":
        return tuple(map(int, text.split(".")))
    if isinstance(default, bool):
        return msgspec.convert(text, bool, strict=False)
    if isinstance(default, int | float) or name.endswith("_bytes"):
        return msgspec.convert(text, int, strict=False)
    return text  # even if it is a password of digits
