"""The default's error, against the best of Vowpal Wabbit's settings for each stream and figure.

Vowpal Wabbit gets the reviews that `replay` kept, in the order that it took them. Each side
predicts a review before it learns its star.
"""

import os
from pathlib import Path

import numpy as np

from benchmarks.measure import read_reviews, starcast
from benchmarks.streams import STARS, print_row
from benchmarks.suite.peers import vowpal
from benchmarks.suite.peers.terms import same_terms, star_of, usual_terms
from benchmarks.suite.tables import print_head, verdict

TARGET_GAINS = np.array([0.1, 0.2])


def errors(stars, ratings, whole_stars):
    """The RMSE and the star MAE."""
    return np.array([np.sqrt(np.mean((ratings - stars) ** 2)), np.mean(abs(whole_stars - stars))])


def of_both(stream, folder, terms_of):
    """Ours, and Vowpal Wabbit's with each setting."""
    written, tokenised, labels = (folder / f"accuracy.{kind}" for kind in ("jsonl", "vw", "txt"))
    dump = Path(os.environ["STARCAST_DATA"], f"{stream}.jsonl.gz")
    starcast("replay", dump, "--predictions", written)
    reviews = read_reviews(written)
    columns = "rating", "predicted_rating", "predicted_star"
    stars, *ours = (np.array([review[key] for review in reviews]) for key in columns)
    vowpal.write(tokenised, [reviews], STARS[stream], terms_of)
    theirs = []
    for setting in vowpal.SETTINGS:
        vowpal.learn(tokenised, len(reviews), folder, setting, "--predictions", labels)
        ratings = star_of(np.loadtxt(labels).clip(-2, 2), STARS[stream])
        theirs.append(errors(stars, ratings, ratings.round()))
    return errors(stars, *ours), np.array(theirs)


def measure(session):
    _compare(session, "Vowpal Wabbit on words and pairs", usual_terms)
    _compare(session, "Vowpal Wabbit on starcast's terms", same_terms)


def _compare(session, peer, terms_of):
    print_head("RMSE / star MAE", "starcast", peer, "Gain", "Its best settings")
    gains = []
    for stream in STARS:
        ours, theirs = of_both(stream, session.folder, terms_of)
        best = theirs.min(axis=0)
        gains.append(1 - ours / best)
        settings = " / ".join(
            f"`{vowpal.SETTINGS[n] or 'defaults'}`" for n in theirs.argmin(axis=0)
        )
        figures = _pair(ours, ".3f"), _pair(best, ".3f"), _pair(gains[-1], ".1%")
        print_row(f"`{stream}`", *figures, settings)
    mean = np.mean(gains, axis=0)
    print_row("Mean", "", "", _pair(mean, ".1%"), "")
    print_row("Target", "", "", _pair(TARGET_GAINS, ".0%"), "")
    print_row("Result", "", "", " / ".join(map(verdict, mean >= TARGET_GAINS)), "")


def _pair(values, style):
    return " / ".join(format(value, style) for value in values)
