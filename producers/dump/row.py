"""A review as a dump holds it."""

from datetime import UTC, datetime

from producers.events import Review


class Row(Review, array_like=True, gc=False):
    """Ids and words that it lacks are empty. `timestamp` is as written, and means `time_s`."""

    time_s: float | None = None
    file: str = ""
    line: int = 0

    def iso_time(self) -> str | None:
        if self.time_s is None:
            return None
        return datetime.fromtimestamp(self.time_s, UTC).isoformat().replace("+00:00", "Z")

    def review(self) -> Review:
        """As it is published."""
        ids = self.review_id, self.reviewer_id or None, self.product_id or None
        return Review(
            *ids, self.title or None, self.text, self.iso_time(), self.rating, self.signals
        )
