"""Fit the model of churn: out-of-fold scores give its probabilities and its cut-off."""

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.model.baseline import learn_baseline
from churnsift.core.model.calibration import Calibration, calibrate
from churnsift.core.model.evidence import Evidence, gather_evidence
from churnsift.core.model.fingerprint import take_fingerprint
from churnsift.core.model.groups import GroupFinder
from churnsift.core.study.final_model import cautions_on_inputs, refit_caution, shared_fields
from churnsift.core.study.refit import FOLDS, fold_fits, out_of_fold, refit, scores_of
from churnsift.core.study.result import Result
from churnsift.core.targets.churn.model import SavedClassifier
from churnsift.core.targets.churn.wording import no_signal


def _cautions(result: Result, test: Evidence) -> tuple[str, ...]:
    """The warnings that a kept model carries, from its test rows and its inputs."""
    cautions = [notice.text for notice in no_signal(test.scores, "test")]
    if test.caught + test.false_alarms == 0:
        cautions.append("At its cut-off this model flags nobody among the test rows.")
    largest = max(band.rows for band in test.bands) / test.scores.customers
    if largest > 0.5 and test.scores.rows >= 100:
        cautions.append(
            f"This model gives about {largest:.0%} of customers the same score, so it ranks them "
            "poorly. More attributes or the squared loss usually spread the scores."
        )
    return (*cautions, *cautions_on_inputs(result))


def _cut_off(result: Result, calibration: Calibration) -> float | None:
    return calibration.score_at(0.5 if result.settings.flags_above_half else calibration.churn_rate)


def fit_model(result: Result, control: Control, refit_all: bool) -> SavedClassifier:
    """Refit and calibrate a result, test it, and count the groups that leave."""
    if not result.model.attributes:
        raise OptionError(
            "This model uses no attribute, so it cannot rank customers. Lower C2, raise C1 or use "
            "balanced class weights, and keep that model.",
            "c2",
            "c1",
            "class_weight",
        )
    table, known = result.table, known_rows(result.table)
    with one_blas_thread():
        pairs = fold_rows(table, FOLDS, result.settings.seed)
        fits = list(fold_fits(result, pairs, control))
        formula, (held, scores) = refit(result, known), out_of_fold(result, fits)
        calibration = calibrate(scores, table.churned[held], table.weights_of(held))
    cut_off = _cut_off(result, calibration)

    def evidence(rows: Ints, scores: Floats) -> Evidence:
        w, clusters = table.weights_of(rows), table.clusters_of(rows)
        return gather_evidence(scores, table.churned[rows], calibration, cut_off, w, clusters)

    test_rows = table.split.test
    test_scores = scores_of(result, formula, test_rows)
    test = evidence(test_rows, test_scores)
    cautions, held_out = _cautions(result, test), evidence(held, scores)
    fits.append((test_rows, formula))
    if refit_all:
        # The test rows' scores are out of fold too, and under a split by date the newest.
        held, scores = np.append(held, test_rows), np.append(scores, test_scores)
        known = np.arange(len(table.frame))
        with one_blas_thread():
            formula = refit(result, known)
            calibration = calibrate(scores, table.churned[held], table.weights_of(held))
        cut_off, cautions = _cut_off(result, calibration), (refit_caution(table), *cautions)
    baseline = learn_baseline(table, list(formula.inputs), fits, calibration)
    return SavedClassifier(
        **shared_fields(result, formula, known, refit_all, table.average(known)),
        calibration=calibration,
        cut_off=cut_off,
        cautions=cautions,
        out_of_fold=held_out,
        test=test,
        counts=GroupFinder(table).counts(formula),
        baseline=baseline,
        fingerprint=take_fingerprint(table, formula, baseline),
    )
