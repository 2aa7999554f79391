"""The chosen attributes, fitted again on other rows."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.features.dataset import RowPair, make_dataset
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.model.formula import Formula, Levels
from churnsift.core.model.restating import AnyTerm, corner_shares, make_formula
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.study.result import Result
from churnsift.core.table.values.numeric import FEWEST_ROWS

FOLDS = 5


def _anonymous(term: AnyTerm, result: Result, rows: Ints) -> AnyTerm:
    """A category's term without the names of its rarest values, which could identify customers.

    Only values that are pooled as rare are removed. Any other term is returned as it is.
    """
    if not isinstance(term, Levels) or not term.rare:
        return term
    counts = result.table.frame[term.name].iloc[rows].value_counts()
    rare = next(column.rare for column in result.table.columns if column.name == term.name)
    few = set(term.rare) & {*rare, *counts.index[counts < FEWEST_ROWS]}
    levels = {level: points for level, points in term.levels.items() if level not in few}
    pooled = tuple(level for level in term.rare if level not in few)
    return term.model_copy(update={"levels": levels, "rare": pooled})


def _recounted(formula: Formula, frame: pd.DataFrame, w: Floats) -> Formula:
    """Count the pairs' shares again, since `_anonymous` has moved customers on their grids."""
    places, pairs = formula.places(frame), []
    for pair in formula.pairs:
        first, second = (places[name] for name in pair.names)
        shares = corner_shares(first, second, np.shape(pair.shares), w)
        pairs.append(pair.replace(shares=tuple(map(tuple, shares.tolist()))))
    return formula.model_copy(update={"pairs": tuple(pairs)})


def refit(result: Result, rows: Ints) -> Formula:
    """Fit the result's attributes on these rows.

    C1 is scaled by the rows, so that the SVM is regularised as the chosen one was.
    """
    names, settings = result.problem.names(result.model.attributes), result.settings
    dataset = make_dataset(result.table, settings.preparation, (rows, rows[:1]), names)
    train = dataset.train
    c1 = result.problem.svm.c1 * result.table.training_size / train.size
    rules = result.problem.rules.directions_of(result.model.attributes)
    fit = SelectionProblem(dataset, settings.model_copy(update={"c1": c1}), rules).solver.fit()
    formula = make_formula(dataset, tuple(range(len(names))), fit)
    terms = tuple(_anonymous(term, result, rows) for term in formula.terms)
    axes = tuple(_anonymous(axis, result, rows) for axis in formula.axes)
    if axes == formula.axes:
        return formula.model_copy(update={"terms": terms})
    formula = formula.model_copy(update={"terms": terms, "axes": axes})
    return _recounted(formula, result.table.frame[names].iloc[rows], train.weights)


def scores_of(result: Result, formula: Formula, rows: Ints) -> Floats:
    """A formula's scores for these rows of the result's table."""
    return formula.scores(result.table.frame[result.attributes].iloc[rows])


def with_progress(pairs: list[RowPair], control: Control) -> Iterator[RowPair]:
    """Yield each fold of a model that is being kept. Raises a StoppedError if that is stopped."""
    for done, pair in enumerate(pairs):
        if control.stopped:
            raise StoppedError("Keeping the model was stopped. Keep it again to go on.")
        control.report(f"Calibrating: fold {done + 1} of {len(pairs)}", done / (len(pairs) + 1))
        yield pair
    control.report("Refitting", len(pairs) / (len(pairs) + 1))


def fold_fits(
    result: Result, pairs: list[RowPair], control: Control
) -> Iterator[tuple[Ints, Formula]]:
    """Refit on each fold, and yield its held-out rows with the fit that did not see them."""
    return ((held, refit(result, fit)) for fit, held in with_progress(pairs, control))


def out_of_fold(result: Result, fits: Iterable[tuple[Ints, Formula]]) -> tuple[Ints, Floats]:
    """The rows that these fits left out, and their scores."""
    scores = np.full(len(result.table.frame), np.nan)
    for held, formula in fits:
        scores[held] = scores_of(result, formula, held)
    rows = np.flatnonzero(~np.isnan(scores))
    return rows, scores[rows]


def held_out_scores(result: Result, control: Control) -> Floats:
    """For every row of the table, a score from a fit that was not trained on it."""
    table, known = result.table, known_rows(result.table)
    pairs = fold_rows(table, FOLDS, result.settings.seed)
    held = np.sort(np.concatenate([rows for _, rows in pairs]))
    if len(oldest := np.setdiff1d(known, held)):  # which no forward fold holds out
        pairs.append((held, oldest))
    rest = np.setdiff1d(np.arange(len(table.frame)), known)
    groups = table.split.groups
    if groups is not None:  # a row that the split left out follows its customer
        pairs = [(fit, np.flatnonzero(np.isin(groups, groups[rows]))) for fit, rows in pairs]
        rest = rest[~np.isin(groups[rest], groups[known])]
    pairs.append((known, rest))
    return out_of_fold(result, fold_fits(result, pairs, control))[1]
