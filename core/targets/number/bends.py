"""Place knots by a numeric label, which says far more per row than churn does.

A number with few values, such as an hour or a count of policies, gets a knot at each. The few knots
of its pairs then go where the label's average bends, if that is clearly better than even spacing.
"""

from dataclasses import replace

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.weighted import effective_rows
from churnsift.core.features.bases import COARSE_RAMPS, coarse_knots
from churnsift.core.features.encoding import NumberCode

MOST_VALUES, ROWS_A_VALUE = 32, 50
LEAST_GAIN = 20.0  # in variances of the label: far more than chance gives a few free knots


def with_bends(code: NumberCode, numbers: Floats, y: Floats, w: Floats) -> NumberCode:
    """Refine a curve's knots, and choose those of its pairs.

    `numbers` are the attribute's values in training rows, and `y` is the standardised label.
    """
    filled = ~np.isnan(numbers)
    numbers, y, w = numbers[filled].clip(code.knots[0], code.knots[-1]), y[filled], w[filled]
    values = np.unique(numbers)
    if len(code.knots) < len(values) <= min(MOST_VALUES, len(numbers) // ROWS_A_VALUE):
        code = replace(code, knots=tuple(values.tolist()))
    if len(knots := np.array(code.knots)) <= COARSE_RAMPS + 1:
        return code
    nearest = np.searchsorted((knots[:-1] + knots[1:]) / 2, numbers)
    masses = np.bincount(nearest, w, len(knots))
    means = np.bincount(nearest, w * y, len(knots)) / np.maximum(masses, 1e-300)
    rows = masses / w.sum() * effective_rows(w.sum(), float(w @ w))

    def misfit(kept: Floats) -> float:
        return float(rows @ (np.interp(knots, kept, np.interp(kept, knots, means)) - means) ** 2)

    kept = knots
    while len(kept) > COARSE_RAMPS + 1:
        kept = min((np.delete(kept, k) for k in range(1, len(kept) - 1)), key=misfit)
    is_better = misfit(kept) + LEAST_GAIN < misfit(np.array(coarse_knots(code)))
    return replace(code, bends=tuple(kept.tolist())) if is_better else code
