"""The bilevel paper's single-level model, in Pyomo.

    maximise    Σ worthᵢ·zᵢ, and then the fewest attributes
    leader      zᵢ = 1 only if yᵢ(w·xᵢ + b) ≥ 1, on validation rows;   wₖ = 0 unless u owns k
    follower    wₖ = Σ αᵢyᵢxᵢₖ if u owns k,   Σ αᵢyᵢ = 0,
                0 ≤ αᵢ ⊥ yᵢ(w·xᵢ + b) − 1 + ξᵢ ≥ 0,   0 ≤ cᵢ − αᵢ ⊥ ξᵢ ≥ 0

αᵢ is held as its share of cᵢ. Beyond the paper, the model states strong duality,
‖w‖² + Σ cᵢξᵢ ≤ Σ αᵢ, by tangents to each wₖ². That follows from the rest and so excludes nothing,
but it leaves w little room once u is fixed, which spares most of the branching.
"""

import math
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.mpec import Complementarity, complements

from churnsift.core.base.arrays import Floats
from churnsift.core.selection.kkt.bounds import KktData, derive
from churnsift.core.selection.kkt.highs import PYOMO
from churnsift.core.selection.problem import SelectionProblem

TANGENTS = 16  # on each side of zero, closer together near it, where most weights lie


def worths(problem: SelectionProblem) -> Floats:
    """Whole numbers in proportion to what each validation row adds to the leader's score."""
    churned = problem.dataset.validation.y > 0
    if problem.settings.metric == "accuracy":
        return np.ones(len(churned))
    churners, stayers = int(churned.sum()), int((~churned).sum())
    return np.where(churned, stayers, churners) / math.gcd(churners, stayers)


def point_value(problem: SelectionProblem) -> int:
    """The objective's coefficient for one unit of validation score, as `worths` counts it.

    Each attribute takes 1 off the objective, so this is one more than the number of allowed
    attributes. A better score then always outweighs a smaller set.
    """
    return len(problem.rules.allowed) + 1


def dot(numbers: Floats, variables: Any) -> Any:
    """The linear expression Σ numbersₖ · variablesₖ, without its zero terms."""
    return pyo.quicksum(float(numbers[k]) * variables[k] for k in np.flatnonzero(numbers).tolist())


def _add_follower(model: Any, kkt: KktData) -> None:
    x, y, costs = kkt.train.x, kkt.train.y, kkt.costs
    rows, columns = range(len(y)), range(x.shape[1])
    model.w = pyo.Var(columns, bounds=lambda _, k: (-kkt.max_weight[k], kkt.max_weight[k]))
    model.b = pyo.Var()
    model.xi = pyo.Var(rows, bounds=lambda _, i: (0, kkt.max_slack[i]))
    model.surplus = pyo.Var(rows, bounds=lambda _, i: (0, kkt.max_surplus[i]))
    model.alpha = pyo.Var(rows, bounds=(0, 1))
    model.margin = pyo.Constraint(
        rows, rule=lambda m, i: y[i] * (dot(x[i], m.w) + m.b) == 1 - m.xi[i] + m.surplus[i]
    )
    model.balance = pyo.Constraint(expr=dot(costs * y / costs.max(), model.alpha) == 0)
    model.unused, model.stationary = pyo.ConstraintList(), pyo.ConstraintList()
    for k in columns:
        used = model.u[int(kkt.owners[k])]
        residual = model.w[k] - dot(costs * y * x[:, k], model.alpha)
        for sign in (1, -1):
            model.unused.add(sign * model.w[k] <= kkt.max_weight[k] * used)
            model.stationary.add(sign * residual <= kkt.max_xt_alpha[k] * (1 - used))
    model.support = Complementarity(
        rows, rule=lambda m, i: complements(m.alpha[i] >= 0, m.surplus[i] >= 0)
    )
    model.violation = Complementarity(
        rows, rule=lambda m, i: complements(m.alpha[i] <= 1, m.xi[i] >= 0)
    )


def _add_duality(model: Any, kkt: KktData) -> None:
    model.square = pyo.Var(range(len(kkt.max_weight)), bounds=(0, None))
    model.tangent = pyo.ConstraintList()
    steps = (np.arange(1, TANGENTS + 1) / TANGENTS) ** 2
    for k, (owner, most) in enumerate(zip(kkt.owners.tolist(), kkt.max_weight, strict=True)):
        for at in (most * np.concatenate([-steps, steps])).tolist():
            model.tangent.add(model.square[k] >= 2 * at * model.w[k] - at**2 * model.u[owner])
    model.duality = pyo.Constraint(
        expr=sum(model.square.values()) + dot(kkt.costs, model.xi) <= dot(kkt.costs, model.alpha)
    )


def _add_leader(model: Any, kkt: KktData, problem: SelectionProblem) -> None:
    x, y, rules = kkt.validation.x, kkt.validation.y, problem.rules
    model.z = pyo.Var(range(len(y)), domain=pyo.Binary)
    model.right = pyo.Constraint(
        range(len(y)),
        rule=lambda m, i: y[i] * (dot(x[i], m.w) + m.b) >= 1 - kkt.max_shortfall[i] * (1 - m.z[i]),
    )
    for j in rules.required:
        model.u[j].setlb(1)
    count = sum(model.u.values())
    model.cap = pyo.Constraint(expr=count <= rules.most)
    if not rules.even and rules.budget is not None:
        shares = {j: int(rules.units[j]) / rules.capacity for j in rules.allowed}
        spent = sum(min(share, 2.0) * model.u[j] for j, share in shares.items())
        model.budget = pyo.Constraint(expr=spent <= 1)
    model.score = pyo.Objective(
        expr=point_value(problem) * dot(worths(problem), model.z) - count, sense=pyo.maximize
    )


def build(problem: SelectionProblem) -> Any:
    """The model as a MILP. Its names hold positions only, and nothing from the user's table."""
    kkt = derive(problem)
    with PYOMO:
        model = pyo.ConcreteModel("bilevel_kkt")
        model.u = pyo.Var(problem.rules.allowed, domain=pyo.Binary)
        _add_follower(model, kkt)
        _add_duality(model, kkt)
        _add_leader(model, kkt, problem)
        # Each side of a complementarity is one bounded variable, and that bound becomes its M.
        pyo.TransformationFactory("mpec.simple_disjunction").apply_to(model)
        pyo.TransformationFactory("gdp.bigm").apply_to(model)
    return model
