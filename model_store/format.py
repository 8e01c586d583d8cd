"""The version of what is stored, in Redis and in model files alike."""

from model_store.errors import StoreError

# Raise this, with a migration, on any change to the keys, their values, the rows or the terms.
FORMAT = 2
# Format 1 has a shorter global row, which the learner extends. The next commit makes it format 2.
_READABLE = b"1", b"2"


def check_format(found: bytes, description: str) -> None:
    if found not in _READABLE:
        raise StoreError(
            f"{description} has format {found[:20].decode(errors='replace')}, and this starcast "
            f"reads formats up to {FORMAT}; upgrade starcast"
        )
