"""A review as the peers learn it: its terms as text, and its star in [-2, 2]."""

import math
import re
from itertools import pairwise

_TAG = re.compile(r"</?[a-z][^<>]*>")
_WORD = re.compile(r"[^\W_]+|[!?/*]")


def same_terms(review):
    """starcast's own, with its stems and negation, by their rows; and the value that each has."""
    from worker.model.terms import find_terms  # A peer that needs none does not wait for numba.

    rows = find_terms([review.get("title") or ""], [review.get("text") or ""]).rows
    return _valued(list(map(str, rows.tolist())))


def usual_terms(review):
    """Its distinct words, title words and word pairs, as a peer's user would give them."""
    title, text = (_words(review.get(key) or "") for key in ("title", "text"))
    words = title + text
    terms = [*words, *map("^".__add__, title), *map("_".join, pairwise(words))]
    return _valued(dict.fromkeys(terms))


def _valued(terms):
    return terms, 1 / math.sqrt(len(terms) or 1)


def label_of(star, stars):
    return 4 * (star - 1) / (stars - 1) - 2


def star_of(label, stars):
    return 1 + (label + 2) / 4 * (stars - 1)


def _words(text):
    return _WORD.findall(_TAG.sub(" ", text.lower()))
