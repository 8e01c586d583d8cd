"""Puts a model file in Redis: built beside the present model, and swapped in at the end."""

import logging
from contextlib import ExitStack, suppress
from typing import Literal

from msgspec.structs import replace

from model_store.contract import Header
from model_store.draft import Draft
from model_store.errors import Doubt, StoreError
from model_store.model_file import Part
from model_store.redis_store import RedisStore
from producers.errors import InputError
from worker.offsets import Offsets
from worker.settings import Settings
from worker.tally import Tally
from worker.upkeep.checked_file import CheckedFile

log = logging.getLogger(__name__)

# What became of the offsets and the join: the file's, those that were there, the file's if a worker
# then finds that it reads the same topics, or none at all.
Outcome = Literal["restored", "kept", "to be confirmed", "empty"]


def import_model(file: CheckedFile, store: RedisStore, *, replaces: bool) -> Outcome:
    store.check_server()
    draft = Draft(store)
    with ExitStack() as stack:
        _check_may_write(draft, store, replaces)  # before a learner is disturbed
        stack.enter_context(store.lease.borrowed())
        _check_may_write(draft, store, replaces)
        present = _present_header(store) if replaces else None
        outcome = _outcome(file.offsets, Offsets.decode(present.offsets if present else b""))
        kept = present if outcome == "kept" else None
        header = _header(file, outcome, kept)

        draft.discard()
        stack.callback(_discard, draft)
        draft.create(header, file.terms)
        draft.load()
        for part in file.parts():
            if outcome in ("kept", "empty"):  # The file's halves would wait for nothing here.
                part = replace(part, waiting={}, messages=b"")
            part.add_to(draft, header)
        for keys in store.every_learned() if kept else ():
            Part(learned=keys).add_to(draft, header)
        try:
            draft.take_the_models_place(keeps_join=bool(kept))
        except Doubt as error:
            raise Doubt(f"{error}; the model is now the old or the new one, whole") from None
    return outcome


def _check_may_write(draft: Draft, store: RedisStore, replaces: bool) -> None:
    if not replaces and draft.has_a_model_to_replace():
        raise InputError(f"there is a {store.description} already; add --replace to overwrite it")


def _present_header(store: RedisStore) -> Header | None:
    try:
        return store.load()[0] if store.header() else None
    except Doubt:
        raise
    except StoreError as error:
        log.warning("nothing is kept of the present model: %s", str(error).partition(";")[0])
        return None


def _outcome(filed: Offsets, present: Offsets) -> Outcome:
    if present.topics and not present.imported:
        return "restored" if filed.are_in(present.ids()) else "kept"
    return "to be confirmed" if filed.topics else "empty"


def _header(file: CheckedFile, outcome: Outcome, kept: Header | None) -> Header:
    if outcome in ("restored", "to be confirmed"):
        offsets = replace(file.offsets, imported=outcome != "restored")
        return file.header._replace(offsets=offsets.encode())

    join = Tally.decode(kept.tally) if kept else Tally()
    scale = Settings.decode(kept.settings).scale if kept else file.settings.scale
    if scale != file.settings.scale and join.pending:
        raise InputError(
            f"the file's scale is {file.settings.scale}, and {join.pending:,} reviews or stars are "
            f"waiting on the scale {scale}; make it with --scale {scale}, or use another --name"
        )
    tally = replace(
        file.tally, waiting_reviews=join.waiting_reviews, waiting_stars=join.waiting_stars
    )
    return file.header._replace(tally=tally.encode(), offsets=kept.offsets if kept else b"")


def _discard(draft: Draft) -> None:
    with suppress(StoreError):  # The next holder of the lease does it.
        draft.discard()
