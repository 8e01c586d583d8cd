"""The order to replay in: by time, and never in one that gives the stars away."""

import logging
import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from producers.dump.row import Row
from producers.dump.spool import Numbers

log = logging.getLogger(__name__)

_IDS = ("review_id", "reviewer_id", "product_id")
# All that is kept of a row in memory while it waits on disk. Ids are hashed.
KEY = np.dtype([("time_s", "f8"), ("star", "f8"), *((field, "u4") for field in _IDS)])
Keys = NDArray[np.void]

_HARMLESS_LIKENESS, _SUSPECT_LIKENESS = 0.1, 0.5


class Order(NamedTuple):
    numbers: Numbers
    how: str


def keys_of(rows: Sequence[Row]) -> Keys:
    keys = np.empty(len(rows), KEY)
    keys["time_s"] = [math.inf if row.time_s is None else row.time_s for row in rows]
    keys["star"] = [math.nan if row.rating is None else row.rating for row in rows]
    for field in _IDS:
        ids = map(str.encode, map(attrgetter(field), rows))
        keys[field] = np.fromiter(map(xxhash.xxh32_intdigest, ids), np.uint32, len(rows))
    return keys


def by_time(keys: Keys) -> Order:
    """Rows with no time come last. Rows with the same time, or none, stay as the file has them,
    unless it has them sorted. They are then shuffled by their ids, so always in the same way.
    """
    numbers = keys["time_s"].argsort(kind="stable")
    times_s = keys["time_s"][numbers]
    moments = (times_s != np.roll(times_s, 1)).cumsum()
    untimed = int(np.isinf(times_s).sum())

    likeness = _likeness_of_neighbours(keys["star"][numbers], moments)
    sorted_by = "star" if likeness > _HARMLESS_LIKENESS else None
    # Times that are missing, or that most rows share, are no order at all.
    blind = numbers[np.isinf(times_s) | (np.bincount(moments)[moments] > len(keys) / 2)]
    for kind in ("product", "reviewer"):
        if not sorted_by and _are_grouped(keys[f"{kind}_id"][blind]):
            sorted_by = kind
    if sorted_by:
        numbers = np.lexsort((keys["review_id"], keys["time_s"]))

    if untimed == len(keys):
        how = f"shuffled, as the file is sorted by {sorted_by}" if sorted_by else "as in the file"
        return Order(numbers, f"{how}; there are no times")
    if _likeness_of_neighbours(keys["star"][numbers], np.zeros_like(moments)) > _SUSPECT_LIKENESS:
        log.warning(
            "in time order the reviews are all but sorted by star, which flatters the error; "
            "if the times are not those of writing, add --column timestamp="
        )
    how = "by time"
    if sorted_by:
        how += f", with ties shuffled, as they are sorted by {sorted_by}"
    if untimed:
        how += f"; the {untimed:,} with no time come last"
    return Order(numbers, how)


def _likeness_of_neighbours(stars: NDArray[np.float64], moments: Numbers) -> float:
    """Their correlation within each moment, less three standard errors.

    By von Neumann's ratio: in a random order, the squared differences between neighbours add up to
    twice the squared deviations from the mean.
    """
    rated = ~np.isnan(stars)
    stars, moments = stars[rated], moments[rated]
    tied = moments[1:] == moments[:-1]
    means = np.bincount(moments, stars) / np.maximum(np.bincount(moments), 1)
    if not tied.any() or (expected := 2 * ((stars - means[moments]) ** 2).sum()) < 1e-9:
        return 0
    correlation = 1 - (np.diff(stars)[tied] ** 2).sum() / expected
    return float(correlation - 3 / math.sqrt(tied.sum()))


def _are_grouped(ids: NDArray[np.uint32]) -> bool:
    """Whether equal ids are neighbours more than halfway from by chance to always."""
    if not len(ids):
        return False
    counts = np.unique(ids, return_counts=True)[1]
    by_chance, always = (counts * (counts - 1.0)).sum() / len(ids), len(ids) - len(counts)
    excess = (ids[1:] == ids[:-1]).sum() - by_chance
    return bool(excess > max((always - by_chance) / 2, 3))
