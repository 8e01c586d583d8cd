"""The adaptive learner's last layer, which turns scores into a probability for each star.

    P(s) = softmax_s( 2·g₀(s)·h₀ − g₀(s)² + H_s · [h, 1, |h₀|] + η_is )

The first two terms are a bell around the score h₀, so H and the reviewer's habits η start at zero.
They have one row per star on a scale of up to 21. On a finer one their 21 rows are spread over the
*window* where the stars really fall, and each star reads the two rows beside it.
"""

import math
from typing import NamedTuple

from worker.model.compiled import part
from worker.model.learner import Floats, Weights, clip

MAX_HEAD_ROWS = 21
HEAD_RATE = 0.45
HEAD_MEMORY = 0.9999  # AdaGrad forgets, or the head would stop following change
HABIT_RATE = 0.4
WINDOW_DEVIATIONS = 4.0
WINDOW_MEMORY_STARS = 100_000

_COUNT, _MEAN, _VARIANCE = range(3)


class Head(NamedTuple):
    """The head's part of the global row."""

    spread: Weights  # the count, mean and variance of the places learned
    weights: Weights  # H, row after row
    sums: Weights  # AdaGrad's sum for each entry of H


class Habits(NamedTuple):
    """The head's part of a reviewer's row."""

    sum: Weights  # AdaGrad's one sum
    logits: Weights  # η


class Window(NamedTuple):
    """The places over which the targets and the head's rows are spread."""

    first: float
    width: float
    head_rows: int


@part
def head_size(dimensions: int, head_rows: int) -> int:
    return 3 + 2 * head_rows * (dimensions + 2)


@part
def head_of(values: Weights) -> Head:
    entries = (len(values) - 3) // 2
    return Head(values[:3], values[3 : 3 + entries], values[3 + entries :])


def start_head(head: Head, stars: int) -> None:
    # The whole scale, with a count of 0, so that the first star replaces it.
    head.spread[:] = 0, (stars - 1) / 2, ((stars - 1) / (2 * WINDOW_DEVIATIONS)) ** 2
    head.sums[:] = 1


@part
def is_new(head: Head) -> bool:
    return bool(head.spread[_COUNT] == 0)


@part
def copy_weights(source: Head, head: Head) -> None:
    for at in range(len(head.weights)):
        head.weights[at], head.sums[at] = source.weights[at], source.sums[at]


@part
def window_of(head: Head, stars: int) -> Window:
    """The mean ± 4 deviations, widened to a star per head row: all of a scale of up to 21."""
    head_rows = min(stars, MAX_HEAD_ROWS)
    reach = max(WINDOW_DEVIATIONS * math.sqrt(head.spread[_VARIANCE]), (head_rows - 1) / 2)
    first = max(head.spread[_MEAN] - reach, 0.0)
    last = min(head.spread[_MEAN] + reach, stars - 1.0)
    width = max(last - first, head_rows - 1.0)
    return Window(min(first, stars - 1.0 - width), width, head_rows)


@part
def target(window: Window, place: float, dimension: int) -> float:
    """g(t) = (4t − 2, cos 2πt, cos 3πt, …), where t runs from 0 to 1 over the window."""
    t = clip((place - window.first) / window.width, 0.0, 1.0)
    return math.cos((dimension + 1) * math.pi * t) if dimension else 4 * t - 2


@part
def predict(
    head: Head, habits: Habits, window: Window, inputs: Floats, logits: Floats, chances: Floats
) -> float:
    """Fill `chances` with P(s) for the `inputs` [h, 1, |h₀|], and return the mean place."""
    for row in range(window.head_rows):
        logit = habits.logits[row] + 0.0
        for entry in range(len(inputs)):
            logit += head.weights[row * len(inputs) + entry] * inputs[entry]
        logits[row] = logit

    highest = -math.inf
    for star in range(len(chances)):
        g0 = (star - window.first) * (4 / window.width) - 2
        row, share = _rows_beside(window, star)
        learned = (1 - share) * logits[row] + share * logits[row + 1]
        chances[star] = g0 * (2 * inputs[0] - g0) + learned
        highest = max(highest, chances[star])

    total = 0.0
    for star in range(len(chances)):
        chances[star] = math.exp(chances[star] - highest)
        total += chances[star]
    mean = 0.0
    for star in range(len(chances)):
        chances[star] /= total
        mean += star * chances[star]
    return mean


@part
def median(chances: Floats) -> int:
    """The first star at which the cumulative probability reaches a half."""
    star, below = 0, chances[0]
    while below < 0.5:
        star += 1
        below += chances[star]
    return star


@part
def nearest_row(window: Window, place: float) -> int:
    row, share = _rows_beside(window, place)
    return row + (share > 0.5)


@part
def gather_chances(window: Window, chances: Floats, per_row: Floats) -> None:
    """P for each head row. A star between two rows is split between them."""
    per_row[:] = 0
    for star in range(len(chances)):
        _deposit(window, star, chances[star], per_row)


@part
def subtract_star(window: Window, place: float, per_row: Floats) -> None:
    """Turn each head row's P into P − y, the gradient of the log loss."""
    _deposit(window, place, -1.0, per_row)


@part
def learn_head(head: Head, window: Window, inputs: Floats, gradient: Floats, place: float) -> None:
    for row in range(len(gradient)):
        for entry in range(len(inputs)):
            at, slope = row * len(inputs) + entry, gradient[row] * inputs[entry]
            total = 1 + HEAD_MEMORY * (head.sums[at] - 1) + slope * slope
            head.sums[at] = total
            head.weights[at] -= HEAD_RATE * slope / math.sqrt(total)

    spread = head.spread
    spread[_COUNT] = min(spread[_COUNT] + 1, WINDOW_MEMORY_STARS)
    # Or the first stars of a bomb far outside the window would stretch it for a long time.
    distance = clip(place - spread[_MEAN], -window.width, window.width)
    share = 1 / spread[_COUNT]
    spread[_MEAN] += share * distance
    spread[_VARIANCE] = (1 - share) * (spread[_VARIANCE] + share * distance * distance)


@part
def learn_habits(habits: Habits, gradient: Floats) -> None:
    for slope in gradient:
        habits.sum[0] += slope * slope
    rate = HABIT_RATE / math.sqrt(habits.sum[0])
    for row in range(len(gradient)):
        habits.logits[row] -= rate * gradient[row]


@part
def _rows_beside(window: Window, place: float) -> tuple[int, float]:
    """The head row at or below a place, and the share that belongs to the row above it."""
    last = window.head_rows - 1
    position = clip((place - window.first) * (last / window.width), 0.0, float(last))
    row = min(int(position), last - 1)
    return row, position - row


@part
def _deposit(window: Window, place: float, amount: float, per_row: Floats) -> None:
    row, share = _rows_beside(window, place)
    per_row[row] += (1 - share) * amount
    per_row[row + 1] += share * amount
