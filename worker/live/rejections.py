"""Notices when nearly all of a topic's messages are bad, as after a bad deploy upstream."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from producers.errors import InputError
from worker.live.merge import Record

WINDOW, MOST_BAD = 200, 189  # of one topic's latest messages, not counting the skipped ones

_PARTICULARS = re.compile(r"'.*'|\".*\"|[\d.]+")

# A message, and what is wrong with it or else None.
Verdict = tuple[Record, str | None]


class Paused(InputError):
    """The worker does not go on until the offsets have had more than these `moves`."""

    def __init__(self, text: str, moves: int) -> None:
        super().__init__(text)
        self.moves = moves


class Flood(NamedTuple):
    first: Record  # of its bad messages that are not committed
    cause: str

    def pause(self, moves: int) -> Paused:
        topic, partition, offset = self.first.topic, self.first.partition, self.first.offset
        return Paused(
            f"paused before offset {offset} of {topic}, partition {partition}: {self.cause}. "
            "Either fix the options (see `starcast run --check`) and restart; or move past "
            f"them with `starcast seek TIME|latest --topic {topic}`; or, to take them as they are, "
            "run once with your usual options and --accept-loss --drain",
            moves,
        )


def watch(
    recent: Mapping[str, int], verdicts: Sequence[Verdict]
) -> tuple[dict[str, int], Flood | None]:
    """`recent` has a bit for each of a topic's latest messages, set if it was bad.

    Returns those bits after the verdicts, and the first flood among them.
    """
    bits, flood = dict(recent), None
    if not bits and not any(reason for _, reason in verdicts):
        return bits, flood
    for number, (record, reason) in enumerate(verdicts):
        latest = (bits.get(record.topic, 0) << 1 | bool(reason)) % (1 << WINDOW)
        bits[record.topic] = latest
        if reason and not flood and latest.bit_count() > MOST_BAD:
            own = [each for each in verdicts[: number + 1] if each[0].topic == record.topic]
            flood = _flood(own[-WINDOW:])
    return {topic: latest for topic, latest in bits.items() if latest}, flood


def commonest(reasons: Sequence[str]) -> str:
    """An example of the commonest kind.

    >>> commonest(["no value", "rating 9 is off the scale", "rating 7.5 is off the scale"])
    'rating 9 is off the scale'
    """
    kinds = [_PARTICULARS.sub("", reason) for reason in reasons]
    return reasons[kinds.index(Counter(kinds).most_common(1)[0][0])]


def _flood(window: Sequence[Verdict]) -> Flood:
    bad = [(record, reason) for record, reason in window if reason]
    reason = commonest([reason for _, reason in bad])
    return Flood(bad[0][0], f"{MOST_BAD + 1} of its last {WINDOW} messages are bad ({reason})")
