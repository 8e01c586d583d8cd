"""The set of learned reviews, packed into the fields of one Redis hash.

A Redis set would spend several times a fingerprint's size on each. Here each field is a bucket of
fingerprints, end to end. By linear hashing, one bucket is split for every `PER_BUCKET` added, so
buckets stay small however large the set grows.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from model_store.contract import FINGERPRINT_BYTES

PER_BUCKET = 16

ReadBuckets = Callable[[Sequence[int]], list[bytes | None]]


def find(read: ReadBuckets, size: int, keys: Sequence[bytes]) -> set[bytes]:
    """Those of the keys that are in a set of `size`."""
    buckets = read(_addresses(list(map(_number, keys)), size))
    return {key for key, bucket in zip(keys, buckets, strict=True) if bucket and key in bucket}


def add(read: ReadBuckets, size: int, keys: Collection[bytes]) -> dict[int, bytes]:
    """The buckets to write so that a set of `size` gains these new keys."""
    new_size = size + len(keys)
    to_split = set(_addresses(range(_bucket_count(size), _bucket_count(new_size)), size))
    touched = list(to_split.union(_addresses(list(map(_number, keys)), size)))

    buckets: defaultdict[int, bytes] = defaultdict(bytes)
    homeless = list(keys)
    for address, stored in zip(touched, read(touched), strict=True):
        bucket = stored or b""
        if address in to_split:
            homeless += keys_in(bucket)
            bucket = b""
        buckets[address] = bucket
    addresses = _addresses(list(map(_number, homeless)), new_size)
    for key, address in zip(homeless, addresses, strict=True):
        buckets[address] += key
    return buckets


def keys_in(bucket: bytes) -> list[bytes]:
    starts = range(0, len(bucket), FINGERPRINT_BYTES)
    return [bucket[start : start + FINGERPRINT_BYTES] for start in starts]


def _number(key: bytes) -> int:
    return int.from_bytes(key[:8])


def _bucket_count(size: int) -> int:
    return 1 + size // PER_BUCKET


def _addresses(numbers: Sequence[int], size: int) -> list[int]:
    """Each number's low bits: one fewer of them if they name a bucket not yet split off."""
    count = _bucket_count(size)
    mask = (1 << count.bit_length()) - 1
    return [n & mask if n & mask < count else n & (mask >> 1) for n in numbers]
