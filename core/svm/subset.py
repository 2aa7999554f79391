"""Fit the SVM on a subset of the attributes, starting from the last fit in the same `Workspace`."""

import math

from churnsift.core.base.arrays import Floats, Ints, Marks
from churnsift.core.svm import linear, newton
from churnsift.core.svm.compiled import entry, kernel
from churnsift.core.svm.multipliers import Aim, Model, minimise
from churnsift.core.svm.problem import Problem, Rows, Workspace


@entry
def solve(problem: Problem, used: Marks, aim: Aim, work: Workspace) -> tuple[float, float]:
    """Return the primal value and a dual bound for the attributes marked above zero.

    Leaves θ in `work.theta`, the residuals in `work.rows`, the α behind the bound in
    `work.scratch.alpha`, and Aᵀα for the columns used in `work.pulled`.
    """
    d = list_columns(problem, used, work)
    for j in range(len(used)):
        if used[j] == 0:
            linear.fill(work.theta[problem.starts[j] : problem.starts[j + 1]], 0.0)
    columns, rows = work.columns[:d], work.rows
    wide = d > len(rows.cost) + 1
    if wide:
        model = _rotate(problem, columns, work)
        rows = Rows(work.rotated, *rows[1:])
    else:
        model = Model(columns, work.local[0, :d], work.local[1, :d])
        take_up(problem, model, work)
    bounds = minimise(problem, rows, model, aim, work)
    if wide:
        _rotate_back(problem, columns, model, work)
    else:
        for j in range(d):
            work.theta[columns[j]], work.pulled[columns[j]] = model.theta[j], work.scratch.pulled[j]
    work.age[0] += 1
    return bounds


@kernel
def list_columns(problem: Problem, used: Marks, work: Workspace) -> int:
    """Write the intercept's and the used attributes' to `work.columns`. Return how many."""
    work.columns[0], d = 0, 1
    for j in range(len(used)):
        if used[j] > 0:
            for column in range(problem.starts[j], problem.starts[j + 1]):
                work.columns[d] = column
                d += 1
    return d


@kernel
def take_up(problem: Problem, model: Model, work: Workspace) -> None:
    """Start `model` from what `work` holds of its columns."""
    for j in range(len(model.columns)):
        column = model.columns[j]
        model.theta[j], model.ridge[j] = work.theta[column], work.ridge[column]
        work.rows.pull[j] = problem.pull[column]
    _carry_gram(model.columns, work)


@kernel
def _carry_gram(columns: Ints, work: Workspace) -> None:
    """Rearrange the last fit's Gram matrix for these columns, or clear it if that is cheaper."""
    rows, known, old, d = work.rows, work.known, work.scratch.hessian, len(columns)
    m = len(rows.cost)
    new = 0
    for j in range(d):
        new += known[columns[j]] < 0
    # Clearing now and then also sheds the rounding that updates pile up.
    if 6 * new > d or work.age[0] % 64 == 0:
        newton.forget_gram(rows, m, d)
    else:
        for j in range(d):
            for k in range(j + 1):
                old[j, k] = rows.gram[max(known[columns[j]], 0), max(known[columns[k]], 0)]
        weighted, products = work.scratch.values, work.scratch.pulled[:d]
        for j in range(d):
            if known[columns[j]] < 0:
                column = rows.a[columns[j]]
                for i in range(m):
                    weighted[i] = rows.weight[i] * column[i]
                linear.fill(products, 0.0)
                linear.add_transposed(rows.a, columns, weighted, products)
                for k in range(d):
                    old[max(j, k), min(j, k)] = products[k]
        for j in range(d):
            linear.copy(old[j, : j + 1], rows.gram[j])
    linear.fill(known, -1)
    for j in range(d):
        known[columns[j]] = j


@kernel
def _rotate(problem: Problem, columns: Ints, work: Workspace) -> Model:
    """With more columns than rows, restate the problem in an orthonormal basis of the rows.

    The optimal w is a combination of the rows, so nothing is lost.
    """
    m, d = len(problem.cost), len(columns) - 1
    basis, rotated, shadow = work.basis, work.rotated, work.scratch.pulled
    linear.copy(problem.a[0], rotated[0])
    rank = 0
    for i in range(m):
        if work.scratch.halt[0]:
            break
        row = basis[rank, :d]
        for j in range(d):
            row[j] = problem.a[columns[j + 1], i] / math.sqrt(work.ridge[columns[j + 1]])
        length = math.sqrt(linear.dot(row, row))
        for k in range(m):
            rotated[k + 1, i] = 0.0
        for _ in range(2):  # Gram-Schmidt needs a second pass to be orthogonal
            linear.fill(shadow[:rank], 0.0)
            linear.add_transposed(basis, work.identity[:rank], row, shadow)
            linear.add_product(basis, work.identity[:rank], shadow, -1.0, row)
            for k in range(rank):
                rotated[k + 1, i] += shadow[k]
        rest = math.sqrt(linear.dot(row, row))
        if rest > 1e-13 * length:
            for j in range(d):
                row[j] /= rest
            rank += 1
            rotated[rank, i] = rest
    model = Model(work.identity[: rank + 1], work.local[0, : rank + 1], work.local[1, : rank + 1])
    linear.fill(model.theta, 0.0)
    linear.fill(model.ridge, 1.0)
    model.ridge[0] = 0.0
    newton.forget_gram(work.rows, m, rank + 1)
    linear.fill(work.known, -1)
    return model


@kernel
def _rotate_back(problem: Problem, columns: Ints, model: Model, work: Workspace) -> None:
    d, rank = len(columns), len(model.columns) - 1
    weights, pulled = work.scratch.direction[: d - 1], work.scratch.pulled[:d]
    linear.fill(weights, 0.0)
    linear.add_product(work.basis, work.identity[:rank], model.theta[1:], 1.0, weights)
    linear.fill(pulled, 0.0)
    linear.add_transposed(problem.a, columns, work.scratch.alpha, pulled)
    work.theta[0] = model.theta[0]
    for j in range(1, d):
        work.theta[columns[j]] = weights[j - 1] / math.sqrt(work.ridge[columns[j]])
        work.pulled[columns[j]] = pulled[j]


@entry
def guess_effects(
    problem: Problem, used: Marks, objective: float, work: Workspace, out: Floats
) -> None:
    """Guess how much the objective would rise without each attribute of the last fit.

    The guess is second order, from the spread of the attribute's part of the score on some rows.
    It only ever orders work, and never cuts any.
    """
    part = work.scratch.along[:512]
    curvature = objective * (2.5 if problem.squared else 0.5)
    for j in range(len(used)):
        out[j] = 0.0
        if used[j] > 0:
            first, last = problem.starts[j], problem.starts[j + 1]
            weights = work.theta[first:last]
            spread = (weights[0] * problem.spread[first]) ** 2
            if last > first + 1:
                linear.fill(part, 0.0)
                linear.add_product(problem.a, work.identity[first:last], weights, 1.0, part)
                spread = linear.dot(part, part) / len(part)
            out[j] = 0.5 * (curvature * spread + work.ridge[first] * linear.dot(weights, weights))
