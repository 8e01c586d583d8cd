"""A model file may come from anywhere, and the kernels check no bounds. So all of it is checked."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from model_store.contract import FINGERPRINT_BYTES
from model_store.memory import MemoryStore
from model_store.model_file import ModelFile, Part
from producers.errors import InputError
from worker.model.learner import PROBABILITIES
from worker.monitor.state import MonitorState
from worker.offsets import Offsets
from worker.predictor import Predictor
from worker.waiting import Restored


class CheckedFile(ModelFile):
    """Its checksums show that it is as written, and this that it was written as a model."""

    def _read_all_but_the_parts(self) -> None:
        super()._read_all_but_the_parts()
        try:
            self._predictor = Predictor(self.header, self.terms, lambda kind, ids: ())
        except InputError as error:
            raise ValueError(error) from None
        self.settings, self.tally = self._predictor.settings, self._predictor.tally
        self.offsets = Offsets.decode(self.header.offsets)
        MonitorState.decode(self.header.monitor)
        _require(self._predictor.fits({}), "its terms do not fit its settings")
        _require_finite(self.terms.data, self.header.shared_row)

    def parts(self) -> Iterator[Part]:
        numbers = PROBABILITIES + self.settings.scale.size
        with self.explaining():
            for part in super().parts():
                rows = {kind: some.values() for kind, some in part.rows.items()}
                _require(self._predictor.fits(rows), "its rows do not fit its settings")
                _require_finite(*map(b"".join, rows.values()))
                halves = Restored(part.waiting, first=0)
                fits = len(halves.predictions) == numbers * len(halves.reviews)
                _require(fits, "its waiting reviews do not fit its scale")
                sizes = set(map(len, [*part.learned, *part.waiting]))
                _require(sizes <= {FINGERPRINT_BYTES}, "a fingerprint has the wrong size")
                yield part


class Loaded(NamedTuple):
    store: MemoryStore
    file: CheckedFile  # closed


def load(path: Path) -> Loaded:
    with closing(CheckedFile(path)) as file:
        store = MemoryStore(file.description)
        store.create(file.header, file.terms)
        for part in file.parts():
            part.add_to(store, file.header)
    return Loaded(store, file)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _require_finite(*packed: bytes | memoryview) -> None:
    finite = (np.isfinite(np.frombuffer(weights, np.float32)).all() for weights in packed)
    _require(all(finite), "a weight is not a finite number")
