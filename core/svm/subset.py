"""Fit the SVM on a subset of the attributes, starting from the last fit in the same `Workspace`."""

import math

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import linear, newton
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.data import SvmData, WorkingRows, Workspace
from churnsift.core.svm.multipliers import ActiveColumns, StopRule, minimise


@entry
def solve(data: SvmData, used: Marks, stop: StopRule, work: Workspace) -> tuple[float, float]:
    """Fit the attributes that are marked above zero. Return the primal value and a dual bound.

    Leaves θ in `work.theta`, the residuals in `work.rows`, the α behind the bound in
    `work.scratch.alpha`, and Aᵀα for the columns used in `work.xt_alpha`.
    """
    d = list_columns(data, used, work)
    for j in range(len(used)):
        if used[j] == 0:
            linear.fill(work.theta[data.starts[j] : data.starts[j + 1]], 0.0)
    columns, rows = work.columns[:d], work.rows
    is_wide = d > len(rows.cost) + 1
    if is_wide:
        active = _rotate(data, columns, work)
        rows = WorkingRows(work.rotated, *rows[1:])
    else:
        active = ActiveColumns(columns, work.compact[0, :d], work.compact[1, :d])
        warm_start(data, active, work)
    bounds = minimise(data, rows, active, stop, work)
    if is_wide:
        _rotate_back(data, columns, active, work)
    else:
        for j in range(d):
            work.theta[columns[j]] = active.theta[j]
            work.xt_alpha[columns[j]] = work.scratch.xt_alpha[j]
    work.fit_count[0] += 1
    return bounds


@kernel
def list_columns(data: SvmData, used: Marks, work: Workspace) -> int:
    """Write the columns of b and of the used attributes to `work.columns`. Return how many."""
    work.columns[0], d = 0, 1
    for j in range(len(used)):
        if used[j] > 0:
            for column in range(data.starts[j], data.starts[j + 1]):
                work.columns[d] = column
                d += 1
    return d


@kernel
def warm_start(data: SvmData, active: ActiveColumns, work: Workspace) -> None:
    """Start `active` from the weights and the Gram matrix that `work` holds."""
    for j in range(len(active.columns)):
        column = active.columns[j]
        active.theta[j], active.ridge[j] = work.theta[column], work.ridge[column]
        work.rows.linear_term[j] = data.linear_term[column]
    _carry_gram(active.columns, work)


@kernel
def _carry_gram(columns: Ints, work: Workspace) -> None:
    """Rearrange the last fit's Gram matrix for these columns, or clear it if that is cheaper."""
    rows, position, rearranged = work.rows, work.gram_position, work.scratch.hessian
    m, d = len(rows.cost), len(columns)
    new = 0
    for j in range(d):
        new += position[columns[j]] < 0
    # Clearing now and then also sheds the rounding that updates pile up.
    if 6 * new > d or work.fit_count[0] % 64 == 0:
        newton.clear_gram(rows, m, d)
    else:
        for j in range(d):
            for k in range(j + 1):
                old_j, old_k = max(position[columns[j]], 0), max(position[columns[k]], 0)
                rearranged[j, k] = rows.gram[old_j, old_k]
        weighted, products = work.scratch.values, work.scratch.xt_alpha[:d]
        for j in range(d):
            if position[columns[j]] < 0:
                column = rows.a[columns[j]]
                for i in range(m):
                    weighted[i] = rows.weight[i] * column[i]
                linear.fill(products, 0.0)
                linear.add_transposed(rows.a, columns, weighted, products)
                for k in range(d):
                    rearranged[max(j, k), min(j, k)] = products[k]
        for j in range(d):
            linear.copy(rearranged[j, : j + 1], rows.gram[j])
    linear.fill(position, -1)
    for j in range(d):
        position[columns[j]] = j


@kernel
def _rotate(data: SvmData, columns: Ints, work: Workspace) -> ActiveColumns:
    """With more columns than rows, restate the problem in an orthonormal basis of the rows.

    The optimal w is a combination of the rows, so nothing is lost.
    """
    m, d = len(data.cost), len(columns) - 1
    basis, rotated, projection = work.basis, work.rotated, work.scratch.xt_alpha
    linear.copy(data.a[0], rotated[0])
    rank = 0
    for i in range(m):
        if work.scratch.cancelled[0]:
            break
        row = basis[rank, :d]
        for j in range(d):
            row[j] = data.a[columns[j + 1], i] / math.sqrt(work.ridge[columns[j + 1]])
        length = math.sqrt(linear.dot(row, row))
        for k in range(m):
            rotated[k + 1, i] = 0.0
        for _ in range(2):  # Gram-Schmidt needs a second pass to be orthogonal
            linear.fill(projection[:rank], 0.0)
            linear.add_transposed(basis, work.identity[:rank], row, projection)
            linear.add_product(basis, work.identity[:rank], projection, -1.0, row)
            for k in range(rank):
                rotated[k + 1, i] += projection[k]
        rest = math.sqrt(linear.dot(row, row))
        if rest > 1e-13 * length:
            for j in range(d):
                row[j] /= rest
            rank += 1
            rotated[rank, i] = rest
    size = rank + 1
    active = ActiveColumns(work.identity[:size], work.compact[0, :size], work.compact[1, :size])
    linear.fill(active.theta, 0.0)
    linear.fill(active.ridge, 1.0)
    active.ridge[0] = 0.0
    newton.clear_gram(work.rows, m, size)
    linear.fill(work.gram_position, -1)
    return active


@kernel
def _rotate_back(data: SvmData, columns: Ints, active: ActiveColumns, work: Workspace) -> None:
    """Write the rotated problem's solution to `work`, in the original columns."""
    d, rank = len(columns), len(active.columns) - 1
    weights, xt_alpha = work.scratch.direction[: d - 1], work.scratch.xt_alpha[:d]
    linear.fill(weights, 0.0)
    linear.add_product(work.basis, work.identity[:rank], active.theta[1:], 1.0, weights)
    linear.fill(xt_alpha, 0.0)
    linear.add_transposed(data.a, columns, work.scratch.alpha, xt_alpha)
    work.theta[0] = active.theta[0]
    for j in range(1, d):
        work.theta[columns[j]] = weights[j - 1] / math.sqrt(work.ridge[columns[j]])
        work.xt_alpha[columns[j]] = xt_alpha[j]


@entry
def estimate_saliencies(
    data: SvmData, used: Marks, objective: float, work: Workspace, out: Floats
) -> None:
    """Estimate how much the objective would rise without each attribute of the last fit.

    The estimate is second order, from the variance of the attribute's part of the score on the
    first rows. It only ever orders work, and never prunes any.
    """
    part = work.scratch.along[:512]
    curvature = objective * (2.5 if data.squared else 0.5)
    for j in range(len(used)):
        out[j] = 0.0
        if used[j] > 0:
            first, last = data.starts[j], data.starts[j + 1]
            weights = work.theta[first:last]
            variance = (weights[0] * data.std[first]) ** 2
            if last > first + 1:
                linear.fill(part, 0.0)
                linear.add_product(data.a, work.identity[first:last], weights, 1.0, part)
                variance = linear.dot(part, part) / len(part)
            out[j] = 0.5 * (curvature * variance + work.ridge[first] * linear.dot(weights, weights))
