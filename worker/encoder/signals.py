"""Gives reviews an encoder's signals, unless they have them."""

import functools
import logging
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import PurePath

import numpy as np
from msgspec.structs import replace

from producers.errors import InputError
from producers.events import MAX_SIGNALS, Review, numbers_of
from worker.encoder.classifier import Classifier
from worker.model.learner import Floats
from worker.model.text import without_html
from worker.model.titles import title_as_written
from worker.predictor import as_read

log = logging.getLogger(__name__)

# As many as may be scored between two signs of life. The longest take half a second a core.
BATCH_REVIEWS = 16
MAX_LABELS = MAX_SIGNALS // 2
# The last bits of a score depend on the other texts in its batch, and on the machine.
_DECIMALS = 3


class Encoder:
    """The classifier is loaded when a review first needs it."""

    def __init__(self, name: str) -> None:
        self._name = name
        # A copy in a folder of the same name, on any machine, gives the same signals.
        self._prefix = PurePath(name).name[-60:]
        self.main_signal = f"{self._prefix}:score"
        self._latest: dict[str, dict[str, float]] = {}  # A report's second model asks again.

    @functools.cached_property
    def classifier(self) -> Classifier:
        log.info("loading the encoder %r", self._name)
        classifier = Classifier(self._name)
        if len(classifier.labels) > MAX_LABELS:
            raise InputError(f"the encoder {self._name!r} has over {MAX_LABELS} labels")
        return classifier

    def lacking(self, reviews: Sequence[Review]) -> dict[int, str]:
        """The text to score, for each review that has words and no score."""
        texts = (
            (number, _text_of(review))
            for number, review in enumerate(reviews)
            if self.main_signal not in numbers_of(review.signals)
        )
        return {number: text for number, text in texts if text}

    def encode(self, reviews: Sequence[Review]) -> list[Review]:
        encoded, texts = list(reviews), self.lacking(reviews)
        scored = {text: self._latest.get(text, {}) for text in texts.values()}
        if new := [text for text, signals in scored.items() if not signals]:
            scored.update(zip(new, map(self._signals, self.classifier.logits(new)), strict=True))
        for number, text in texts.items():
            own = reviews[number].signals or {}
            encoded[number] = replace(reviews[number], signals={**own, **scored[text]})
        self._latest = scored
        return encoded

    def _signals(self, logits: Floats) -> dict[str, float]:
        """The mean label's number, and each label's log probability. Of a regression, its value."""
        if len(logits) == 1:
            return {self.main_signal: round(float(logits[0]), _DECIMALS)}
        logs = logits - np.logaddexp.reduce(logits)
        values = np.array([np.exp(logs) @ np.arange(len(logs)), *logs]).round(_DECIMALS).tolist()
        names = [self.main_signal, *(f"{self._prefix}:{label}" for label in range(len(logs)))]
        return dict(zip(names, values, strict=True))


@functools.lru_cache(maxsize=1)
def encoder_of(name: str) -> Encoder:
    return Encoder(name)


def load_ahead(name: str | None) -> None:
    """So that its faults show at the start. Without the extra, `encode` may do all the scoring."""
    if name and find_spec("transformers"):
        _ = encoder_of(name).classifier


def _text_of(review: Review) -> str:
    review = as_read(review)
    parts = title_as_written(review.title or ""), review.text or ""
    return ". ".join(filter(None, (without_html(part).strip() for part in parts)))
