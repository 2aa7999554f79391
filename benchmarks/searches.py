"""The two exact searches against their peers, and on one thread against two."""

from functools import partial

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from benchmarks import tables
from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.base.pool import Pool
from churnsift.core.selection.methods import select
from churnsift.core.selection.problem import SelectionProblem

SAMPLED_SETS = 40


def prove(name: str, jobs: int, **settings: object) -> float:
    """Seconds from the encoded table to a finished proof."""
    problem = tables.problem(name, **settings)
    answers = []
    path = problem.settings.method == "lp-svm"
    time = seconds(lambda: answers.append(select(problem, pool=Pool(jobs), path=path)))
    assert answers[0].certificate.proven
    assert all(point.proven for point in answers[0].path)
    return time


def _svc(problem: SelectionProblem) -> SVC:
    return SVC(kernel="linear", C=problem.svm.c1, class_weight="balanced")


def paths() -> None:
    print_header("Every count, proven", "C1", "One thread", "RFE", "Ratio", "Two threads", "Gain")
    for name in ("telco", "card_churn"):
        for label, c1 in tables.C1S.items():
            problem = tables.problem(name, c1=c1)
            train = problem.dataset.train
            rfe = seconds(partial(RFE(_svc(problem), n_features_to_select=1).fit, train.x, train.y))
            one, two = (np.median([prove(name, j, c1=c1) for _ in range(5)]) for j in (1, 2))
            print_row(
                [
                    f"`{name}`",
                    label,
                    f"{one:.2f} s",
                    f"{rfe:.1f} s",
                    f"{rfe / one:.0f}×",
                    f"{two:.2f} s",
                    f"{one / two:.2f}×",
                ]
            )
    for label, c1 in tables.C1S.items():  # long enough for the serial first answer not to count
        one, two = (prove("hr_attrition", jobs, c1=c1) for jobs in (1, 2))
        print_row(
            ["`hr_attrition`", label, f"{one:.1f} s", "", "", f"{two:.1f} s", f"{one / two:.2f}×"]
        )


def _svc_on_every_set(problem: SelectionProblem) -> float:
    """Extrapolated from a uniform sample of the sets. Each is fitted and scored."""
    dataset, rng = problem.dataset, np.random.default_rng(0)
    times = []
    for chosen in rng.random((SAMPLED_SETS, problem.solver.size)) < 0.5:
        columns = dataset.encoding.columns(np.flatnonzero(chosen).tolist())
        train, held = dataset.train.x[:, columns], dataset.validation.x[:, columns]
        times.append(
            seconds(lambda x=train, v=held: _svc(problem).fit(x, dataset.train.y).predict(v))
        )
    return float(np.mean(times)) * 2**problem.solver.size


def bilevel() -> None:
    print_header(
        "Bilevel proof", "C1", "One thread", "`SVC` on every set", "Ratio", "Two threads", "Gain"
    )
    for label, c1 in tables.C1S.items():
        peer = _svc_on_every_set(tables.problem("telco", c1=c1))
        one, two = (prove("telco", jobs, c1=c1, method="bilevel") for jobs in (1, 2))
        print_row(
            [
                "`telco`, 524,288 sets",
                label,
                f"{one:.0f} s",
                f"{peer / 3600:.0f} hours",
                f"{peer / one:,.0f}×",
                f"{two:.0f} s",
                f"{one / two:.2f}×",
            ]
        )


def main() -> None:
    paths()
    bilevel()
