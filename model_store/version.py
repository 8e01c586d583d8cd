"""A model's version: its count of commits, and a random token.

The count alone would not do: after a failover, Redis may reach the same count again.
"""

import secrets


def new_version(count: int) -> str:
    return f"{count}-{secrets.token_hex(8)}"


def count_of(version: str) -> int:
    return int(version.partition("-")[0])
