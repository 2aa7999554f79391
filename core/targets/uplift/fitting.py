"""Fit the model of uplift, and scale it to what held-out rows bear out.

Effects are faint beside the noise, so a fit exaggerates the differences between customers, and its
ridge penalty understates them. Folds measure both at once: each chooses its own attributes, and the
slope of its held-out responses on its scores is the factor for the formula's points.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.weighted import or_ones, pick
from churnsift.core.evaluation.cross_validation import fold_problem
from churnsift.core.evaluation.stability import choose_locally
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.metrics.base import POINTS
from churnsift.core.metrics.regression import mean_of
from churnsift.core.study import final_model
from churnsift.core.study.refit import FOLDS, refit, scores_of, with_progress
from churnsift.core.study.result import Result
from churnsift.core.table.table import Table
from churnsift.core.targets.uplift.groups import count_groups
from churnsift.core.targets.uplift.metrics import as_shares, beats_luck
from churnsift.core.targets.uplift.model import Tested, UpliftModel
from churnsift.core.targets.uplift.qini import qini_curve, uplift_metrics
from churnsift.core.targets.uplift.responses import mean_uplift, pooled_risks, treated_share
from churnsift.core.targets.uplift.wording import no_signal


class _Folds(NamedTuple):
    """What folds that each choose their own attributes show on their held-out rows."""

    slope: float = 0.0  # the factor for the formula's points; 0 unless the uplift clearly varies
    keeps_the_top: bool = False  # whether the top fifth's uplift is clearly above zero


def _cross_validate(result: Result, control: Control) -> _Folds:
    if not (count := len(result.attributes)):
        return _Folds()
    settings = result.settings.replace(method="lp-svm", max_attributes=count, exact_count=False)
    pairs, columns, codes = fold_rows(result.table, FOLDS, settings.seed), [], []
    for pair in with_progress(pairs, control):
        problem = fold_problem(result.table, settings, pair)
        held = problem.dataset.validation
        scores = as_shares(problem.solver.fit(choose_locally(problem)).scores(held.encoded), held)
        scores -= np.average(scores, weights=held.weights)
        columns.append([scores, as_shares(held.y, held), held.weights])
        codes += [] if held.clusters is None else [held.clusters]
    scores, uplifts, w = np.concatenate(columns, axis=1)
    clusters = np.concatenate(codes) if codes else None
    covariance = mean_of(scores * (uplifts - np.average(uplifts, weights=w)), w, 1.0, clusters)
    if covariance.error < 1e-12 or not beats_luck(
        result.table, covariance.value / covariance.error
    ):
        return _Folds()
    top = uplift_metrics(scores, uplifts, w, clusters).top_uplift
    return _Folds(covariance.value / float(np.average(scores**2, weights=w)), bool(top.low > 0))


def tested(table: Table, rows: Ints, predicted: Floats) -> Tested:
    """Evaluate the uplifts that were `predicted` for these rows, as shares.

    A churn model would rank by the risk without the offer. That is the risk over both groups, plus
    the uplift of the share that was treated.
    """
    risks = pooled_risks(table)[rows] + treated_share(table) * predicted
    w = or_ones(table.weights_of(rows), len(rows))
    outcomes = table.responses[rows] / POINTS, w, table.clusters_of(rows)
    by_uplift, by_risk = (tuple(qini_curve(scores, *outcomes)) for scores in (predicted, risks))
    return Tested(scores=uplift_metrics(predicted, *outcomes), by_uplift=by_uplift, by_risk=by_risk)


def _cautions(result: Result, slope: float, test: Tested) -> Iterator[str]:
    """The warnings that a kept model carries, from its folds, its test rows and its inputs."""
    if slope:
        yield from (notice.text for notice in no_signal(test.scores, "test"))
    else:
        yield "This model gives everybody the same uplift: folds showed no clear difference."
    yield from final_model.cautions_on_inputs(result)


def fit_model(result: Result, control: Control, refit_all: bool) -> UpliftModel:
    """Refit a result, scale it, test it, and count its groups."""
    table, known, rows = result.table, known_rows(result.table), result.table.split.test
    with one_blas_thread():
        slope, keeps_the_top = _cross_validate(result, control)
        formula = refit(result, known).times(slope)
        test = tested(table, rows, scores_of(result, formula, rows) / POINTS)
        cautions = tuple(_cautions(result, slope, test))
        if refit_all:
            known = np.arange(len(table.frame))
            formula = refit(result, known).times(slope)
            cautions = (final_model.refit_caution(table), *cautions)
    assert table.treated is not None
    called = known[table.treated[known]]
    return UpliftModel(
        **final_model.shared_fields(result, formula, known, refit_all),
        cautions=cautions,
        others=tuple(c.name for c in table.attributes if c.name not in formula.inputs),
        called_churn=np.average(table.churned[called], weights=pick(table.weights, called)),
        effect=(effect := mean_uplift(table, known)),
        keeps_some=keeps_the_top or bool(effect.low > 0),
        varies=bool(slope),
        counts=count_groups(table, formula, varies=bool(slope)),
        test=test,
    )
