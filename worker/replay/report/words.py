"""The words that move a prediction most."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from producers.events import Review
from worker.engine import Engine
from worker.model.text import clean, word_spans

WORDS_SHOWN = 15
# A word that fewer reviews use has a weight that says little.
_LEAST_REVIEWS, _LEAST_SHARE = 3, 0.002
_MOST_CANDIDATES = 10_000
_MAX_WORD_CHARACTERS = 30


class Word(NamedTuple):
    text: str
    stars: float  # what it alone adds to the rating predicted for an empty review


def telling_words(engine: Engine, texts: Sequence[str]) -> tuple[list[Word], list[Word]]:
    """The most positive and the most negative. The model keeps only hashes, so the candidates are
    taken from the texts and put to it.
    """
    used = Counter[str]()
    for text in texts:
        read = clean(text).lower()
        used.update({read[start:end] for start, end in word_spans(read)})
    least = max(_LEAST_REVIEWS, math.ceil(_LEAST_SHARE * len(texts)))
    common = sorted(
        (word for word, n in used.items() if n >= least and len(word) <= _MAX_WORD_CHARACTERS),
        key=lambda word: (-used[word], word),
    )[:_MOST_CANDIDATES]
    empty, *predictions = engine.predict([Review("", text=word) for word in ["", *common]])
    effects = (prediction.text_rating - empty.text_rating for prediction in predictions)
    words = sorted(map(Word, common, effects, strict=True), key=lambda word: word.stars)
    positive = [word for word in reversed(words) if word.stars > 0]
    return positive[:WORDS_SHOWN], [word for word in words if word.stars < 0][:WORDS_SHOWN]
