"""A study behind scikit-learn's interface of a classifier and a feature selector."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from propcache import cached_property
from pydantic import PositiveFloat
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import listed
from churnsift.core.data.folds import fold_rows, known_rows
from churnsift.core.data.load import type_frame
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.data.sampling import even_rows, held_out_rows
from churnsift.core.data.table import Column, Split, Table
from churnsift.core.data.target import Target
from churnsift.core.estimators.copies import distinct_rows
from churnsift.core.estimators.sigmoid import Sigmoid, fit_sigmoid
from churnsift.core.model.formula import Line
from churnsift.core.report.summary import path_summary
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.workflow.refit import FOLDS, fold_fits, out_of_fold, scores_of
from churnsift.core.workflow.result import Result
from churnsift.core.workflow.study import Study
from churnsift.core.workflow.workers import open_pool

MOST_ROWS = 10_000  # a sample of this many settles the sigmoid's two numbers


def _columns(sheet: Sheet) -> tuple[Column, ...]:
    blanks = sheet.frame.isna().sum()
    return tuple(
        Column(
            name,
            "ignored" if kind == "text" else "attribute",
            kind,
            int(blanks[name]),
            notation=sheet.notations[name],
        )
        for name, kind in sheet.kinds.items()
    )


def _as_pandas(x: Any) -> Any:
    is_arrow = hasattr(x, "__arrow_c_stream__") and len(getattr(x, "shape", ())) == 2
    if is_arrow and not isinstance(x, pd.DataFrame):
        return pa.table(x).to_pandas(date_as_object=False)
    return x


def _weights(given: Any, rows: int) -> Floats:
    weights = check_array(
        np.asarray(given), ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise OptionError(
            f"sample_weight needs a number for each of the {rows:,} rows: none negative, and not "
            "all zero."
        )
    return weights


def _sigmoid(result: Result) -> Sigmoid:
    """From scores out of fold, if there are rows enough for folds."""
    table, known = result.table, known_rows(result.table)
    rows = known[even_rows(table.churned[known], MOST_ROWS)]
    if result.attributes and np.bincount(table.churned[rows], minlength=2).min() > 1:
        sample = replace(table, split=Split(rows, rows, rows[:0]))
        pairs = fold_rows(sample, FOLDS, result.settings.seed)
        rows, scores = out_of_fold(result, fold_fits(result, pairs, Control()))
    else:
        scores = scores_of(result, result.formula, rows)
    return fit_sigmoid(scores, table.churned[rows], table.weights_of(rows))


class _WeightedSettings(Settings):
    """scikit-learn's `class_weight` may also give each class a weight."""

    class_costs: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)

    def svm(self, training_size: float) -> Svm:
        return replace(super().svm(training_size), class_costs=self.class_costs)


