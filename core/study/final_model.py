"""From a selection to the model that is put to work.

The attributes stay as chosen. The weights are fitted again on training and validation rows
together; probabilities and the cut-off come from out-of-fold scores on those rows. Test rows are
scored last, and change nothing, unless the user then asks for a refit on every row.
"""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.release import RELEASE
from churnsift.core.base.wording import listed
from churnsift.core.evaluation.cautions import of_dates, of_scores, why_empty
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.model.baseline import learn_baseline
from churnsift.core.model.calibration import Calibration, calibrate
from churnsift.core.model.drift import Spread, learn_spread
from churnsift.core.model.evidence import Evidence, gather
from churnsift.core.model.final import Origin
from churnsift.core.model.fingerprint import take_fingerprint
from churnsift.core.model.formula import Effect, Formula
from churnsift.core.model.groups import GroupFinder
from churnsift.core.saved_model import SavedModel
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.study.refit import FOLDS, fold_fits, out_of_fold, refit, scores_of
from churnsift.core.study.result import Result
from churnsift.core.table.table import Table


def _spread(term: Effect, table: Table, rows: Ints) -> Spread:
    """Without wild values, so that those of a later file are flagged."""
    values = table.frame[term.name].iloc[rows]
    limits = next(column.limits for column in table.columns if column.name == term.name)
    return learn_spread(term, values.clip(*limits) if limits else values, table.weights_of(rows))


def _cautions(result: Result, test: Evidence) -> tuple[str, ...]:
    cautions = [notice.text for notice in of_scores(test.scores, "test")]
    if test.caught + test.false_alarms == 0:
        cautions.append("At its cut-off this model flags nobody among the test rows.")
    if (largest := max(band.rows for band in test.bands) / test.scores.customers) > 0.5 and (
        test.scores.rows >= 100
    ):
        cautions.append(
            f"This model gives about {largest:.0%} of customers the same score, so it ranks them "
            "poorly. More attributes or the squared loss usually spread the scores."
        )
    return (*cautions, *cautions_on_inputs(result))


def cautions_on_inputs(result: Result) -> tuple[str, ...]:
    cautions = []
    if result.suspects:
        cautions.append(
            f"{result.suspicion}. If that is known only {result.table.label.hindsight}, the model "
            "will do worse in use than on test rows."
        )
    recipe = result.table.recipe
    if recipe and (facts := [name for name in result.attributes if name in recipe.undated]):
        cautions.append(
            f"{listed(facts)} came from undated customer facts. If a value was recorded after the "
            "as-of date, the model will do worse in use than on test rows."
        )
    cautions += [n.text for n in result.table.typed_notices if n.code == "not-forward"]
    return (*cautions, *(notice.text for notice in of_dates(result.formula.inputs)))


def _cut_off(result: Result, calibration: Calibration) -> float | None:
    return calibration.score_at(0.5 if result.settings.flags_above_half else calibration.churn_rate)


def of_refit(table: Table) -> str:
    newest = ""
    if table.dated_by:
        newest = f", up to those of {table.frame[table.dated_by].max():%Y-%m-%d},"
    return (
        f"This model was refitted on all {len(table.frame):,} rows with an outcome{newest} after "
        "its test score was recorded. The test figures are those of the fit before."
    )


def check_usable(result: Result) -> None:
    if result.selection.is_void:
        raise OptionError("The search found no model in its time. Give it longer.", "time_limit")
    if not result.model.attributes and result.table.is_regression:
        why = why_empty(result.task)
        raise OptionError(f"There is nothing to keep. {why.text}", *why.remedies)
    if not result.model.attributes:
        raise OptionError(
            "This model uses no attribute, so it cannot rank customers. Lower C2, raise C1 or use "
            "balanced class weights, and keep that model.",
            "c2",
            "c1",
            "class_weight",
        )


def shared_fields(result: Result, formula: Formula, known: Ints, refit_all: bool) -> dict[str, Any]:
    """Those of a `Model`, but for its cautions. It has learnt the rows `known`."""
    table = result.table
    named = table.target, table.identifier, table.date_column
    return {
        "origin": Origin(
            name=table.name,
            rows=len(known),
            attributes=len(table.attributes),
            target=table.label,
            identifier=table.identifier,
            churn_rate=None if table.is_regression else table.average(known),
            encoding=table.encoding,
            notations={c.name: c.notation for c in table.columns if c.name in named},
            horizon=table.horizon,
            dated_by=table.dated_by,
            customers=table.people(known) if table.dated_by else None,
            recipe=table.recipe,
            refitted=refit_all,
            leaks=tuple(column.name for column in table.undropped if column.role == "leak"),
            made=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            release=RELEASE,
            digest=table.digest,
        ),
        "formula": formula,
        "settings": result.settings,
        "table_options": table.options.hiding_dropped(),
        "certificate": result.selection.certificate,
        "spreads": {term.name: _spread(term, table, known) for term in formula.terms},
    }


def fit_final_model(
    result: Result,
    base_rate: float | None = None,
    control: Control | None = None,
    refit_all: bool = False,
) -> SavedModel:
    table, known = result.table, known_rows(result.table)
    check_usable(result)
    load_kernels(bilevel=False)
    with one_blas_thread():
        pairs = fold_rows(table, FOLDS, result.settings.seed)
        fits = list(fold_fits(result, pairs, control or Control()))
        formula, (held, scores) = refit(result, known), out_of_fold(result, fits)
        calibration = calibrate(scores, table.churned[held], table.weights_of(held))
    cut_off = _cut_off(result, calibration)

    def evidence(rows: Ints, scores: Floats) -> Evidence:
        w, clusters = table.weights_of(rows), table.clusters_of(rows)
        return gather(scores, table.churned[rows], calibration, cut_off, w, clusters)

    test = evidence(table.split.test, scores_of(result, formula, table.split.test))
    cautions, held_out = _cautions(result, test), evidence(held, scores)
    fits.append((table.split.test, formula))
    if refit_all:
        # The test rows' scores are out of fold too, and under a split by date the newest.
        rows, known = table.split.test, np.arange(len(table.frame))
        held, scores = np.append(held, rows), np.append(scores, scores_of(result, formula, rows))
        with one_blas_thread():
            formula = refit(result, known)
            calibration = calibrate(scores, table.churned[held], table.weights_of(held))
        cut_off, cautions = _cut_off(result, calibration), (of_refit(table), *cautions)
    baseline = learn_baseline(table, list(formula.inputs), fits, calibration)
    return SavedModel(
        **shared_fields(result, formula, known, refit_all),
        calibration=calibration,
        cut_off=cut_off,
        cautions=cautions,
        out_of_fold=held_out,
        test=test,
        counts=GroupFinder(table).counts(formula),
        baseline=baseline,
        fingerprint=take_fingerprint(table, formula, baseline),
    ).with_base_rate(base_rate)
