"""The customers of a model's own table, each scored by a fit that did not learn their outcome."""

from dataclasses import replace
from typing import Any

import numpy as np

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.data.load import open_grid
from churnsift.core.data.reading.grid import Grid
from churnsift.core.data.reading.source import Source
from churnsift.core.model.final import FinalModel
from churnsift.core.model.scoring import Scored, score_grid
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.workflow.refit import held_out_scores
from churnsift.core.workflow.result import Result


def score_own(
    model: FinalModel,
    result: Result,
    source: Source | Grid,
    value_column: str | None = None,
    control: Control | None = None,
) -> Scored:
    """Every row of the file that `result` was made from, those without a label too."""
    table = result.table
    grid = open_grid(source, table.options)
    scored = score_grid(model, grid, table.options, value_column, is_own=True)
    load_kernels(bilevel=False)
    scores = scored.scores.copy()
    with one_blas_thread():
        scores[table.file_rows] = held_out_scores(result, control or Control())
    churned, known = np.zeros((2, len(scores)), bool)
    churned[table.file_rows], known[table.file_rows] = table.churned, True
    if scored.outcomes:  # a row with a weight of 0 is not in the table, and may have left
        churned |= scored.left & ~known
    clusters = None
    if table.customer_codes is not None:
        clusters = np.arange(len(scores)) + len(scores)  # a row without a label stands alone
        clusters[table.file_rows] = table.customer_codes
    own: dict[str, Any] = {"held_out": scores, "table_clusters": clusters, "label_question": None}
    return replace(scored, outcomes=(churned, known), **own)
