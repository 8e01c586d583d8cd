"""One replay of a dump, from its settings to its summary and report."""

import logging
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import PurePath

from msgspec.structs import asdict, replace

from model_store.memory import MemoryStore
from producers.dump.reader import Dump
from producers.dump.row import Row
from worker.engine import Engine, Result
from worker.replay.prediction_rows import prediction_rows
from worker.replay.run import replay
from worker.replay.stretches import Stretch, stretches
from worker.report.record import Record
from worker.scoreboard import Errors, HistoryGroup, Scoreboard
from worker.settings import Settings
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
        dump: Dump,
        settings: Settings,
        delay_s: float,
        horizon_s: float,
        write_predictions: Write | None = None,
        *,
        reports: bool = False,
    ) -> None:
        self._dump, self._delay_s, self._horizon_s = dump, delay_s, horizon_s
        self._write_predictions = write_predictions
        self.store = MemoryStore()
        self.engine = Engine.create(self.store, settings)
        self._engines = [self.engine]
        if reports:
            counterpart = replace(settings, content_only=not settings.content_only)
            self._engines.append(Engine.create(MemoryStore(), counterpart))
        # Into the engines and their results, for a report.
        self._personal, self._content_only = (1, 0) if settings.content_only else (0, 1)
        self._scoreboard = Scoreboard()
        self._record = Record(settings.scale)

    def run(self, chunks: Iterable[Sequence[Row]]) -> None:
        if self._delay_s > self._horizon_s:
            log.warning("--delay is past the --horizon, so each review expires before its star")
        replay(self._engines, stretches(chunks, self._delay_s), self._horizon_s, self._watch)

    def summary(self) -> ReplaySummary:
        engine, dump, scores = self.engine, self._dump, self._scoreboard.scores()
        summary = replace(engine.summary(), rejected=dump.rejected)
        return ReplaySummary(
            **asdict(summary),
            content_only=engine.settings.content_only,
            order=dump.order,
            copies=dump.copies,
            running_mean=scores.running_mean,
            gain=scores.gain,
            by_history=scores.by_history,
        )

    def report(self) -> str:
        """As HTML. The trial must have been made with `reports`."""
        from worker.report.page import replay_page  # Only a report waits for Jinja.

        return replay_page(
            self._record,
            self._engines[self._content_only],
            files=[PurePath(file).name for file in self._dump.files],
            summary=self.summary(),
            delay=timedelta(seconds=self._delay_s),
        )

    def _watch(self, stretch: Stretch, results: Sequence[Result]) -> None:
        self._scoreboard.add(results[0].outcomes, self.engine.settings.scale)
        if self._write_predictions:
            self._write_predictions(prediction_rows(stretch, results[0]))
        if self._engines[1:]:
            self._record.add(stretch, results[self._personal], results[self._content_only])
