"""The budgeted MILP, after the idea of Labbé, Martínez-Merino and Rodríguez-Chía.

    minimise  ‖w‖₁ + Σᵢ cᵢ·hingeᵢ   with   Σ|w| over attribute j ≤ M·uⱼ,   Σ uⱼ ≤ k,   u binary

Backward elimination gives each count a first solution, of objective U. No model's hinge term is
below L, that of the unpenalised fit on all attributes, so a better one has ‖w‖₁ ≤ U − L = M.
C1 is tuned on the first solutions, so that the time goes to one MILP a count.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo

from churnsift.core.base.control import Control
from churnsift.core.base.errors import SizeError
from churnsift.core.comparison.methods.base import (
    Counts,
    FittedModel,
    attribute_norms,
    linear_model,
    strongest,
    tuning_key,
)
from churnsift.core.comparison.methods.l1_svm import L1Fit, L1Svm
from churnsift.core.comparison.methods.tuning import c1_setting, with_each_c1
from churnsift.core.selection.kkt.highs import PYOMO, Milp
from churnsift.core.selection.kkt.model import dot
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset, subset_of

C1_MULTIPLES = (10.0, 1.0, 100.0)  # ‖w‖₁ holds small weights back harder than ½‖w‖² does
MOST_CELLS = 1_000_000  # Pyomo makes an object of each
GAP = 1e-6


class BudgetedMilp:
    """The MILP at one C1, with the best solution so far for each count."""

    def __init__(self, problem: SelectionProblem) -> None:
        train = problem.dataset.train
        self.problem, self.costs = problem, problem.svm.row_costs(train.y, train.w)
        self.svm = L1Svm(train, self.costs)
        self.fits: dict[int, L1Fit] = {}
        self.proven: set[int] = set()

    def _fit(self, attributes: Subset, control: Control) -> L1Fit | None:
        encoding = self.problem.dataset.encoding
        prices = np.full(encoding.starts[-1], math.inf)
        prices[encoding.columns(attributes)] = 1.0
        return self.svm.solve(prices, control)

    def eliminate(self, counts: Counts, control: Control) -> None:
        """Find each count's first solution by backward elimination."""
        fit = unlimited = self._fit(self.problem.rules.allowed, control)
        for count in reversed(counts):
            while fit:
                norms = attribute_norms(self.problem, fit.weights)
                if (used := int(np.count_nonzero(norms))) <= count:
                    break
                fewer = used - max(1, (used - count) // 3)
                fit = self._fit(strongest(norms, fewer), control)
            if fit is None:
                return
            self.fits[count] = fit
            if fit is unlimited:
                self.proven.add(count)

    def _pyomo_model(self) -> pyo.ConcreteModel:
        train, starts = self.problem.dataset.train, self.problem.dataset.encoding.starts
        rows, columns, attributes = map(range, (*train.x.shape, len(starts) - 1))
        model = pyo.ConcreteModel()
        model.w, model.b, model.k = pyo.Var(columns), pyo.Var(), pyo.Var()
        model.v, model.xi = pyo.Var(columns, bounds=(0, None)), pyo.Var(rows, bounds=(0, None))
        model.u = pyo.Var(attributes, domain=pyo.Binary)
        signed = train.x * train.y[:, None]
        model.margin = pyo.Constraint(
            rows, rule=lambda m, i: dot(signed[i], m.w) + float(train.y[i]) * m.b + m.xi[i] >= 1
        )
        model.size = pyo.Constraint(columns, (1, -1), rule=lambda m, k, s: s * m.w[k] <= m.v[k])
        model.switch = pyo.Constraint(  # M is set for each count
            attributes,
            rule=lambda m, j: sum(m.v[k] for k in range(starts[j], starts[j + 1])) - m.u[j] <= 0,
        )
        model.budget = pyo.Constraint(expr=sum(model.u.values()) <= model.k)
        model.cost = pyo.Objective(expr=sum(model.v.values()) + dot(self.costs, model.xi))
        return model

    def improve(self, control: Control) -> None:
        """Solve the MILP for each unproven count, with an even share of the time that is left."""
        unproven, train = sorted(set(self.fits) - self.proven), self.problem.dataset.train
        unpenalised = self.svm.solve(np.zeros(train.x.shape[1]), control) if unproven else None
        if unpenalised is None:
            return
        with PYOMO:
            model = self._pyomo_model()
        milp = Milp(model, mip_rel_gap=GAP)
        for done, count in enumerate(unproven):
            # A smaller count's solution is one for this count too.
            fit = min((f for k, f in self.fits.items() if k <= count), key=lambda f: f.objective)
            self.fits[count], big_m = fit, (fit.objective - unpenalised.objective) * (1 + GAP) + GAP
            milp.limit([model.k], count, count)
            for j in model.u:
                milp.set_coefficient(model.switch[j], model.u[j], -big_m)
            start = np.zeros(milp.size)
            for variable, values in (
                (model.w, fit.weights),
                (model.v, np.abs(fit.weights)),
                (model.b, fit.intercept),
                (model.xi, np.maximum(0, 1 - train.y * (train.x @ fit.weights + fit.intercept))),
                (model.u, attribute_norms(self.problem, fit.weights) > 0),
                (model.k, count),
            ):
                start[milp.positions(variable.values())] = values
            turn = control.within(control.seconds_left / (len(unproven) - done), quiet=True)
            outcome = milp.solve(turn, start)
            if outcome.values is not None and outcome.objective < fit.objective * (1 - GAP):
                used = outcome.values[milp.positions(model.u.values())] > 0.5
                # Fitted again, as a uⱼ within HiGHS's tolerance of 0 lets a little weight through.
                self.fits[count] = self._fit(subset_of(used), Control()) or fit
            if outcome.optimal and self.fits[count].objective <= outcome.bound * (1 + 10 * GAP):
                self.proven.add(count)

    def models(self) -> list[FittedModel]:
        """The best model so far for each count."""
        return [
            replace(
                linear_model(self.problem, fit.weights, fit.intercept, c1_setting(self.problem)),
                count=count,
                proven=count in self.proven,
            )
            for count, fit in sorted(self.fits.items())
        ]


def budgeted_milp(
    problem: SelectionProblem, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """The MILP's model for each count, at the C1 whose first solutions validate best."""
    if (cells := np.count_nonzero(problem.dataset.train.x)) > MOST_CELLS:
        raise SizeError(
            f"The MILP would have {cells:,} coefficients, and its limit is {MOST_CELLS:,}. Drop "
            "attributes, use a sample of the rows, or leave this method out."
        )
    tuning, programs = control.within(control.seconds_left / 2, quiet=True), list[BudgetedMilp]()
    for variant in with_each_c1(problem, C1_MULTIPLES):
        program = BudgetedMilp(variant)
        # The first C1 may take all the time, so that there is an answer.
        program.eliminate(counts, tuning if programs else control)
        programs.append(program)
    best = max(
        programs, key=lambda p: (len(p.fits), sum(tuning_key(problem, m)[0] for m in p.models()))
    )
    best.improve(control)
    yield from best.models()
