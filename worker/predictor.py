"""A model that is only asked: it finds terms, reads rows and runs the learner."""

import functools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from model_store.contract import Header, RowKind, Store, TermTable
from model_store.errors import StoreError
from producers.events import Review, id_text
from worker.model.adaptive import AdaptiveLearner
from worker.model.content_only import ContentOnly
from worker.model.learner import (
    PROBABILITIES,
    VERSION,
    Flags,
    Floats,
    Learner,
    Steps,
)
from worker.model.paper import PaperLearner
from worker.model.terms import TERM_ROWS, Terms, find_terms
from worker.predictions import Prediction, Translator
from worker.row_set import BatchRows, ReadRows, new_row
from worker.settings import Settings
from worker.tally import Tally

# No more is read or stored, which bounds what a batch of small stars brings back from the store.
MAX_TITLE_CHARACTERS, MAX_TEXT_CHARACTERS = 1000, 30_000


class Predictor:
    def __init__(self, header: Header, table: TermTable, read_rows: ReadRows) -> None:
        self.header, self.table, self._read_rows = header, table, read_rows
        self.settings = Settings.decode(header.settings)
        self.tally = Tally.decode(header.tally)
        self.learner = learner_for(self.settings)
        self._shared = self.learner.open_shared(np.frombuffer(header.shared_row, np.float32))
        self._translator = Translator(self.settings.scale)

    @staticmethod
    def latest(store: Store, reviews: Sequence[Review]) -> Predictor:
        """Of the store's latest commit, with only the rows that these reviews name."""
        ids: dict[RowKind, Sequence[str]] = {
            "reviewers": list({id_text(review.reviewer_id) for review in reviews}),
            "products": list({id_text(review.product_id) for review in reviews}),
            "signals": list({name for review in reviews for name in review.signals or ()}),
        }
        header, table, rows = store.view(ids)
        predictor = Predictor(header, table, lambda kind, some: map(rows[kind].get, some))
        if not predictor.fits({kind: map(rows[kind].get, some) for kind, some in ids.items()}):
            raise StoreError(f"{store.description} is damaged: its rows do not fit its settings")
        return predictor

    def predict(self, reviews: Sequence[Review], terms: Terms | None = None) -> list[Prediction]:
        """What the model says now, of the signals that are there. Nothing is learned or remembered.

        `terms` stand in for those of the reviews' words.
        """
        reviews, count = list(map(as_read, reviews)), len(reviews)
        numbers = self._blank_predictions(count)
        numbers[:, VERSION] = self.tally.rated
        steps = Steps(np.arange(count), np.ones(count, bool), np.full(count, np.nan))
        self._take_steps(reviews, terms or self._find_terms(reviews), steps, numbers)
        return self._translator.predictions(reviews, numbers)

    def fits(self, rows: Mapping[RowKind, Iterable[bytes | None]]) -> bool:
        """Whether these and its own have the sizes that its settings give. No kernel checks."""
        return (
            self.table.shape == (TERM_ROWS, self.settings.dimensions + 1)
            and self._shared.shape == self.learner.new_shared.shape
            and all(
                len(row) == new_row(self.learner, kind).nbytes
                for kind, some in rows.items()
                for row in filter(None, some)
            )
        )

    def _take_steps(
        self, reviews: Sequence[Review], terms: Terms, steps: Steps, numbers: Floats
    ) -> tuple[BatchRows, Flags]:
        own = BatchRows(self._read_rows, reviews, self.learner)
        bombed = self.learner.run(
            own.rows(self.table, self._shared), own.columns(terms), steps, numbers
        )
        return own, bombed

    def _find_terms(self, reviews: Sequence[Review]) -> Terms:
        return terms_of(reviews, phrases=self.learner.reads_phrases)

    def _blank_predictions(self, count: int) -> Floats:
        return np.zeros((count, PROBABILITIES + self.settings.scale.size))


def as_read(review: Review) -> Review:
    title, text = review.title or "", review.text or ""
    if len(title) > MAX_TITLE_CHARACTERS or len(text) > MAX_TEXT_CHARACTERS:
        return replace(review, title=title[:MAX_TITLE_CHARACTERS], text=text[:MAX_TEXT_CHARACTERS])
    return review


def terms_of(reviews: Sequence[Review], *, phrases: bool) -> Terms:
    titles = [review.title or "" for review in reviews]
    return find_terms(titles, [review.text or "" for review in reviews], phrases=phrases)


@functools.lru_cache(maxsize=8)
def learner_for(settings: Settings) -> Learner:
    learner: Learner = (
        PaperLearner(settings.dimensions)
        if settings.learner == "paper"
        else AdaptiveLearner(settings.dimensions, settings.scale.size)
    )
    return ContentOnly(learner) if settings.content_only else learner
