"""The topics' latest messages as a worker would understand them, and the fields that they lack."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec
from kafka import KafkaAdminClient, OffsetSpec

from producers.cluster import Cluster, Topic, offsets_at, partitions_of
from producers.dump import columns
from producers.dump.layouts.page import page_of_records
from producers.errors import BadMessage, InputError
from producers.events import Deletion, Review, Star
from producers.site.message import ABSENT, Message
from producers.site.reader import Reader
from producers.site.where import as_written
from worker.live import messages, record_batches
from worker.live.check.findings import Example, Findings, Kind
from worker.live.merge import Record
from worker.live.rejections import commonest

SAMPLED_PER_TOPIC, SAMPLING_S = 500, 10.0
EXAMPLES_PER_KIND = 2

_KINDS: dict[type, Kind] = {Review: "review", Star: "star", Deletion: "deletion"}
_EXPECTED = "review_id", "reviewer_id", "product_id", "title", "text", "rating"


def latest_records(
    cluster: Cluster, admin: KafkaAdminClient, topics: Mapping[str, Topic]
) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = {name: [] for name in topics}
    firsts = offsets_at(admin, partitions_of(topics), OffsetSpec.EARLIEST)
    ends = offsets_at(admin, firsts, OffsetSpec.LATEST)
    if not (unread := [each for each in firsts if firsts[each] < ends[each]]):
        return records
    deadline_s = time.monotonic() + SAMPLING_S
    with cluster.consumer() as consumer:
        record_batches.guard(consumer)
        consumer.assign(unread)
        for each in unread:
            share = max(SAMPLED_PER_TOPIC // topics[each.topic].partitions, 2)
            consumer.seek(each, max(firsts[each], ends[each] - share))
        while unread and time.monotonic() < deadline_s:
            for each, fetched in consumer.poll(100).items():
                records[each.topic] += [one for one in fetched if one.offset < ends[each]]
            unread = [each for each in unread if consumer.position(each) < ends[each]]
    return records


def check_messages(
    records: Mapping[str, Sequence[Record]], reader: Reader, findings: Findings
) -> None:
    everything: list[Example] = []
    for topic, sample in records.items():
        examples = [_understood(record, reader) for record in reversed(sample)]
        everything += examples
        findings.counts[topic] = counts = dict(Counter(example.kind for example in examples))
        for kind in counts:
            findings.examples += [each for each in examples if each.kind == kind][
                :EXAMPLES_PER_KIND
            ]
        if reasons := [each.fields["reason"] for each in examples if each.kind == "rejected"]:
            mostly = 2 * len(reasons) > len(examples) - counts.get("skipped", 0)
            (findings.problems if mostly else findings.notes).append(
                f"{len(reasons)} of the messages of {topic} are rejected: {commonest(reasons)}"
            )
        if opened := list(_opened(sample, reader)):
            findings.problems += _unmet_conditions(topic, opened, reader)
        if topic == reader.reviews.topic and opened:
            selected = list(filter(reader.reviews.where.selects, opened))
            _check_fields(selected, reader, "star" in counts, findings)

    if any(each.kind == "review" for each in everything) and not any(
        "rating" in each.fields for each in everything
    ):
        findings.notes.append("none of these messages has a star, so they would teach nothing")


def _understood(record: Record, reader: Reader) -> Example:
    at = f"{record.topic}:{record.partition}:{record.offset}"
    events, dead_letters, verdicts = messages.read([record], reader)
    if dead_letters:
        return Example(at, "rejected", {"reason": verdicts[0][1]})
    if not events:
        return Example(at, "skipped", {})
    return Example(at, _KINDS[type(events[0])], msgspec.to_builtins(events[0]))


def _opened(records: Sequence[Record], reader: Reader) -> Iterator[Message]:
    for record in records:
        with suppress(BadMessage):
            if (message := reader.open(record.key, record.value)) and not message.deleted:
                yield message


def _unmet_conditions(topic: str, opened: Sequence[Message], reader: Reader) -> Iterator[str]:
    for side, flag in (reader.reviews, "--reviews-where"), (reader.stars, "--ratings-where"):
        if side.topic == topic and not any(map(side.where.selects, opened)):
            seen = (f"{name} is {_values(name, opened) or 'absent'}" for name in side.where)
            yield f"{flag} selects none of the messages of {topic}, where {'; '.join(seen)}"


def _values(name: str, opened: Sequence[Message]) -> str:
    return columns.listed(list({as_written(message.get(name)): 0 for message in opened}))


def _check_fields(
    opened: Sequence[Message], reader: Reader, has_stars: bool, findings: Findings
) -> None:
    """Each that no review has, with the field that `replay` would take for it."""
    if not opened:
        return
    given, rows = reader.reviews.columns.names, [message.row for message in opened]
    names = {field: field for field in _EXPECTED} | given
    missing = {
        field: name
        for field, name in names.items()
        if name and all(message.get(name) is ABSENT for message in opened)
    }
    page = page_of_records(rows, range(len(rows)))
    free, likely = [name for name in page.names if name not in names.values()], {}
    with suppress(InputError):
        likely = columns.choose(free, dict.fromkeys(names.keys() - missing, ""), page.column)
    if "rating" not in likely and (has_stars or not reader.stars_are_in_reviews):
        missing.pop("rating", None)  # It comes by itself.
    for field, name in missing.items():
        lack = f"no review has the field {name!r}" + f", for its {field}" * (name != field)
        if field in likely:
            findings.problems.append(f"{lack}; add {columns.flag(field, likely[field])}")
        elif field in given or field in ("review_id", "text"):
            findings.problems.append(f"{lack}; they have {columns.listed(page.names)}")
        elif field in ("reviewer_id", "product_id"):
            findings.notes.append(f"{lack}, so the model will learn without it")
