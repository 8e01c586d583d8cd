"""The worker: the model, the engine around it, the Kafka loop and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worker.api import Model, Prediction, Summary

__all__ = ["Model", "Prediction", "Summary"]


def __getattr__(name: str) -> object:
    # On first use, so that `starcast --help` and `status` do not wait for numba.
    if name in __all__:
        return getattr(import_module("worker.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
