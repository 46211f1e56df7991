"""What every numeric method returns: a value, how far off it can be, and how it was found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray

EPS = float(np.finfo(float).eps)
# Floats run out of digits below this, so every probability is uncertain by as much.
FLOOR = 1e-314


class Inconclusive(Exception):
    """Floating point cannot settle the question. The message says why."""


@dataclass(frozen=True)
class Estimate:
    """`error` bounds the distance from `value` to the truth, entry by entry, with the inputs' rounding included."""

    value: Any
    error: Any
    method: str

    def __getitem__(self, index: Any) -> "Estimate":
        value, error = self.value[index], self.error[index]
        if np.ndim(value) == 0:
            value, error = float(value), float(error)
        return Estimate(value, error, self.method)


# Logarithms of zero and overflow far out in a tail are routine here, and are dealt with where they arise.
quiet = np.errstate(all="ignore")
