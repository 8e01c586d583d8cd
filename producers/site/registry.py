"""Schemas from a registry with Confluent's API."""

import json
import logging
import ssl
import time
from collections.abc import Mapping
from typing import Any

import fastavro
import httpx
import msgspec

from producers.errors import Away, BadMessage, InputError

PREFIX = "STARCAST_SCHEMA_REGISTRY_"
TIMEOUT_S = 5.0
MISS_KEPT_S = 10.0  # or each message with an unknown id would cost a request
_NOT_FOUND = 40401, 40402, 40403  # no such subject, version or schema
_MAX_ID = 2**31 - 1


class _Reference(msgspec.Struct):
    subject: str
    version: int


class _Entry(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str = "AVRO"
    references: list[_Reference] = []


class _Refusal(msgspec.Struct):
    error_code: int


class Registry:
    """A schema never changes under its id, so each is fetched once."""

    def __init__(self, url: str, environment: Mapping[str, str]) -> None:
        def variable(name: str) -> str:
            return environment.get(PREFIX + name, "").strip()

        try:
            given = httpx.URL(url)
            if given.scheme not in ("http", "https") or not given.host:
                raise httpx.InvalidURL("")
            tls = ssl.create_default_context(cafile=variable("CAFILE") or None)
            if variable("CERTFILE"):
                tls.load_cert_chain(variable("CERTFILE"), variable("KEYFILE") or None)
        except httpx.InvalidURL:
            raise InputError("--schema-registry is not a URL such as https://HOST:8081") from None
        except OSError as error:
            raise InputError(f"a file that {PREFIX}*FILE names cannot be used: {error}") from None
        logging.getLogger("httpx").setLevel(logging.WARNING)  # It would log each request.
        self.url = str(given.copy_with(userinfo=b"")).rstrip("/")
        login = variable("USER") or given.username, variable("PASSWORD") or given.password
        token = variable("TOKEN")
        self._request: dict[str, Any] = {
            "auth": login if any(login) else None,
            "headers": {"Authorization": f"Bearer {token}".encode()} if token else {},
            "verify": tls,
            "timeout": TIMEOUT_S,
        }
        self._schemas: dict[int, Any] = {}
        self._misses: dict[int, str] = {}
        self._misses_since_s = 0.0

    def avro_schema(self, number: int) -> Any:
        """Parsed for fastavro, or None if it is a JSON Schema."""
        if number in self._schemas:
            return self._schemas[number]
        if time.monotonic() - self._misses_since_s > MISS_KEPT_S:
            self._misses, self._misses_since_s = {}, time.monotonic()
        if number not in self._misses:
            try:
                self._schemas[number] = self._fetch(number)
                return self._schemas[number]
            except BadMessage as error:
                self._misses[number] = f"its schema, {number}, {error}"
        raise BadMessage(self._misses[number])

    def _fetch(self, number: int) -> Any:
        if number > _MAX_ID:
            raise BadMessage("is in no registry")
        entry = self._get(f"schemas/ids/{number}")
        if entry.schema_type == "JSON":
            return None
        if entry.schema_type != "AVRO":
            raise BadMessage(
                f"is {entry.schema_type.title()!r}, which is not supported; Avro and JSON are"
            )
        try:
            return self._parse(entry, {}, set())
        except (fastavro.schema.SchemaParseException, ValueError, TypeError, KeyError) as error:
            raise BadMessage(f"is not valid Avro ({error!r:.200})") from None

    def _parse(self, entry: _Entry, named: dict[str, Any], fetched: set[str]) -> Any:
        for reference in entry.references:
            subject = reference.subject.replace("%", "%25").replace("/", "%2F")
            if (path := f"subjects/{subject}/versions/{reference.version}") not in fetched:
                fetched.add(path)
                self._parse(self._get(f"{path}?deleted=true"), named, fetched)
        schema = json.loads(entry.schema, object_hook=_with_plain_type)
        return fastavro.parse_schema(schema, named, _ignore_default_error=True)

    def _get(self, path: str) -> _Entry:
        """Only the registry's own word that there is no such schema counts against a message."""
        try:
            reply = httpx.get(f"{self.url}/{path}", **self._request)
            if reply.status_code in (401, 403):
                raise InputError(
                    f"the schema registry at {self.url} refuses this user (HTTP "
                    f"{reply.status_code}); set {PREFIX}USER and _PASSWORD, or _TOKEN"
                )
            if reply.is_success:
                return msgspec.json.decode(reply.content, type=_Entry)
            cause = f"HTTP {reply.status_code}"
            if reply.status_code == 404:
                refusal = msgspec.json.decode(reply.content, type=_Refusal)
                if refusal.error_code in _NOT_FOUND:
                    raise BadMessage(f"is not in the registry at {self.url}")
        except httpx.LocalProtocolError:  # Its text would show the token.
            raise InputError(f"{PREFIX}TOKEN has a character that no header may have") from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
        except ValueError:
            cause = "its answer is not a registry's"
        raise Away(f"the schema registry at {self.url} is not available ({cause})")


def _with_plain_type(part: dict[str, Any]) -> dict[str, Any]:
    """A date out of Python's range, in a field that is not used, must not cost a review."""
    if part.get("logicalType") != "decimal":
        part.pop("logicalType", None)
    return part
