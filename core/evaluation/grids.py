"""Round values of C1, ε and the bilevel price, for sliders and for the default models."""

import math
from collections.abc import Sequence

from churnsift.core.settings import TOTAL_C1


def log_grid(low: float, high: float, marks: Sequence[float]) -> list[float]:
    """Round values from the last one below `low` to the first one above `high`.

    >>> log_grid(0.3, 4, (1, 2, 5))
    [0.2, 0.5, 1.0, 2.0, 5.0]
    """
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(high)) + 2)
    values = [float(f"{mark}e{power}") for power in powers for mark in marks]
    first, last = max(v for v in values if v < low), min(v for v in values if v > high)
    return [value for value in values if first <= value <= last]


EPSILONS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
# The bilevel selector's prices of an attribute, on a score that runs from 0 to 1.
PRICES = (0.0, 5e-4, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.007, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1)


def c1_grid(training_size: float) -> list[float]:
    """The C1 slider's steps: from below a hundredth of the default to beyond 2."""
    default = TOTAL_C1 / training_size
    values = log_grid(max(default / 100, 1e-8), max(100 * default, 2.0), (1, 2, 5))
    return sorted([default, *(v for v in values if not 0.8 < v / default < 1.25)])


def nearest_c1(training_size: float, multiple: float) -> float:
    """The slider's step that is closest to a multiple of the default C1."""
    wanted = multiple * TOTAL_C1 / training_size
    return min(c1_grid(training_size), key=lambda c1: abs(math.log(c1 / wanted)))
