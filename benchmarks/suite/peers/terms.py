"""A review as the peers learn it: starcast's kinds of term as text, and its star in [-2, 2]."""

import math
import re
from itertools import pairwise

_TAG = re.compile(r"</?[a-z][^<>]*>")
_WORD = re.compile(r"[^\W_]+|[!?/*]")


def terms_of(review):
    """Its distinct words, title words and word pairs, and the value that each of them has."""
    title, text = (_words(review.get(key) or "") for key in ("title", "text"))
    words = title + text
    terms = dict.fromkeys([*words, *map("^".__add__, title), *map("_".join, pairwise(words))])
    return terms, 1 / math.sqrt(len(terms) or 1)


def label_of(star, stars):
    return 4 * (star - 1) / (stars - 1) - 2


def star_of(label, stars):
    return 1 + (label + 2) / 4 * (stars - 1)


def _words(text):
    return _WORD.findall(_TAG.sub(" ", text.lower()))
