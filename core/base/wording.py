"""A number or a date as people read it."""

import numpy as np


def show(value: float, kind: str = "number") -> str:
    """A date's value is its days since 1970.

    >>> show(2716.614), show(2020), show(0.000123456), show(365, "date")
    ('2716.61', '2020', '0.0001235', '1971-01-01')
    """
    if kind == "date":
        return str(np.datetime64(int(np.floor(value)), "D"))
    if abs(value) >= 10_000:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.4g}"
    return f"{round(value, 2):g}" if abs(value) >= 10 else f"{value + 0.0:.4g}"
