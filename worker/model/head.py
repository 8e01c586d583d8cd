"""The adaptive learner's last layer, which turns scores into a probability for each star.

    P(s) = softmax_s( 2·g₀(s)·h₀ − g₀(s)² + H_s · [h, 1, |h₀|] + η_is + tilt(s) )

The first two terms are a bell around the score h₀, so H, the reviewer's habits η and the tilt that
the `cues` give start at zero. They have one row per star on a scale of up to 21. On a finer one
their 21 rows are spread over the *window* where the stars really fall, and each star reads the two
rows beside it.
"""

import math
from typing import NamedTuple

import numpy as np

from worker.model.compiled import part
from worker.model.learner import Floats, Weights, clip, copy, dot

MAX_HEAD_ROWS = 21
HEAD_RATE = 0.18
HEAD_MEMORY = np.float32(0.9999)  # AdaGrad forgets, or the head would stop following change
HABIT_RATE = 0.3
WINDOW_DEVIATIONS = 4.0
WINDOW_MEMORY_STARS = 100_000

_COUNT, _MEAN, _VARIANCE = range(3)
_ONE = np.uint64(1)  # numba checks each signed index for counting from the end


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
    copy(source.weights, head.weights)
    copy(source.sums, head.sums)


@part
def window_of(head: Head, stars: int) -> Window:
    """The mean ± 4 deviations, widened to a star per head row: all of a scale of up to 21."""
    head_rows = min(stars, MAX_HEAD_ROWS)
    reach = max(WINDOW_DEVIATIONS * math.sqrt(head.spread[_VARIANCE]), (head_rows - 1) / 2)
    first = max(head.spread[_MEAN] - reach, 0.0)
    last = min(head.spread[_MEAN] + reach, stars - 1.0)
    width = max(last - first, head_rows - 1.0)
    return Window(min(first, stars - 1.0 - width), width, head_rows)


def targets_of(dimensions: int, head_rows: int) -> Floats:
    """[f, row] is g_f, of g = (4t − 2, cos 2πt, cos 3πt, …). t runs from 0 to 1 over the rows."""
    t = np.linspace(0, 1, head_rows)
    return np.array([4 * t - 2, *(np.cos((f + 1) * np.pi * t) for f in range(1, dimensions))])


@part
def read_rows(window: Window, place: float, per_row: Floats) -> float:
    """The value at a place, of what has one for each head row."""
    row, share = _rows_beside(window, place)
    return float((1 - share) * per_row[row] + share * per_row[row + _ONE])


@part
def predict(head: Head, window: Window, inputs: Floats, logits: Floats, chances: Floats) -> float:
    """Fill `chances` with P(s) for the `inputs` [h, 1, |h₀|], and return the mean place.

    `logits` come with η + tilt for each head row.
    """
    for entry, value in enumerate(inputs):
        for row in range(window.head_rows):
            logits[row] += head.weights[np.uint64(row * len(inputs) + entry)] * value

    highest, is_fine = -math.inf, len(chances) > len(logits)
    for star in range(len(chances)):
        g0 = (star - window.first) * (4 / window.width) - 2
        learned = read_rows(window, star, logits) if is_fine else logits[star]
        chances[star] = g0 * (2 * inputs[0] - g0) + learned
        highest = max(highest, chances[star])

    total = 0.0
    for star in range(len(chances)):
        chances[star] = math.exp(chances[star] - highest)
        total += chances[star]
    mean, share = 0.0, 1 / total
    for star in range(len(chances)):
        chances[star] *= share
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
    return int(np.int64(row)) + (share > 0.5)


@part
def gather_chances(window: Window, chances: Floats, per_row: Floats) -> None:
    """P for each head row. A star between two rows is split between them."""
    is_fine = len(chances) > len(per_row)
    for row in range(len(per_row)):
        per_row[row] = 0.0 if is_fine else chances[row]
    for star in range(len(chances) if is_fine else 0):
        _deposit(window, star, chances[star], per_row)


@part
def subtract_star(window: Window, place: float, per_row: Floats) -> None:
    """Turn each head row's P into P − y, the gradient of the log loss."""
    _deposit(window, place, -1.0, per_row)


@part
def descend(
    weights: Weights, sums: Weights, gradient: Floats, inputs: Floats, rate: float, slopes: Weights
) -> None:
    """A step of AdaGrad, for a matrix whose product with the `inputs` has that `gradient`.

    `slopes` is scratch, so that the costly loop is one that the processor can do many at a time.
    """
    for entry, value in enumerate(inputs):
        for row in range(len(gradient)):
            slopes[np.uint64(row * len(inputs) + entry)] = gradient[row] * value
    one, pace = np.float32(1), np.float32(rate)
    for at in range(len(weights)):
        slope = slopes[at]
        total = one + HEAD_MEMORY * (sums[at] - one) + slope * slope
        sums[at] = total
        weights[at] -= pace * slope / np.sqrt(total)


@part
def learn_head(
    head: Head, window: Window, inputs: Floats, gradient: Floats, place: float, slopes: Weights
) -> None:
    descend(head.weights, head.sums, gradient, inputs, HEAD_RATE, slopes)

    spread = head.spread
    spread[_COUNT] = min(spread[_COUNT] + 1, WINDOW_MEMORY_STARS)
    # Or the first stars of a bomb far outside the window would stretch it for a long time.
    distance = clip(place - spread[_MEAN], -window.width, window.width)
    share = 1 / spread[_COUNT]
    spread[_MEAN] += share * distance
    spread[_VARIANCE] = (1 - share) * (spread[_VARIANCE] + share * distance * distance)


@part
def learn_habits(habits: Habits, gradient: Floats) -> None:
    habits.sum[0] += dot(gradient, gradient)
    rate = HABIT_RATE / math.sqrt(habits.sum[0])
    for row in range(len(gradient)):
        habits.logits[row] -= rate * gradient[row]


@part
def _rows_beside(window: Window, place: float) -> tuple[np.uint64, float]:
    """The head row at or below a place, and the share that belongs to the row above it."""
    last = window.head_rows - 1
    position = clip((place - window.first) * (last / window.width), 0.0, float(last))
    row = min(int(position), last - 1)
    return np.uint64(row), position - row


@part
def _deposit(window: Window, place: float, amount: float, per_row: Floats) -> None:
    row, share = _rows_beside(window, place)
    per_row[row] += (1 - share) * amount
    per_row[row + _ONE] += share * amount
