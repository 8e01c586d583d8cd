"""The synthetic stream through the real engine, told as it goes."""

from collections.abc import Callable
from itertools import islice

from model_store.memory import MemoryStore
from producers.events import Review
from producers.synthetic import REVIEWERS, synthetic_reviews
from worker.engine import Engine
from worker.settings import Settings
from worker.summary import Summary

_SAMPLE = "The sound is fine. The build is okay for the price."
_WRITERS = {
    "a new reviewer": "someone-new",
    "the harshest reviewer": "reviewer-0",
    "the most generous reviewer": f"reviewer-{REVIEWERS - 1}",
}


def demo(count: int, seed: int, say: Callable[[str], None]) -> Summary:
    engine = Engine.create(MemoryStore(), Settings())
    reviews = synthetic_reviews(count, seed)
    say(f"{count:,} synthetic reviews: each is predicted, and then its star is learned.\n")
    say("  reviews  rolling error")
    # Each stretch doubles the total, as the model learns fastest at first.
    while stretch := list(islice(reviews, min(max(engine.tally.reviews, 100), 50_000))):
        engine.commit(engine.process(engine.prepare(stretch, [0.0] * len(stretch))).commit)
        summary = engine.summary()
        say(f"{summary.reviews:>9,}  {summary.rolling_error()}")

    say(f'\nThe same words, "{_SAMPLE}", from')
    for writer, reviewer_id in _WRITERS.items():
        (prediction,) = engine.predict([Review("", reviewer_id, text=_SAMPLE)])
        history = f"{prediction.reviewer_history} stars learned"
        say(f"  {writer:<27} {prediction.predicted_rating:.2f}  ({history})")
    say("")
    return engine.summary()
