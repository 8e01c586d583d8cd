"""The stars that a site offers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from producers.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_STARS = 1001


@dataclass(frozen=True)
class Scale:
    """Evenly spaced stars from `low` to `high`. A true star may also fall between two of them.

    >>> Scale.parse("1:3:0.5").stars()
    [1.0, 1.5, 2.0, 2.5, 3.0]
    """

    low: float = 1.0
    high: float = 5.0
    step: float = 1.0

    def __post_init__(self) -> None:
        if not (-1e9 <= self.low < self.high <= 1e9 and self.step >= 1e-6):
            raise InputError(
                f"scale {self} needs LOW below HIGH, both within ±1e9, and a STEP of 1e-6 or more"
            )
        steps = (self.high - self.low) / self.step
        if round(steps) < 1 or not math.isclose(steps, round(steps), rel_tol=1e-6):
            raise InputError(
                f"scale {self} does not reach {self.high:g} in steps of {self.step:g}; "
                "give the step, as in 0.5:5:0.5"
            )
        if self.size > MAX_STARS:
            raise InputError(f"scale {self} has over {MAX_STARS} stars; give a larger step")

    @classmethod
    def parse(cls, text: str) -> Scale:
        """Read `LOW:HIGH` or `LOW:HIGH:STEP`."""
        try:
            low, high, *step = map(float, text.split(":", 2))
        except ValueError:
            raise InputError(
                f"scale {text!r} is not LOW:HIGH[:STEP], as in 1:5 or 0.5:5:0.5"
            ) from None
        return cls(low, high, *step)

    @property
    def size(self) -> int:
        """How many stars there are."""
        return round((self.high - self.low) / self.step) + 1

    def stars(self) -> list[float]:
        # Rounding turns 0.30000000000000004 back into the 0.3 that the user meant.
        return [round(self.low + place * self.step, 9) for place in range(self.size)]

    def places(self, stars: NDArray[np.float64]) -> NDArray[np.float64]:
        """0 for the lowest star, 1 for the next, and a fraction for one between two."""
        return (stars - self.low) / self.step

    def __str__(self) -> str:
        step = "" if self.step == 1 else f":{self.step:.12g}"
        return f"{self.low:.12g}:{self.high:.12g}{step}"
