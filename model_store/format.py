"""The version of what is stored, in Redis and in model files alike."""

from model_store.errors import StoreError

# Raise this, with a migration, on any change to the keys, their values, the rows or the terms.
FORMAT = 1


def check_format(found: bytes, description: str) -> None:
    if found != str(FORMAT).encode():
        raise StoreError(
            f"{description} has format {found[:20].decode(errors='replace')}, and this starcast "
            f"reads format {FORMAT}; upgrade starcast"
        )
