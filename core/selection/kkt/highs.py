"""Running HiGHS under a `Control`, on matrices or on a Pyomo model.

Pyomo's own HiGHS interface cannot be stopped from another thread, and redirects the whole
process's output while it runs. So Pyomo compiles the matrices, and HiGHS is driven from here.
"""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control

Range = tuple[Floats, Floats]  # lower and upper bounds

PYOMO = threading.RLock()  # its transformations and writers keep state in their modules
LP_SLICE = 0.5  # seconds between an LP's looks at the control


def load(cost: Floats, matrix: Any, rows: Range, columns: Range) -> Any:
    """A silent HiGHS that will minimise cost·x, with matrix·x within `rows`."""
    matrix, lp = sparse.csc_array(matrix), highspy.HighsLp()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_ = cost
    (lp.row_lower_, lp.row_upper_), (lp.col_lower_, lp.col_upper_) = rows, columns
    lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.indptr, matrix.indices
    lp.a_matrix_.value_ = matrix.data
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("parallel", "off")  # the cores are the pool's to hand out
    highs.passModel(lp)
    return highs


def solve_lp(highs: Any, control: Control) -> bool:
    """Solve an LP, continuing from the last basis. Return whether the optimum was reached."""
    while not control.is_cancelled:
        # For an LP, the limit is on all the runs of this object together.
        highs.setOptionValue("time_limit", highs.getRunTime() + min(LP_SLICE, control.seconds_left))
        highs.run()
        if (status := highs.getModelStatus()) != highspy.HighsModelStatus.kTimeLimit:
            return bool(status == highspy.HighsModelStatus.kOptimal)
    return False


@dataclass(frozen=True, eq=False)
class Solution:
    """What HiGHS found for a MILP. It minimises, so a maximised objective has its sign changed."""

    values: Floats | None  # of the best solution, if any was found
    objective: float
    bound: float
    optimal: bool


class Milp:
    """A linear Pyomo model in HiGHS. It can be changed and solved again."""

    def __init__(self, model: Any, **options: object) -> None:
        from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

        mixed = StandardFormFormat.MIXED_STANDARD_FORM
        with PYOMO:
            form = LinearStandardFormCompiler().write(model, format=mixed)
        self._positions = {id(variable): k for k, variable in enumerate(form.columns)}
        self._rows = {id(row.constraint): k for k, row in enumerate(form.rows)}
        sides, rhs = np.array([row.bound_type for row in form.rows]), np.array(form.rhs, float)
        rows = np.where(sides <= 0, rhs, -math.inf), np.where(sides >= 0, rhs, math.inf)
        low = np.array([-math.inf if v.lb is None else v.lb for v in form.columns], float)
        high = np.array([math.inf if v.ub is None else v.ub for v in form.columns], float)
        self.size = len(low)
        self._highs = highs = load(form.c.toarray()[0], form.A, rows, (low, high))
        integers = self.positions(v for v in form.columns if v.is_integer())
        highs.changeColsIntegrality(len(integers), integers, np.ones(len(integers), np.uint8))
        for name, value in options.items():
            highs.setOptionValue(name, value)

    def positions(self, variables: Iterable[Any]) -> Any:
        """Where Pyomo's variables stand in a solution's values."""
        return np.array([self._positions[id(variable)] for variable in variables], np.int32)

    def limit(self, variables: Iterable[Any], low: float, high: float) -> None:
        """Set the lower and upper bound of these variables."""
        at = self.positions(variables)
        self._highs.changeColsBounds(len(at), at, np.full(len(at), low), np.full(len(at), high))

    def set_coefficient(self, constraint: Any, variable: Any, value: float) -> None:
        """Change one variable's coefficient in one constraint."""
        self._highs.changeCoeff(self._rows[id(constraint)], self._positions[id(variable)], value)

    def solve(self, control: Control, start: Floats | None = None) -> Solution:
        """Solve afresh until optimal or cancelled, from a feasible `start` if there is one."""
        highs = self._highs
        if control.is_cancelled:
            return Solution(None, math.inf, -math.inf, False)
        highs.clearSolver()
        highs.setOptionValue("time_limit", control.seconds_left)
        if start is not None:
            solution = highspy.HighsSolution()
            solution.col_value = start
            highs.setSolution(solution)
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(control.is_cancelled))
        try:
            highs.run()
        finally:
            highs.cbMipInterrupt.clear()
        info = highs.getInfo()
        is_feasible = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
        return Solution(
            values=np.array(highs.getSolution().col_value) if is_feasible else None,
            objective=info.objective_function_value if is_feasible else math.inf,
            bound=info.mip_dual_bound,
            optimal=highs.getModelStatus() == highspy.HighsModelStatus.kOptimal,
        )
