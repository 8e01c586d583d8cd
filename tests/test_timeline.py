from producers import timeline
from producers.events import Review, Star
from producers.timeline import paced


class FakeTime:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def test_reviews_come_at_their_rate_and_stars_after_their_delay(monkeypatch):
    monkeypatch.setattr(timeline, "time", clock := FakeTime())
    reviews = [Review("a", rating=1), Review("b"), Review("c", rating=3)]
    assert [(clock.now - 100, event) for event in paced(reviews, rate=2, delay_s=0.75)] == [
        (0, Review("a")),
        (0.5, Review("b")),
        (0.75, Star("a", 1)),
        (1, Review("c")),
        (1.75, Star("c", 3)),
    ]


def test_with_no_delay_each_star_follows_its_review():
    events = paced([Review("a", rating=1), Review("b", rating=2)])
    assert list(events) == [Review("a"), Star("a", 1), Review("b"), Star("b", 2)]
