"""The columns of the adaptive learner's rows and their starting values: the stored format."""

from typing import NamedTuple

import numpy as np

from worker.model import cues
from worker.model.bombing import Watch
from worker.model.compiled import part
from worker.model.head import Habits, Head, head_of, head_size, start_head
from worker.model.learner import HISTORY, Weights


class Offsets(NamedTuple):
    """What a reviewer (a), a product (c) or the whole site (b) adds to every score."""

    variance: Weights  # one for all of the values
    values: Weights


class Party(NamedTuple):
    """A reviewer or a product. A reviewer's row goes on with its habits, a product's its watch."""

    history: Weights
    offsets: Offsets
    factors: Weights  # u or v
    factor_variances: Weights


class Shared(NamedTuple):
    history: Weights  # Like any float32 count, it stops at 2²⁴.
    offsets: Offsets
    usual: Weights  # each head row's share of the recent stars
    head: Head
    signal_head: Head  # for the reviews that have signals
    cues: cues.Cues  # last, as format 1 had none


@part
def party_of(row: Weights, d: int) -> Party:
    offsets = Offsets(row[1:2], row[2 : 2 + d])
    return Party(row[HISTORY:1], offsets, row[2 + d : 2 + 2 * d], row[2 + 2 * d : 2 + 3 * d])


@part
def habits_of(reviewer_row: Weights, d: int) -> Habits:
    return Habits(reviewer_row[2 + 3 * d : 3 + 3 * d], reviewer_row[3 + 3 * d :])


@part
def watch_of(product_row: Weights) -> Watch:
    return Watch(product_row[-3:-2], product_row[-2:-1], product_row[-1:])


@part
def shared_of(row: Weights, d: int, head_rows: int) -> Shared:
    offsets, rest = Offsets(row[1:2], row[2 : 2 + d]), row[2 + d :]
    size = head_size(d, head_rows)
    second, last = head_rows + size, head_rows + 2 * size
    heads, tail = (head_of(rest[head_rows:second]), head_of(rest[second:last])), rest[last:]
    return Shared(
        row[HISTORY:1], offsets, rest[:head_rows], heads[0], heads[1], cues.cues_of(tail, d)
    )


def new_reviewer(d: int, head_rows: int) -> Weights:
    row = np.zeros(3 + 3 * d + head_rows, np.float32)
    reviewer = party_of(row, d)
    reviewer.offsets.variance[:] = 0.1
    reviewer.factor_variances[:] = 0.02
    habits_of(row, d).sum[:] = 1
    return row


def new_product(d: int) -> Weights:
    row = np.zeros(2 + 3 * d + len(Watch._fields), np.float32)
    product = party_of(row, d)
    product.offsets.variance[:] = 0.045
    product.factors[:] = 1  # At 0, u and v would give each other no gradient.
    product.factor_variances[:] = 0.1
    return row


def new_shared(d: int, head_rows: int, stars: int) -> Weights:
    row = np.zeros(2 + d + head_rows + 2 * head_size(d, head_rows) + cues.size_of(d), np.float32)
    shared = shared_of(row, d, head_rows)
    shared.offsets.variance[:] = 1
    shared.usual[:] = 1 / head_rows
    start_head(shared.head, stars)
    shared.cues.tilt.sums[:] = shared.cues.signal_tilt.sums[:] = 1
    return row
