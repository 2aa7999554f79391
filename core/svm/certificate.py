"""The two sides of the duality gap, computed on all rows.

For any α within its bounds that has Σ αᵢyᵢ = 0, and v = linear_term + Aᵀα,

    Σ αᵢ targetᵢ  −  Σ αᵢ² / (4 costᵢ) over squared rows  −  ½ Σⱼ vⱼ² / ridgeⱼ

is a lower bound on the optimum.
"""

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm import linear, matrix
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import Scratch, SvmData, WorkingRows, Workspace


@kernel
def set_residuals(data: SvmData, rows: WorkingRows, columns: Ints, theta: Floats) -> None:
    """Write target − Aθ to `rows.residual`."""
    linear.copy(data.target, rows.residual)
    matrix.add_product(rows.a, columns, theta, -1.0, rows.residual)


@kernel
def total_loss(rows: WorkingRows, residual: Floats) -> float:
    """The loss term of the objective, Σ cost · L(residual)."""
    total, cost = 0.0, rows.cost
    for i in range(len(cost)):
        r = max(residual[i], 0.0)
        total += cost[i] * r * (r if i < rows.squared else 1.0)
    return total


@kernel
def primal_value(rows: WorkingRows, theta: Floats, ridge: Floats) -> float:
    """The objective at θ, whose residuals must be in `rows` already."""
    total = total_loss(rows, rows.residual)
    for j in range(len(theta)):
        total += theta[j] * (0.5 * ridge[j] * theta[j] - rows.linear_term[j])
    return total


@entry
def value_of_all(data: SvmData, work: Workspace) -> float:
    """The objective at `work.theta`, over all columns. It brings the residuals up to date."""
    set_residuals(data, work.rows, work.identity, work.theta)
    return primal_value(work.rows, work.theta, work.ridge)


@kernel
def dual_value(
    data: SvmData, rows: WorkingRows, columns: Ints, ridge: Floats, scratch: Scratch
) -> float:
    """A true lower bound on the optimum, from the multipliers in `rows`.

    Leaves the feasible α in `scratch.alpha` and v in `scratch.xt_alpha`.
    """
    alpha, label, cost, d = scratch.alpha, data.label, rows.cost, len(columns)
    churners = stayers = 0.0
    for i in range(len(alpha)):
        alpha[i] = cost[i] * rows.scaled_alpha[i]
        churners += alpha[i] if label[i] > 0.0 else 0.0
        stayers += alpha[i] if label[i] < 0.0 else 0.0
    # The iterates break Σαy = 0. Scaling the heavier class down restores it within the bounds.
    heavier = 1.0 if churners > stayers else -1.0
    scale = min(churners, stayers) / max(churners, stayers, 1e-300)
    total = 0.0
    for i in range(len(alpha)):
        alpha[i] *= scale if label[i] == heavier else 1.0
        total += alpha[i] * data.target[i]
    for i in range(rows.squared):
        total -= 0.25 * alpha[i] * alpha[i] / cost[i]
    linear.copy(rows.linear_term[:d], scratch.xt_alpha)
    matrix.add_transposed(rows.a, columns, alpha, scratch.xt_alpha)
    for j in range(1, d):
        total -= 0.5 * scratch.xt_alpha[j] ** 2 / ridge[j]
    return total
