"""Scoring the table that a model was trained on, with held-out scores to evaluate it by."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.io.grid import Grid
from churnsift.core.io.source import Source
from churnsift.core.metrics.classification import auc
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.risk_scores import HeldOut, RiskScores
from churnsift.core.model.scoring.scoring import score_grid
from churnsift.core.schema.names import matching
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import Selection
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.study.inputs import read_inputs
from churnsift.core.study.refit import FOLDS, held_out_scores, refit, scores_of
from churnsift.core.study.result import Result
from churnsift.core.table.load import open_grid


def _with_held_out(scored: RiskScores, result: Result, control: Control) -> RiskScores:
    """Add held-out scores to `scored`, which has every row of the file behind `result`."""
    table, size = result.table, len(scored.frame)
    scores, rows = scored.scores.copy(), table.file_rows
    with one_blas_thread():
        scores[rows] = held_out_scores(result, control)
    churned, known, in_folds, is_test = np.zeros((4, size), bool)
    churned[rows], known[rows] = table.churned, True
    churned |= scored.left & ~known  # a row with a weight of 0 is not in the table
    for _, held in fold_rows(table, FOLDS, result.settings.seed):
        in_folds[rows[held]] = True
    is_test[rows[table.split.test]] = True
    clusters = None
    if table.customer_codes is not None:
        clusters = np.arange(size) + size  # a row without a label stands alone
        clusters[rows] = table.customer_codes
    return replace(
        scored,
        outcomes=(churned, known),
        held_out=HeldOut(scores, in_folds, is_test),
        table_clusters=clusters,
        label_question=None,
    )


def score_model_table(
    model: Classifier,
    result: Result,
    source: Source | Grid,
    value_column: str | None = None,
    control: Control | None = None,
) -> RiskScores:
    """Score every row of the file that `result` was made from, those without a label too."""
    options = result.table.options
    scored = score_grid(
        RiskScores, model, open_grid(source, options), options, value_column, is_model_table=True
    )
    load_kernels(bilevel=False)
    return _with_held_out(scored, result, control or Control())


def _original_columns(model: Classifier, grid: Grid) -> Grid:
    """The grid without the columns that were added since the model was trained.

    They could tell copied rows apart, and so change the split.
    """
    if model.baseline is None:  # such a model does not know its table's other columns
        return grid
    original = [*model.columns, *model.table_options.dropped_among(grid.names)]
    names = [name for name in grid.names if matching(name, original)]
    return replace(grid, names=names, columns=list(map(grid.cells, names)))


def _rebuilt_result(model: Classifier, grid: Grid, as_of: str | None) -> Result | None:
    """Read the model's table again, and fit its attributes there without a search.

    Returns None if the grid does not allow that.
    """
    with suppress(InputError):
        cells, day = _original_columns(model, grid), as_of or model.table_options.as_of
        table, settings = read_inputs(cells, like=model, as_of=day)
        load_kernels(bilevel=False)
        problem = make_problem(table, settings.replace(folds=1))
        if {*model.attributes} <= {*problem.dataset.names}:
            chosen = tuple(sorted(map(problem.dataset.names.index, model.attributes)))
            selection = Selection(problem.candidate(chosen), model.certificate, 0.0)
            return Result(table, problem, selection)
    return None


def _has_same_test_rows(model: Classifier, result: Result) -> bool:
    """Whether the test rows give the AUC that the model recorded.

    Rows in another order are split otherwise.
    """
    table, rows = result.table, result.table.split.test
    with one_blas_thread():
        tested = refit(result, known_rows(table)) if model.origin.refitted else model.formula
    y = np.where(table.churned[rows], 1.0, -1.0)
    test_auc = auc(scores_of(result, tested, rows), y, table.weights_of(rows))
    return len(rows) == model.test.rows and abs(test_auc.value - model.test.auc.value) < 1e-6


def recognise_model_table(scored: RiskScores, control: Control) -> RiskScores:
    """Add held-out scores if a saved model was given the table that it was trained on.

    It is then evaluated as when it was first kept. `scored` must have every row of its file.
    """
    if not scored.has_table_totals or scored.file is None:
        return scored
    control.report("Evaluating the model on its own table")
    with one_blas_thread():
        result = _rebuilt_result(scored.model, scored.file.grid, scored.file.options.as_of)
    if result is None or not _has_same_test_rows(scored.model, result):
        return scored
    return _with_held_out(scored, result, control)
