"""Progress, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger(__name__)

LOG_EVERY_S = 10


@contextmanager
def bar(
    what: str, total: int | None = None, unit: str = "reviews"
) -> Iterator[Callable[[int], object]]:
    """On a terminal only. Once it has closed, counting does nothing."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm.contrib.logging import tqdm_logging_redirect

    looks: dict[str, Any] = {"unit": f" {unit}", "unit_scale": unit == "reviews", "leave": False}
    with tqdm_logging_redirect(desc=what, total=total, **looks) as shown:
        yield shown.update


@contextmanager
def fits(what: str, total: int) -> Iterator[Callable[[], None]]:
    """They may take an hour, so where there is no terminal for a bar, they are logged."""
    done, logged_s = 0, time.monotonic()

    def one_more() -> None:
        nonlocal done, logged_s
        advance(1)
        done += 1
        if not sys.stderr.isatty() and (done == total or time.monotonic() > logged_s + LOG_EVERY_S):
            log.info("%s: %d of %d fits", what, done, total)
            logged_s = time.monotonic()

    with bar(what, total, "fits") as advance:
        yield one_more
