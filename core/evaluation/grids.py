"""Round values of C1 and C2 for sliders and heat maps."""

import math
from collections.abc import Sequence

from churnsift.core.settings import TOTAL_C1


def log_grid(low: float, high: float, marks: Sequence[float] = (1, 1.5, 2, 3, 5, 7)) -> list[float]:
    """Round values from the last one below `low` to the first one above `high`.

    >>> log_grid(0.3, 4, (1, 2, 5))
    [0.2, 0.5, 1.0, 2.0, 5.0]
    """
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(high)) + 2)
    values = [float(f"{mark}e{power}") for power in powers for mark in marks]
    first, last = max(v for v in values if v < low), min(v for v in values if v > high)
    return [value for value in values if first <= value <= last]


def c1_grid(training_size: float) -> list[float]:
    """Centred on the default, and reaching beyond 1."""
    default = TOTAL_C1 / training_size
    reach = max(100.0, 2.0 / default)
    values = log_grid(max(default / reach, 1e-8), default * reach, (1, 2, 5))
    return sorted([default, *(v for v in values if not 0.8 < v / default < 1.25)])


def coarse_c1_grid(training_size: float) -> list[float]:
    """Every other value, from two below the default."""
    grid = c1_grid(training_size)
    default = grid.index(TOTAL_C1 / training_size)
    return grid[max(default - 4, default % 2) :: 2]
