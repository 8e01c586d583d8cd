"""Settings for a whole process that does nothing but pass large batches along."""

import atexit
import gc
import os
import sys


def tune_for_batches() -> None:
    gc.set_threshold(100_000)  # A batch makes many objects, and no cycles.
    atexit.register(_skip_the_last_collection)
    # Once numpy is imported, OpenBLAS's idle threads would spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # glibc keeps free memory up to twice the largest block that it has freed. Without this one it
    # would give each batch's pages back to the system, and fault them in again for the next.
    bytes(30 << 20)


def _skip_the_last_collection() -> None:
    """It would search every library for cycles."""
    if "triton" not in sys.modules:  # PyTorch's compiler prints all that is left over as leaks.
        gc.freeze()
