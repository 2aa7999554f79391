"""From a selection to the model that is put to work.

The attributes stay as chosen. The weights are fitted again on training and validation rows
together; probabilities and the cut-off come from out-of-fold scores on those rows. Test rows are
scored last, and change nothing.
"""

import numpy as np

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError, StoppedError
from churnsift.core.data.dataset import fold_rows, known_rows, make_dataset
from churnsift.core.data.encoding import FEWEST_ROWS
from churnsift.core.evaluation.cautions import of_scores
from churnsift.core.model.calibration import calibrate
from churnsift.core.model.drift import learn_spread
from churnsift.core.model.evidence import Evidence, gather
from churnsift.core.model.final import Origin
from churnsift.core.model.formula import Effect, Formula, Levels, make_formula
from churnsift.core.model.saved import SavedModel
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.svm.solver import Solver
from churnsift.core.workflow.result import Result

FOLDS = 5


def _anonymous(term: Effect, result: Result, rows: Ints) -> Effect:
    """A pooled value that only a few customers have could name them, so it is forgotten."""
    if not isinstance(term, Levels) or not term.rare:
        return term
    counts = result.table.frame[term.name].iloc[rows].value_counts()
    few = set(term.rare) & set(counts.index[counts < FEWEST_ROWS])
    levels = {level: points for level, points in term.levels.items() if level not in few}
    rare = tuple(level for level in term.rare if level not in few)
    return term.model_copy(update={"levels": levels, "rare": rare})


def _refit(result: Result, rows: Ints) -> Formula:
    """C1 is scaled by the rows, so that the SVM is regularised as the chosen one was."""
    names, settings = result.task.names(result.model.attributes), result.settings
    dataset = make_dataset(result.table, settings.preparation, (rows, rows[:1]), names)
    c1 = result.task.svm.c1 * len(result.table.split.train) / len(rows)
    svm = settings.model_copy(update={"c1": c1}).svm(len(rows))
    fit = Solver(dataset.train.x, dataset.train.y, dataset.encoding.starts, svm).fit()
    formula = make_formula(dataset, tuple(range(len(names))), fit)
    terms = tuple(_anonymous(term, result, rows) for term in formula.terms)
    return Formula(intercept=formula.intercept, terms=terms)


def _scores(result: Result, formula: Formula, rows: Ints) -> Floats:
    return formula.scores(result.table.frame[result.attributes].iloc[rows])


def _out_of_fold(result: Result, control: Control) -> Floats:
    """A score for each known row, from a fit that did not see it."""
    scores = np.zeros(len(result.table.frame))
    pairs = fold_rows(result.table, FOLDS, result.settings.seed)
    for done, (fit, held) in enumerate(pairs):
        if control.stopped:
            raise StoppedError("Keeping the model was stopped. Keep it again to go on.")
        control.report(f"Calibrating: fold {done + 1} of {len(pairs)}", done / (len(pairs) + 1))
        scores[held] = _scores(result, _refit(result, fit), held)
    control.report("Refitting", len(pairs) / (len(pairs) + 1))
    return scores[known_rows(result.table)]


def _cautions(result: Result, test: Evidence) -> tuple[str, ...]:
    cautions = [notice.text for notice in of_scores(test.scores, "test")]
    if test.caught + test.false_alarms == 0:
        cautions.append("At its cut-off this model flags nobody among the test rows.")
    if (largest := max(band.rows for band in test.bands) / test.scores.rows) > 0.5 and (
        test.scores.rows >= 100
    ):
        cautions.append(
            f"This model gives about {largest:.0%} of customers the same score, so it ranks them "
            "poorly. More attributes or the squared loss usually spread the scores."
        )
    if result.suspects:
        cautions.append(
            f"{' and '.join(result.suspects)} may leak the label. If that is known only once a "
            "customer has left, the model will do worse in use than on test rows."
        )
    return tuple(cautions)


def fit_final_model(
    result: Result,
    base_rate: float | None = None,
    control: Control | None = None,
) -> SavedModel:
    table, known = result.table, known_rows(result.table)
    if not result.model.attributes:
        raise OptionError(
            "This model uses no attribute, so it cannot rank customers. Lower C2, raise C1 or use "
            "balanced class weights, and keep that model.",
            "c2",
            "c1",
            "class_weight",
        )
    load_kernels()
    with one_blas_thread():
        held = _out_of_fold(result, control or Control())
        formula = _refit(result, known)
        calibration = calibrate(held, table.churned[known])
    # Accuracy is highest when flagging a risk above a half; balanced accuracy, above the average.
    even = 0.5 if result.settings.metric == "accuracy" else calibration.churn_rate
    cut_off = calibration.score_at(even)
    rows = table.split.test
    test = gather(_scores(result, formula, rows), table.churned[rows], calibration, cut_off)
    return SavedModel(
        origin=Origin(
            name=table.name,
            rows=len(known),
            attributes=len(table.attributes),
            target=table.label,
            identifier=table.identifier,
        ),
        formula=formula,
        calibration=calibration,
        cut_off=cut_off,
        settings=result.settings,
        table_options=table.options,
        certificate=result.selection.certificate,
        cautions=_cautions(result, test),
        out_of_fold=gather(held, table.churned[known], calibration, cut_off),
        test=test,
        spreads={t.name: learn_spread(t, table.frame[t.name].iloc[known]) for t in formula.terms},
    ).with_base_rate(base_rate)
