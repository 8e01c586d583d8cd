"""One replay of a dump, from its settings to its summary and report."""

import logging
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import PurePath
from typing import IO

import numpy as np
from msgspec.structs import asdict, replace

from model_store import model_file
from model_store.memory import MemoryStore
from producers.dump.apart import DumpApart
from producers.dump.row import Row
from producers.timeline import StarDelay
from worker.engine import Engine, Result
from worker.replay.prediction_rows import prediction_rows
from worker.replay.report.record import Record
from worker.replay.run import replay
from worker.replay.start import Bookmark, Start
from worker.replay.stretches import EventClock, Stretch, last_stars, stretches
from worker.scoreboard import SHAPE, Errors, HistoryGroup, Scoreboard
from worker.summary import Summary
from worker.table_file import Write

log = logging.getLogger(__name__)


class ReplaySummary(Summary, frozen=True):
    content_only: bool
    order: str
    copies: int
    running_mean: Errors
    gain: float | None  # in RMSE, over the running mean
    by_history: list[HistoryGroup]


class Trial:
    """For a report, the model's counterpart with or without the reviewer and product rows is
    trained beside it.
    """

    def __init__(
        self,
        dump: DumpApart,
        start: Start,
        delay_s: float,
        horizon_s: float,
        write_predictions: Write | None = None,
        *,
        reports: bool = False,
    ) -> None:
        self._dump, self._horizon_s, self._write_predictions = dump, horizon_s, write_predictions
        self.engine, self._before = start
        self._engines, settings = [self.engine], self.engine.settings
        if reports:
            counterpart = replace(settings, content_only=not settings.content_only)
            self._engines.append(Engine.create(MemoryStore(), counterpart))
        # Into the engines and their results, for a report.
        self._personal, self._content_only = (1, 0) if settings.content_only else (0, 1)
        self._clock = EventClock(self._before.first_s, self._before.now_s)
        self._delay = StarDelay(delay_s, self._before.held_stars)
        self.scoreboard = Scoreboard(np.reshape(self._before.sums, SHAPE))
        self._record = Record(settings.scale)

    def run(self, chunks: Iterable[Sequence[Row]], saved: IO[bytes] | None = None) -> None:
        """The model is `saved` as it is at the last review, from where a later replay goes on."""
        if self._delay.delay_s > self._horizon_s:
            log.warning("--delay is past the --horizon, so each review expires before its star")
        self._play(stretches(chunks, self._clock, self._delay))
        if saved:
            model_file.save(self.engine.store, saved, self._bookmark().encode())
        self._play(last_stars(self._delay))

    def summary(self) -> ReplaySummary:
        engine, dump, scores = self.engine, self._dump, self.scoreboard.scores()
        rejected = engine.tally.rejected + self._before.rejected + dump.rejected
        return ReplaySummary(
            **asdict(replace(engine.summary(), rejected=rejected)),
            content_only=engine.settings.content_only,
            order=dump.order,
            copies=self._before.copies + dump.copies,
            running_mean=scores.running_mean,
            gain=scores.gain,
            by_history=scores.by_history,
        )

    def report(self) -> str:
        """As HTML. The trial must have been made with `reports`."""
        from worker.replay.report.page import replay_page  # Only a report waits for Jinja.

        return replay_page(
            self._record,
            self._engines[self._content_only],
            files=[PurePath(file).name for file in self._dump.files],
            summary=self.summary(),
            delay=timedelta(seconds=self._delay.delay_s),
        )

    def _play(self, some: Iterable[Stretch]) -> None:
        replay(self._engines, some, self._horizon_s, self._watch)

    def _bookmark(self) -> Bookmark:
        return Bookmark(
            first_s=self._clock.first_s,
            now_s=self._clock.now_s,
            held_stars=list(self._delay.held),
            seen=self._dump.seen(),
            sums=self.scoreboard.sums.ravel().tolist(),
            rejected=self._before.rejected + self._dump.rejected,
            copies=self._before.copies + self._dump.copies,
        )

    def _watch(self, stretch: Stretch, results: Sequence[Result]) -> None:
        self.scoreboard.add(results[0].outcomes, self.engine.settings.scale)
        if self._write_predictions:
            self._write_predictions(prediction_rows(stretch, results[0]))
        if self._engines[1:]:
            self._record.add(stretch, results[self._personal], results[self._content_only])
