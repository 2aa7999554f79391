"""LP-SVM as its paper solves it, equation 2:

    minimise  ½‖w‖² + Σᵢ cᵢ·lossᵢ + C2 Σⱼ costⱼ (1 − exp(−α vⱼ)),   vⱼ = Σ|w| over attribute j

The concave term is linearised again and again, starting from the plain SVM, until w converges to
a local optimum. The model keeps those weights, and is not refitted on its attributes.
"""

import math
import time
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.problem import Candidate, PathPoint, Selection, SelectionProblem
from churnsift.core.selection.selector import FIRST_SECONDS
from churnsift.core.svm.base_solver import SLOW
from churnsift.core.svm.fit import Fit, Subset, subset_of
from churnsift.core.svm.penalised import solve_penalised

ALPHA = 5.0
ITERATIONS = 50
LONGEST = 64  # a sweep lowers C2 until this many attributes are in
SWEEP = 60  # the most values of C2 that a sweep tries
_screened: WeakKeyDictionary[SelectionProblem, Subset] = WeakKeyDictionary()


def _start(problem: SelectionProblem) -> Candidate:
    """The plain SVM or, where that is slow, the SVM on the attributes that screening keeps."""
    solver, rules = problem.solver, problem.rules
    if solver.effort(rules.allowed) < SLOW:
        return problem.candidate(rules.allowed)
    if problem not in _screened:
        _screened[problem] = screening.screen(solver, rules)
    return problem.candidate(_screened[problem])


def descend(problem: SelectionProblem, c2: float, control: Control) -> Candidate:
    """The local optimum of equation 2 at this C2, or the last iterate if cancelled."""
    rules, solver, data = problem.rules, problem.solver, problem.solver.data
    allowed = problem.dataset.encoding.columns(rules.allowed)
    start = problem.candidate(rules.required).fit
    with scope(control.at_least(FIRST_SECONDS)):
        start = _start(problem).fit
    theta = np.concatenate([[start.intercept + start.weights @ data.centre[1:]], start.weights])
    prices = c2 * np.array(rules.costs)
    prices[list(rules.required)] = 0.0
    # No weight withstands a steeper slope than this, and a bounded one is kinder to the solver.
    steepest = 4 * len(data.cost) * data.cost.max() * data.std[1:] + 1e-9
    for step in range(ITERATIONS):
        sizes = solver.sum_by_attribute(np.abs(theta[1:]))
        slopes = np.repeat(prices * ALPHA * np.exp(-ALPHA * sizes), solver.widths)
        slopes, last = np.minimum(slopes, steepest), theta
        with scope(control.at_least(FIRST_SECONDS if step == 0 else 0.0)):
            theta = solve_penalised(data, allowed, slopes, theta)
        if np.abs((theta - last) * data.std)[1:].max() <= 1e-5 or control.is_cancelled:
            break
    weights = solver.with_allowed_signs(theta[1:])
    intercept = float(theta[0] - theta @ data.centre)
    used = subset_of(solver.sum_by_attribute(np.abs(weights)) != 0)
    train = problem.dataset.train
    objective = problem.svm.objective(weights, train.x @ weights + intercept, train.y, train.w)
    fit = Fit(used, weights, intercept, objective, 0.0)
    return problem.evaluated(tuple(sorted({*used, *rules.required})), fit)


def sweep(problem: SelectionProblem, control: Control, lowest: float = 0.0) -> list[Candidate]:
    """Allowed models of as many sizes as C2 gives, smallest first. Some sizes never occur."""
    rules = problem.rules
    empty = problem.candidate(rules.required)
    c2 = 10 * empty.fit.objective / min((cost for cost in rules.costs if cost), default=1.0)
    c2, floor = max(c2, 2 * lowest), max(lowest, c2 * 1e-9)
    tried, first = {c2: empty}, control.at_least(FIRST_SECONDS)
    while c2 > floor and len(tried[c2].attributes) < min(rules.most, LONGEST):
        if (budget := control if tried[c2].attributes else first).is_cancelled:
            break
        c2 = max(c2 / 5, floor)
        control.report(f"Trying C2 = {c2:.3g}", len(tried) / SWEEP)
        tried[c2] = descend(problem, c2, budget)
    while len(tried) < SWEEP and not control.is_cancelled:
        values = sorted(tried)
        gaps = [
            (math.log(b / a) / (1 + len(tried[b].attributes)), math.sqrt(a * b))
            for a, b in pairwise(values)
            if b > 1.03 * a
            and len(tried[b].attributes) < min(len(tried[a].attributes) - 1, rules.most)
        ]
        if not gaps:
            break
        c2 = max(gaps)[1]
        tried[c2] = descend(problem, c2, control)
        control.report(f"Trying C2 = {c2:.3g}", len(tried) / SWEEP)
    best: dict[int, Candidate] = {}
    for model in sorted(tried.values(), key=lambda model: -model.fit.objective):
        if rules.allows(model.attributes):
            best[rules.units_of(model.attributes)] = model
    return [best[units] for units in sorted(best)]


def solve(problem: SelectionProblem, control: Control, whole: bool = False) -> Selection:
    """Select at the problem's C2, or from a sweep of C2. With `whole`, add the sweep's path."""
    settings, rules, start = problem.settings, problem.rules, time.perf_counter()
    path: tuple[PathPoint, ...] = ()
    model = None if settings.c2 is None else descend(problem, settings.c2, control)
    if model is not None and not rules.allows(model.attributes):
        model = sweep(problem, control, settings.c2 or 0.0)[-1]
    if model is None or whole:
        models = sweep(problem, control)
        models = [m for m in models if m.attributes] or models
        size_of = len if rules.even else rules.cost_of
        path = tuple(PathPoint(size_of(m.attributes), m, None, False) for m in models)
        model = model or (path[-1] if settings.fixes_size else problem.pick(path)).model
    certificate = Certificate(
        proven=False,
        claim="Nothing is proven: the concave method finds a local optimum of an approximation.",
        value=model.fit.objective + (settings.c2 or 0.0) * rules.cost_of(model.attributes),
        bound=None,
        ended=control.reason if control.is_cancelled else "local optimum",
    )
    return Selection(model, certificate, time.perf_counter() - start, path)
