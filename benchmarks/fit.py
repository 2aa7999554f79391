"""One SVM fit against its peers, and how it grows with the rows."""

import tracemalloc
import warnings
from functools import partial

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks import tables
from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.base.arrays import Floats
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Fit, Svm
from churnsift.core.svm.reference import solve_reference

GAP = 1e-8
WALK = 500


def cold_fit(x: Floats, y: Floats, svm: Svm) -> Fit:
    """Setting up is timed too, as it is for the peers."""
    fit = DenseSolver(x, y, np.arange(x.shape[1] + 1), svm).fit(gap=GAP)
    assert fit.gap <= GAP
    return fit


def against_peers() -> None:
    print_header("One fit", "C1", "Loss", "Ours", "Clarabel", "Ratio", "`LinearSVC`", "Ratio")
    for name in ("telco", "card_churn"):
        for label, c1 in tables.C1S.items():
            for loss in ("hinge", "squared"):
                problem = tables.problem(name, c1=c1, loss=loss)
                x, y, svm = problem.dataset.train.x, problem.dataset.train.y, problem.svm
                assert solve_reference(x, y, svm).agrees_with(cold_fit(x, y, svm).objective)
                ours = seconds(partial(cold_fit, x, y, svm), 31)
                clarabel = seconds(partial(solve_reference, x, y, svm), 3)
                kind = "hinge" if loss == "hinge" else "squared_hinge"
                peer = LinearSVC(C=svm.c1, loss=kind, class_weight="balanced", random_state=0)
                with warnings.catch_warnings(action="ignore"):  # it often stops unconverged
                    linear = seconds(partial(peer.fit, x, y), 5)
                times = (f"{1e3 * t:.3g} ms" for t in (ours, clarabel, linear))
                print_row(
                    [
                        f"`{name}`",
                        label,
                        loss,
                        next(times),
                        next(times),
                        f"{clarabel / ours:.0f}×",
                        next(times),
                        f"{linear / ours:.1f}×",
                    ]
                )


def in_a_search() -> None:
    """Warm fits of sets that differ in one attribute, which is how the searches use the solver."""
    print_header("One warm fit", "C1", "Hinge", "Squared", "Ratio")
    for name in ("telco", "card_churn"):
        for label, c1 in tables.C1S.items():
            times = []
            for loss in ("hinge", "squared"):
                solver = tables.problem(name, c1=c1, loss=loss).solver
                flips = np.eye(solver.size)[
                    np.random.default_rng(0).integers(solver.size, size=WALK)
                ]
                sets = [tuple(np.flatnonzero(row)) for row in flips.cumsum(axis=0) % 2 == 0]
                times.append(seconds(lambda s=solver, w=sets: list(map(s.objective, w)), 3) / WALK)
            print_row(
                [
                    f"`{name}`",
                    label,
                    *(f"{1e3 * t:.2f} ms" for t in times),
                    f"{times[0] / times[1]:.1f}×",
                ]
            )


def against_itself() -> None:
    print_header("Made-up rows × 40", "100,000", "1,000,000", "Ratio", "Peak memory / matrix")
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1_000_000, 40))
    x[:, 20:] = x[:, 20:] > 0.5
    y = np.where(x @ rng.normal(size=40) / 4 + rng.logistic(size=len(x)) > 1, 1.0, -1.0)
    for label, c1 in tables.C1S.items():
        times = [
            seconds(partial(cold_fit, x[:rows], y[:rows], Svm(c1 or 20 / rows)), 5)
            for rows in (100_000, 1_000_000)
        ]
        tracemalloc.start()  # the kernels allocate nothing, so NumPy's arrays are all there is
        cold_fit(x, y, Svm(c1 or 20 / len(y)))
        peak = 1 + tracemalloc.get_traced_memory()[1] / x.nbytes  # the matrix itself counts
        tracemalloc.stop()
        cells = (f"{1e3 * t:.0f} ms" for t in times)
        print_row([f"C1 = {label}", *cells, f"{times[1] / times[0]:.1f}×", f"{peak:.1f}×"])


def main() -> None:
    against_peers()
    in_a_search()
    against_itself()
