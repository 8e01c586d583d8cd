"""A second stage for a review that has signals, which corrects the scores h of the first.

    h′ = h + Σₛ ( αₛ·xₛ + βₛ + κₛ ⊙ (h − b) )

x is a signal's value in its own deviations from its own mean. β is what having it at all says, and
κ lets it take over from the words. These learn as the other rows do, but from the error of h′,
and the first stage learns as if there were no signals. So one that is missing costs only its gain.
"""

import math
from typing import NamedTuple

import numpy as np

from worker.model.compiled import part
from worker.model.learner import Floats, Indexes, SignalValues, Weights, clip

NOISE, DRIFT = 0.6, 1e-7
VARIANCES = 0.02, 0.01, 0.01  # of α, β and κ at the start
MAX_DEVIATIONS = 4.0  # of x
# A wild value moves the mean and deviation only as one this far out would.
MAX_PULL_DEVIATIONS = 10.0
# Those two lean towards the later values, and so soon forget a wild one among the very first.
RECENCY, MEMORY_VALUES = 4, 10_000
MAX_VALUE = 1e30  # well within float32

_ALPHA, _BETA, _KAPPA = range(3)


class Signal(NamedTuple):
    """The columns of a signal's row: the stored format."""

    history: Weights
    mean: Weights  # as the sum of two, since one float32 cannot tell 10⁹ from 10⁹ + 1
    deviation: Weights
    variances: Weights  # one each for α, β and κ
    weights: Weights  # α, β and κ for the first score, and on


class Given(NamedTuple):
    """One review's signals."""

    rows: Weights  # of its whole batch
    own: Indexes
    values: Floats


def new_signal(d: int) -> Weights:
    row = np.zeros(7 + 3 * d, np.float32)
    signal_of(row).variances[:] = VARIANCES
    return row


@part
def signal_of(row: Weights) -> Signal:
    return Signal(row[0:1], row[1:3], row[3:4], row[4:7], row[7:])


@part
def given_to(review: int, rows: Weights, signals: SignalValues) -> Given:
    first, end = 0, 0
    if len(signals.starts):
        first, end = signals.starts[review], signals.starts[review + 1]
    return Given(rows, signals.row[first:end], signals.value[first:end])


@part
def any_learned(given: Given) -> bool:
    history = 0.0
    for row in given.own:
        history += signal_of(given.rows[row]).history[0]
    return history > 0


@part
def correct(given: Given, h: Floats, b: Weights, corrected: Floats) -> None:
    for f in range(len(b)):
        corrected[f] = h[f]
    for s, row in enumerate(given.own):
        signal = signal_of(given.rows[row])
        x = _standard(signal, given.values[s])
        for f in range(len(b)):
            w = signal.weights[3 * f :]
            corrected[f] += w[_ALPHA] * x + w[_BETA] + w[_KAPPA] * (h[f] - b[f])


@part
def learn(given: Given, h: Floats, b: Weights, errors: Floats) -> None:
    """`errors` are g − h′."""
    total = NOISE  # S
    for s, row in enumerate(given.own):
        signal = signal_of(given.rows[row])
        for k, slope in enumerate((_standard(signal, given.values[s]), 1.0, h[0] - b[0])):
            total += signal.variances[k] * slope * slope

    for s, row in enumerate(given.own):
        signal = signal_of(given.rows[row])
        x = _standard(signal, given.values[s])
        for f in range(len(b)):
            for k, slope in enumerate((x, 1.0, h[f] - b[f])):
                signal.weights[3 * f + k] += signal.variances[k] * slope * errors[f] / total
        for k, slope in enumerate((x, 1.0, h[0] - b[0])):
            # No variance outgrows its start, however long its signal stands still.
            change = DRIFT - (signal.variances[k] * slope) ** 2 / total
            signal.variances[k] = min(signal.variances[k] + change, VARIANCES[k])
        _learn_size(signal, given.values[s])


@part
def _from_mean(signal: Signal, value: float) -> float:
    return float(clip(value, -MAX_VALUE, MAX_VALUE) - signal.mean[0] - signal.mean[1])


@part
def _standard(signal: Signal, value: float) -> float:
    if signal.deviation[0] == 0:
        return 0.0
    return clip(_from_mean(signal, value) / signal.deviation[0], -MAX_DEVIATIONS, MAX_DEVIATIONS)


@part
def _learn_size(signal: Signal, value: float) -> None:
    distance, deviation = _from_mean(signal, value), np.float64(signal.deviation[0])
    if deviation > 0:
        distance = clip(distance, -MAX_PULL_DEVIATIONS * deviation, MAX_PULL_DEVIATIONS * deviation)
    rate = max(RECENCY / (np.float64(signal.history[0]) + RECENCY), 1 / MEMORY_VALUES)
    mean = np.float64(signal.mean[0]) + signal.mean[1] + rate * distance
    signal.mean[0] = mean
    signal.mean[1] = mean - signal.mean[0]
    signal.deviation[0] = math.sqrt((1 - rate) * (deviation**2 + rate * distance**2))
    signal.history[0] += 1
