"""Python's own settings, for a process that moves many reviews."""

import gc
import sys


def tune_for_batches() -> None:
    """Call it after the imports."""
    # Threads hand the GIL back and forth, and by default each would wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # What has been imported stays, and need not be searched again.
    gc.set_threshold(100_000)  # A batch makes many objects, and no cycles.
