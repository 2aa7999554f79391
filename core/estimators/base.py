"""A study behind scikit-learn's interface of a feature selector."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from propcache import cached_property
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import listed
from churnsift.core.io.grid import TypedColumns
from churnsift.core.model.formula import Line
from churnsift.core.report.text.summary import path_summary
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.study.workers import open_pool
from churnsift.core.table.labels.target import Target
from churnsift.core.table.load import type_frame
from churnsift.core.table.splits.repeats import row_hashes
from churnsift.core.table.splits.sampling import held_out_rows, smallest_stratum
from churnsift.core.table.table import Column, Split, Table


def _columns(sheet: TypedColumns) -> tuple[Column, ...]:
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
    """Convert an Arrow or Polars table to a DataFrame. Anything else is returned as it is."""
    is_arrow = hasattr(x, "__arrow_c_stream__") and len(getattr(x, "shape", ())) == 2
    if is_arrow and not isinstance(x, pd.DataFrame):
        return pa.table(x).to_pandas(date_as_object=False)
    return x


def _checked_weights(given: Any, rows: int) -> Floats:
    weights = check_array(
        np.asarray(given), ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise OptionError(
            f"sample_weight needs a number for each of the {rows:,} rows: none negative, and not "
            "all zero."
        )
    return weights


def _distinct_rows(
    frame: pd.DataFrame, label: Flags | Floats, weights: Floats | None
) -> tuple[Ints, Floats | None]:
    """Merge copied rows into one with a weight, and return the rows to keep and their weights.

    No copy can then be held out from its original. Merged or weighted rows are sorted by a hash of
    their values, so repeating a row and weighting it give the same model. With a few coarse
    attributes, rows are often equal by chance. So rows are merged only if clearly more are equal
    than chance explains.
    """
    hashes, chance = row_hashes(frame, label)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    if len(hashes) - len(first) > 1.5 * chance * len(hashes) ** 2:
        return first, np.bincount(group, weights).astype(float)
    if weights is None:
        return np.arange(len(hashes)), None
    order = np.argsort(hashes, kind="stable")
    return order, weights[order]


class Estimator(SelectorMixin, BaseEstimator, ABC):
    """The base of the estimators. Every column is an attribute, except for free text."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _store(self, parameters: dict[str, Any]) -> None:
        """Keep every parameter untouched under its own name, as scikit-learn requires."""
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    @abstractmethod
    def _label(self, y: Any) -> tuple[Target, Flags | Floats]:
        """What is predicted, and each row's outcome."""

    @abstractmethod
    def _settings(self, given: dict[str, Any]) -> Settings:
        """Validate the parameters that are settings."""

    def _calibrate(self, result: Result) -> None:
        """Learn whatever else a prediction needs."""

    def _frame(self, x: Any, reset: bool) -> pd.DataFrame:
        """The input with a name for every column: its own, or x0, x1 and so on."""
        x = _as_pandas(x)
        if isinstance(x, pd.DataFrame) and x.size:
            validate_data(self, x, reset=reset, skip_check_array=True)
        else:
            x = pd.DataFrame(
                validate_data(self, x, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            )
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(x.shape[1])])
        return x.set_axis(list(names), axis="columns").reset_index(drop=True)

    def _split(self, strata: Flags, holds_out: bool, seed: int) -> Split:
        """Split the rows into training and validation rows. There are no test rows.

        Unless `holds_out`, or if a class has too few rows, all rows serve as both.
        """
        rows, share = np.arange(len(strata)), self.get_params()["validation_share"]
        if not 0 < share < 1:
            raise OptionError(f"validation_share cannot be {share}. Give a share between 0 and 1.")
        if not holds_out or smallest_stratum(strata) < 2:
            return Split(rows, rows, rows[:0])
        validation = held_out_rows(strata, share, seed)
        return Split(np.setdiff1d(rows, validation), validation, rows[:0])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose attributes and fit the SVM on them.

        `X` is an array, a DataFrame or an Arrow table, blanks allowed. `y` has two classes or, for
        `LPSVR`, numbers. `sample_weight` says how many customers each row stands for.
        """
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        weights = None
        if sample_weight is not None:
            weights = _checked_weights(sample_weight, len(y))
            used = weights > 0
            frame, y, weights = frame[used], y[used], weights[used]
        target, outcomes = self._label(y)
        parameters = self.get_params()
        seed = int(check_random_state(parameters["random_state"]).randint(2**31))
        given = {
            k: v for k, v in parameters.items() if k in Settings.model_fields and v is not None
        }
        settings, auto = self._settings(given | {"seed": seed}), parameters.get("auto", False)
        holds_out = settings.is_bilevel or not (settings.fixes_size or auto)
        sheet = type_frame(frame)
        if not (usable := [name for name, kind in sheet.kinds.items() if kind != "text"]):
            raise TableError("X holds only free text. Give it numbers, dates or categories.")
        rows, weights = _distinct_rows(sheet.frame[usable], outcomes, weights)
        typed, outcomes = sheet.frame.iloc[rows].reset_index(drop=True), outcomes[rows]
        split = self._split(settings.target_type.labels.strata(outcomes), holds_out, seed)
        table = Table(
            "X",
            typed,
            _columns(sheet),
            target,
            outcomes,
            split,
            np.arange(len(typed)),
            weights=weights,
            options=TableOptions(task=settings.task),
        )
        jobs = n_jobs if (n_jobs := parameters["n_jobs"]) and n_jobs > 0 else None
        study = Study(table, settings, auto=auto)
        with open_pool(jobs, parameters["scheduler"]) as pool:
            result = study.run(pool=pool).result()
        self.attributes_, self.objective_ = result.attributes, result.objective
        self.certificate_, self._formula = result.selection.certificate, result.formula
        self._calibrate(result)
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
        """The model's terms by name. Raises AttributeError unless all are straight lines."""
        check_is_fitted(self)
        lines = {term.name: term for term in self._formula.terms if isinstance(term, Line)}
        if others := [name for name in self.attributes_ if name not in lines]:
            raise AttributeError(
                f"coef_ and intercept_ need straight lines, and {listed(others)} is a curve or a "
                "category. Use shape='linear' on numbers."
            )
        return lines

    def _slopes(self) -> Floats:
        """Each input column's slope in its own units, or 0 if it is not chosen."""
        lines = self._lines()
        return np.array([lines[name].slope if name in lines else 0.0 for name in self._names])

    def _score_at_zero(self) -> float:
        """The score of a row of zeros: the intercept in the columns' own units."""
        lines = self._lines().values()
        return self._formula.intercept - sum(line.slope * line.mean for line in lines)

    def transform(self, X: Any) -> Any:
        """The chosen columns of `X`."""
        X = _as_pandas(X)
        try:
            return super().transform(X)
        except np.exceptions.DTypePromotionError:  # NumPy has no type for numbers beside dates
            return self._frame(X, reset=False).loc[:, self._support].to_numpy()

    def __dir__(self) -> list[str]:
        """Leave out `path_` until it is known: scikit-learn reads all of these to display them."""
        names = set(object.__dir__(self)) - ({"path_"} - vars(self).keys())
        return [name for name in names if hasattr(self, name)]

    def __getstate__(self) -> Any:
        if hasattr(self, "_with_path"):
            _ = self.path_  # a pickle holds the path, and no customer rows
        return super().__getstate__()

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self._support

    def _scores(self, X: Any) -> Floats:
        """The model's score for each row of `X`."""
        check_is_fitted(self)
        frame, formula = self._frame(X, reset=False), self._formula
        if formula.terms:
            frame = type_frame(frame[list(formula.inputs)], formula.trained).frame
        return formula.scores(frame)
