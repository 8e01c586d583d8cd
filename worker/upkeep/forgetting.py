"""Erases reviewers from a model, in one commit. docs/backups.md says what stays."""

from collections.abc import Collection, Iterator

import msgspec

from model_store.contract import Commit, Erasure, Store
from worker.live.messages import Message, stub
from worker.live.outbox import pack, unpack
from worker.tally import Tally
from worker.waiting import Restored


class Forgotten(msgspec.Struct):
    """How many of each were erased."""

    rows: int
    waiting_reviews: int
    mismatches: int
    unsent_messages: int


class _About(msgspec.Struct):
    """A prediction or a mismatch."""

    reviewer_id: str | None


def forget(store: Store, reviewers: Collection[str]) -> Forgotten:
    """No one else may commit meanwhile."""
    header, _ = store.load()
    rows = sum(map(bool, store.rows("reviewers", list(reviewers))))
    waiting = list(_waiting_reviews(store, reviewers))
    _, (shown,) = store.journals("mismatches")
    mismatches = [entry for entry in shown if _reviewer_of(entry) in reviewers]
    outbox = store.outbox()
    unsent = [message for packed in outbox.values() for message in unpack(packed)]
    theirs = [_is_theirs(message, reviewers) for message in unsent]
    # A dead letter's headers still say where its message is.
    rest = [
        stub(message) if erased else message
        for message, erased in zip(unsent, theirs, strict=True)
        if not erased or message.topic == "dead_letters"
    ]

    tally = Tally.decode(header.tally)
    tally.waiting_reviews -= len(waiting)
    store.commit(
        Commit(
            header._replace(tally=tally.encode()),
            stopped_waiting=waiting,
            learned=list(set(waiting) - store.learned(waiting)),  # so that none comes back
            messages=pack(rest),
            erased=Erasure(reviewers, mismatches, outbox),
        )
    )
    return Forgotten(rows, len(waiting), len(mismatches), sum(theirs))


def _waiting_reviews(store: Store, reviewers: Collection[str]) -> Iterator[bytes]:
    for page in store.every_waiting():
        restored = Restored(page, first=0)
        for key, half in restored.halves.items():
            if half.review is not None and restored.reviews[half.review].reviewer_id in reviewers:
                yield key


def _reviewer_of(encoded: bytes) -> str | None:
    return msgspec.json.decode(encoded, type=_About).reviewer_id


def _is_theirs(message: Message, reviewers: Collection[str]) -> bool:
    """A dead letter may be anything, so any that has a value may be theirs."""
    if message.topic == "dead_letters":
        return bool(message.value)
    return _reviewer_of(message.value) in reviewers
