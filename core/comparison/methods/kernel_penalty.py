"""Equation 2 with a Gaussian kernel, after Maldonado, Weber and Basak's KP-SVM:

    minimise over γ ≥ 0   the SVM's optimum  +  C2 Σⱼ (1 − exp(−5√γⱼ))

SVM fits alternate with gradient steps on √γ. The model keeps the widths that it ends with.
"""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.comparison.methods.gaussian import WIDEST, GaussianSvm, descend
from churnsift.core.comparison.methods.tuning import sweep
from churnsift.core.selection.lp_svm.concave import ALPHA
from churnsift.core.selection.problem import SelectionProblem

FIRST_C2 = 0.4  # the optimum for a row is at most 1, so few attributes are worth this
FITS = 20


def entries(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[Entry]:
    svm = GaussianSvm(problem)

    def solve(c2: float) -> Entry:
        def objective(roots: Floats) -> tuple[float, Floats]:
            (value, slopes), rest = svm.dual(roots**2), np.exp(-ALPHA * roots)
            return value + c2 * (1 - rest).sum(), 2 * roots * slopes + c2 * ALPHA * rest

        gamma = descend(objective, np.sqrt(svm.start), WIDEST**0.5, FITS, control) ** 2
        gamma[gamma < 1e-4] = 0.0
        if (count := np.count_nonzero(gamma)) not in counts:  # the sweep wants only its count
            return Entry(int(count), (), lambda x: np.zeros(len(x)))
        return svm.entry(gamma, f"C2 = {c2:.3g}")

    yield from sweep(solve, FIRST_C2, counts, control)
