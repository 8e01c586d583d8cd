"""Vowpal Wabbit's native learner, on text that is already tokenised."""

import json
import re
import sys

from benchmarks.measure import run
from benchmarks.suite.peers.terms import label_of, same_terms
from benchmarks.suite.tables import rate

# The first is the one that is timed: it is among the most accurate, and does the least work.
SETTINGS = [
    "--adaptive -l 0.2",
    "--adaptive --invariant -l 0.35",
    "--adaptive -l 0.1",
    "--adaptive -l 0.35",
    "--adaptive --invariant -l 0.2",
    "--adaptive --invariant -l 0.6",
    "",
    "--adaptive --invariant -l 0.35 --loss_function quantile",
    "--adaptive --invariant -l 0.7 --loss_function quantile",
    "--adaptive -l 0.2 -q ut",
    "--adaptive -l 0.2 --lrq up4",
    "--adaptive -l 0.2 --nn 3 --inpass",
]

_RESERVED = re.compile(r"[\s:|]")


def write(path, copies, stars, terms_of=same_terms):
    """Each of the copies is a list of the same texts, so they are tokenised once."""
    texts = None
    with path.open("w", encoding="utf-8") as file:
        for reviews in copies:
            texts = texts or [_text(*terms_of(review)) for review in reviews]
            for review, text in zip(reviews, texts, strict=True):
                who, what = (_RESERVED.sub("_", review[k]) for k in ("reviewer_id", "product_id"))
                file.write(f"{label_of(review['rating'], stars):.6g} |u {who} |p {what} {text}\n")


def learn(path, count, folder, setting=SETTINGS[0], *more):
    """Predict and then learn each of `count` lines. Gives the rate."""
    metrics = folder / "vowpal.json"
    options = "--quiet", "-b", 24, *setting.split(), "--extra_metrics", metrics, *more
    process = run(sys.executable, "-m", "vowpalwabbit", "-d", path, *options)
    counts = json.loads(metrics.read_text())["extra_metrics"]
    return rate(process, counts["total_learn_calls"], count)


def _text(terms, value):
    return f"|t:{value:.5g} {' '.join(terms)}"  # One value for all is the fastest to parse.
