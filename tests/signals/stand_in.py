"""A word counter in a classifier's place, so that all around it is tested without PyTorch.

Run as a module, this is `starcast`. tests/pretrained has the tests of the real one.
"""

import time
from typing import ClassVar

import numpy as np

from worker.cli.main import main
from worker.encoder import signals


class StandIn:
    labels = "bad", "good"
    asked: ClassVar[list[str]] = []

    def __init__(self, name):
        self._seconds = 0.15 * (name == "slow")

    def logits(self, texts):
        self.asked.extend(texts)
        time.sleep(self._seconds)
        return np.array([[text.count("-"), text.count("+")] for text in texts], float)


if __name__ == "__main__":
    signals.Classifier = StandIn
    main()
