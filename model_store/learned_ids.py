"""The set of learned reviews, packed into the fields of one Redis hash.

A Redis set would spend several times a fingerprint's size on each. Here each field is a bucket of
fingerprints, end to end. By linear hashing, one bucket is split for every `PER_BUCKET` added, so
buckets stay small however large the set grows.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from model_store.contract import FINGERPRINT_BYTES

PER_BUCKET = 16

ReadBuckets = Callable[[Sequence[int]], list[bytes | None]]
Numbers = NDArray[np.int64]

_KEY = np.dtype(f"V{FINGERPRINT_BYTES}")
_NUMBER = np.dtype({"names": ["number"], "formats": [">i8"], "itemsize": FINGERPRINT_BYTES})


def find(read: ReadBuckets, size: int, keys: Sequence[bytes]) -> set[bytes]:
    """Those of the keys that are in a set of `size`."""
    addresses = _addresses(_numbers(b"".join(keys)), size).tolist()
    distinct = list(set(addresses))
    buckets = map(dict(zip(distinct, read(distinct), strict=True)).get, addresses)
    return {key for key, bucket in zip(keys, buckets, strict=True) if bucket and key in bucket}


def add(read: ReadBuckets, size: int, keys: Collection[bytes]) -> dict[int, bytes]:
    """The buckets to write so that a set of `size` gains these new keys."""
    new_size, new = size + len(keys), b"".join(keys)
    to_split = np.arange(_bucket_count(size), _bucket_count(new_size))
    touched = list(set(_addresses(np.concatenate([to_split, _numbers(new)]), size).tolist()))
    stored = b"".join(filter(None, read(touched)))
    return dict.fromkeys(touched, b"") | _in_buckets(stored + new, new_size)


def keys_in(bucket: bytes) -> list[bytes]:
    keys: list[bytes] = np.frombuffer(bucket, _KEY).tolist()
    return keys


def _in_buckets(keys: bytes, size: int) -> dict[int, bytes]:
    addresses = _addresses(_numbers(keys), size)
    order = addresses.argsort(kind="stable")
    ordered = np.frombuffer(keys, _KEY)[order].tobytes()
    distinct, counts = np.unique(addresses, return_counts=True)
    ends = (counts.cumsum() * FINGERPRINT_BYTES).tolist()
    buckets = map(ordered.__getitem__, map(slice, [0, *ends], ends, strict=False))
    return dict(zip(distinct.tolist(), buckets, strict=True))


def _numbers(keys: bytes) -> Numbers:
    return np.frombuffer(keys, _NUMBER)["number"].astype(np.int64)


def _bucket_count(size: int) -> int:
    return 1 + size // PER_BUCKET


def _addresses(numbers: Numbers, size: int) -> Numbers:
    """Each number's low bits: one fewer of them if they name a bucket not yet split off."""
    count = _bucket_count(size)
    mask = (1 << count.bit_length()) - 1
    return np.where(numbers & mask < count, numbers & mask, numbers & (mask >> 1))
