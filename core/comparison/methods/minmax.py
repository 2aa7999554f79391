"""Jiménez-Cordero, Morales and Pineda's min-max selector:

    minimise over γ ≥ 0   λ‖γ‖₁  +  the maximum of the Gaussian SVM's dual

Attributes are ranked by γ. For each count, the widths of the top ones are then learnt again.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry, strongest
from churnsift.core.comparison.methods.gaussian import WIDEST, GaussianSvm, descend
from churnsift.core.selection.problem import SelectionProblem

PRICES = (0.1, 0.03, 0.3)  # λ
FITS, REFITS = 30, 6
NARROWEST = 0.01  # γ of an attribute that is among the top ones


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    svm = GaussianSvm(problem)

    def objective(price: float, gamma: Floats) -> tuple[float, Floats]:
        value, slopes = svm.dual(gamma)
        return value + price * gamma.sum(), slopes + price

    for price in PRICES:
        gamma = descend(partial(objective, price), svm.start, WIDEST, FITS, control)
        ranking = np.where(gamma > 0, gamma, -objective(price, gamma)[1].clip(0))
        for count in counts:
            if control.is_cancelled:
                return
            top = np.isin(range(svm.size), strongest(ranking, count))
            start = top * gamma.clip(NARROWEST)
            widths = descend(partial(objective, price), start, WIDEST, REFITS, control)
            yield svm.entry(top * widths.clip(NARROWEST), f"λ = {price:g}")
