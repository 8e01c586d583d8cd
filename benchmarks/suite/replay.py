"""`replay` as a whole process: against Vowpal Wabbit and river, and on each kind of dump."""

import json
import sys
from functools import partial

from benchmarks.measure import run, starcast
from benchmarks.suite.inputs import Input
from benchmarks.suite.peers import vowpal
from benchmarks.suite.tables import in_turn, print_comparison, print_comparison_head, rate

RIVER_REVIEWS = 20_000  # It slows as its weights grow in number, so a slice is to its advantage.


def replay(reviews, dump, *flags):
    process = starcast("replay", dump, *flags, "--json")
    summary = json.loads(process.printed)
    return rate(process, summary["rated"] + summary["copies"], reviews.count)


def river(reviews):
    module = "benchmarks.suite.peers.river_model"
    process = run(sys.executable, "-m", module, reviews.jsonl, reviews.stars)
    done, seconds = process.printed.split()
    return rate(process, int(done), reviews.count, float(seconds))


def measure(session):
    def with_vowpal(reviews, **others):
        sides = {
            "ours": partial(replay, reviews, reviews.jsonl, *reviews.streamed),
            "vowpal": partial(vowpal.learn, reviews.vowpal, reviews.count, session.folder),
        }
        return in_turn(session.runs, sides | others)

    print_comparison_head()
    movies = Input("movies", session.copies)
    variants = {
        "with no flags": partial(replay, movies, movies.jsonl),
        "from gzip": partial(replay, movies, movies.gzip, *movies.streamed),
        "from CSV": partial(replay, movies, movies.csv, *movies.streamed),
        "from Parquet": partial(replay, movies, movies.parquet, *movies.streamed),
    }
    few = Input("movies", first=RIVER_REVIEWS)
    samples = with_vowpal(movies, river=partial(river, few), **variants)
    work, ours = f"`replay` of {movies.name}", samples["ours"]
    print_comparison(work, ours, "Vowpal Wabbit", samples["vowpal"], 2)
    print_comparison(work, ours, f"river, on the first {few.count:,}", samples["river"], 75)
    for variant in variants:
        print_comparison(f"The same {variant}", samples[variant], "The first line", ours, 0.5)

    beers = Input("beers", 2 * session.copies)
    samples = with_vowpal(beers)
    work = f"`replay` of {beers.name}"
    print_comparison(work, samples["ours"], "Vowpal Wabbit", samples["vowpal"], 1)