class Estimator(ClassifierMixin, SelectorMixin, BaseEstimator):
    """A high score means `classes_[1]`. Every column is an attribute, except for free text."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, **more: Any) -> Settings:
        given = {k: v for k, v in self.get_params().items() if k in Settings.model_fields}
        if not isinstance(weights := given["class_weight"], str):
            if strange := [key for key in weights or {} if key not in self.classes_.tolist()]:
                raise OptionError(
                    f"class_weight has the key {strange[0]!r}, and y has no such class. Use "
                    f"{' and '.join(map(repr, self.classes_.tolist()))}."
                )
            given["class_costs"] = [(weights or {}).get(label, 1.0) for label in self.classes_]
            given["class_weight"] = "none"
        return _WeightedSettings.checked(
            **{k: v for k, v in given.items() if v is not None}, **more
        )

    def _frame(self, x: Any, reset: bool) -> pd.DataFrame:
        """The input with a name for every column: its own, or x0, x1 and so on."""
        if isinstance(x := _as_pandas(x), pd.DataFrame) and x.size:
            validate_data(self, x, reset=reset, skip_check_array=True)
        else:
            x = pd.DataFrame(
                validate_data(self, x, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            )
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(x.shape[1])])
        return x.set_axis(list(names), axis="columns").reset_index(drop=True)

    def _split(self, churned: Flags, holds_out: bool, seed: int) -> Split:
        rows, share = np.arange(len(churned)), self.get_params()["validation_share"]
        if not 0 < share < 1:
            raise OptionError(f"validation_share cannot be {share}. Give a share between 0 and 1.")
        if not holds_out or min(np.bincount(churned)) < 2:
            return Split(rows, rows, rows[:0])
        validation = held_out_rows(churned, share, seed)
        return Split(np.setdiff1d(rows, validation), validation, rows[:0])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`X` is an array, a DataFrame or an Arrow table, blanks allowed. `y` has two classes.
        `sample_weight` says how many customers each row stands for."""
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        if (weights := sample_weight) is not None:
            used = (weights := _weights(weights, len(y))) > 0
            frame, y, weights = frame[used], y[used], weights[used]
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise TableError(
                f"Only binary classification is supported. y has {len(self.classes_)} class"
                f"{'es' * (len(self.classes_) > 1)}: give it one for churned and one for stayed."
            )
        parameters = self.get_params()
        seed = int(check_random_state(parameters["random_state"]).randint(2**31))
        settings, auto = self._settings(seed=seed), parameters.get("auto", False)
        holds_out = settings.is_bilevel or not (settings.fixes_size or auto)
        sheet, target = type_frame(frame), Target("y", str(self.classes_[1]))
        if not (usable := [name for name, kind in sheet.kinds.items() if kind != "text"]):
            raise TableError("X holds only free text. Give it numbers, dates or categories.")
        rows, weights = distinct_rows(sheet.frame[usable], codes == 1, weights)
        typed, churned = sheet.frame.iloc[rows].reset_index(drop=True), codes[rows] == 1
        split = self._split(churned, holds_out, seed)
        table = Table(
            "X",
            typed,
            _columns(sheet),
            target,
            churned,
            split,
            np.arange(len(typed)),
            weights=weights,
        )
        jobs = n_jobs if (n_jobs := parameters["n_jobs"]) and n_jobs > 0 else None
        study = Study(table, settings, auto=auto)
        with open_pool(jobs, parameters["scheduler"]) as pool:
            result = study.run(pool=pool).result()
        self.attributes_, self.objective_ = result.attributes, result.objective
        self.certificate_, self._formula = result.selection.certificate, result.formula
        with one_blas_thread():
            self._sigmoid = _sigmoid(result)
        self._names = list(frame.columns)
        self._support = frame.columns.isin(result.attributes)
        self.__dict__.pop("path_", None)  # an earlier fit's
        self._with_path = partial(study.with_path, result, Pool(jobs))
        return self

    @cached_property
    def path_(self) -> pd.DataFrame:
        """The best set of each count. It is searched for when first read."""
        check_is_fitted(self)
        path = pd.DataFrame(path_summary(self._with_path()))
        del self._with_path  # and with it the training rows
        return path

    def _lines(self) -> dict[str, Line]:
        check_is_fitted(self)
        lines = {term.name: term for term in self._formula.terms if isinstance(term, Line)}
        if others := [name for name in self.attributes_ if name not in lines]:
            raise AttributeError(
                f"coef_ and intercept_ need straight lines, and {listed(others)} is a curve or a "
                "category. Use shape='linear' on numbers, or decision_function."
            )
        return lines

    @property
    def coef_(self) -> Floats:
        """For each column, what one unit or day more adds to the score; 0 if it is not chosen."""
        lines = self._lines()
        return np.array([[lines[name].slope if name in lines else 0.0 for name in self._names]])

    @property
    def intercept_(self) -> Floats:
        """The score of a row of zeros."""
        offsets = sum(line.slope * line.mean for line in self._lines().values())
        return np.array([self._formula.intercept - offsets])

    def transform(self, X: Any) -> Any:
        """The chosen columns of `X`."""
        try:
            return super().transform(X := _as_pandas(X))
        except np.exceptions.DTypePromotionError:  # NumPy has no type for numbers beside dates
            return self._frame(X, reset=False).loc[:, self._support].to_numpy()

    def __dir__(self) -> list[str]:
        """scikit-learn reads all that is listed here, to display it. That must start no search."""
        names = set(object.__dir__(self)) - ({"path_"} - vars(self).keys())
        return [name for name in names if hasattr(self, name)]

    def __getstate__(self) -> Any:
        if hasattr(self, "_with_path"):
            _ = self.path_  # a pickle holds the path, and no customer rows
        return super().__getstate__()

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self._support

    def decision_function(self, X: Any) -> Floats:
        """The score of each row of `X`. Above zero means `classes_[1]`."""
        check_is_fitted(self)
        frame, formula = self._frame(X, reset=False), self._formula
        if formula.terms:
            frame = type_frame(frame[list(formula.inputs)], formula.learnt).frame
        scores = formula.scores(frame)
        return np.where(np.abs(scores) <= SCORE, 0.0, scores)

    def predict(self, X: Any) -> Any:
        """The class of each row of `X`."""
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]

    def predict_proba(self, X: Any) -> Floats:
        """For each row of `X`, the probability of each class. It undoes the class weights, so
        `predict` may flag a row whose probability of `classes_[1]` is below a half."""
        scores = self.decision_function(X)
        risks = self._sigmoid(scores)
        return np.column_stack([1 - risks, risks])
