"""Fit the model of a number: out-of-fold errors give the intervals around its predictions."""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import number, percent
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.metrics.base import Z_STRICT, Z
from churnsift.core.study import final_model
from churnsift.core.study.refit import FOLDS, fold_fits, out_of_fold, refit, scores_of
from churnsift.core.study.result import Result
from churnsift.core.targets.number.intervals import COVERAGE, Accuracy, Intervals
from churnsift.core.targets.number.model import Regressor
from churnsift.core.targets.number.wording import no_signal, why_empty

NOTICEABLE = 0.05  # a bias, in standard deviations of the label


def _cautions(result: Result, test: Accuracy, spread: float) -> Iterator[str]:
    """The warnings that a kept model carries, from its test rows and its inputs."""
    yield from (notice.text for notice in no_signal(test.errors, "test"))
    coverage, bias = test.coverage, test.bias
    if coverage.value + (coverage.high - coverage.value) * Z_STRICT / Z < COVERAGE:
        yield (
            f"The {COVERAGE:.0%} intervals held only {percent(coverage.value)} of the test rows, "
            "which may differ from the rows before. Expect larger misses than they say."
        )
    if abs(bias.value) > max(Z_STRICT * bias.error, NOTICEABLE * spread):
        text = f"{number(abs(bias.value))} too {'high' if bias.value > 0 else 'low'} on average."
        if result.settings.loss == "hinge" or result.settings.epsilon > 0:
            text += " For totals, use the squared loss with ε = 0, which aims at the mean."
        yield f"On test rows the predictions are {text}"
    yield from final_model.cautions_on_inputs(result)


def fit_model(result: Result, control: Control, refit_all: bool) -> Regressor:
    """Refit a result, learn its intervals, and test it."""
    if not result.model.attributes:
        why = why_empty(result.problem)
        raise OptionError(f"There is nothing to keep. {why.text}", *why.remedies)
    table, known, rows = result.table, known_rows(result.table), result.table.split.test
    amounts, units = table.outcomes, table.units_of(known)
    with one_blas_thread():
        pairs = fold_rows(table, FOLDS, result.settings.seed)
        fits = fold_fits(result, pairs, control)
        (held, scores), formula = out_of_fold(result, fits), refit(result, known)
    floor = 0.0 if amounts[known].min() >= 0 else None
    intervals = Intervals.learn(scores, amounts[held], table.weights_of(held), floor)
    unseen = scores_of(result, formula, rows)
    w, clusters = table.weights_of(rows), table.clusters_of(rows)
    test = Accuracy.of(intervals.around(unseen), amounts[rows], units, w, clusters)
    cautions = tuple(_cautions(result, test, units.spread))
    if refit_all:
        held, scores = np.append(held, rows), np.append(scores, unseen)
        known = np.arange(len(amounts))
        with one_blas_thread():
            formula = refit(result, known)
        floor = floor if amounts.min() >= 0 else None
        intervals = Intervals.learn(scores, amounts[held], table.weights_of(held), floor)
        cautions = (final_model.refit_caution(table), *cautions)
    return Regressor(
        **final_model.shared_fields(result, formula, known, refit_all),
        cautions=cautions,
        average=table.average(known),
        intervals=intervals,
        test=test,
    )
