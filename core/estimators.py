"""Both selectors as scikit-learn classifiers and feature selectors."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import InputError
from churnsift.core.data.load import type_frame
from churnsift.core.data.table import Column, Kind, Split, Table
from churnsift.core.report.summary import path_summary
from churnsift.core.selection.methods import Run
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.workflow.study import Result, run_study
from churnsift.core.workflow.workers import open_pool


def _kind(values: pd.Series) -> Kind:
    if values.dtype.kind in "fM":
        return "number" if values.dtype.kind == "f" else "date"
    return "category" if isinstance(values.dtype, pd.CategoricalDtype) else "text"


class _WeightedSettings(Settings):
    """scikit-learn's `class_weight` may also give each class a weight."""

    class_costs: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)

    def svm(self, training_rows: int) -> Svm:
        return replace(super().svm(training_rows), class_costs=self.class_costs)


class _Selector(ClassifierMixin, SelectorMixin, BaseEstimator):
    """`classes_[1]` means churned. Every column is an attribute, except for free text."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, **more: Any) -> Settings:
        given = {k: v for k, v in self.get_params().items() if k in Settings.model_fields}
        if not isinstance(weights := given["class_weight"], str):
            given["class_costs"] = [(weights or {}).get(label, 1.0) for label in self.classes_]
            given["class_weight"] = "none"
        return _WeightedSettings.checked(
            **{k: v for k, v in given.items() if v is not None}, **more
        )

    def _frame(self, x: Any, reset: bool) -> pd.DataFrame:
        """The input with a name for every column: its own, or x0, x1 and so on."""
        if isinstance(x, pd.DataFrame) and x.size:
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
            raise InputError(f"validation_share cannot be {share}. Give a share between 0 and 1.")
        classes = [rows[churned], rows[~churned]]
        if not holds_out or min(map(len, classes)) < 2:
            return Split(rows, rows, rows[:0])
        rng = np.random.default_rng(seed)
        sizes = [int(np.clip(round(share * len(part)), 1, len(part) - 1)) for part in classes]
        held = [
            rng.choice(part, size, replace=False) for part, size in zip(classes, sizes, strict=True)
        ]
        validation = np.sort(np.concatenate(held))
        return Split(np.setdiff1d(rows, validation), validation, rows[:0])

    def fit(self, X: Any, y: Any) -> Self:
        frame = type_frame(self._frame(X, reset=True))
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(self.classes_)} class"
                f"{'es' * (len(self.classes_) > 1)}: give it one for churned and one for stayed."
            )
        parameters = self.get_params()
        seed = int(check_random_state(parameters["random_state"]).randint(2**31))
        settings, auto = self._settings(seed=seed), parameters.get("auto", False)
        holds_out = settings.method.startswith("bilevel") or not (settings.fixes_size or auto)
        columns = tuple(
            Column(
                str(name),
                "ignored" if kind == "text" else "attribute",
                kind,
                int(values.isna().sum()),
            )
            for name, values in frame.items()
            for kind in [_kind(values)]
        )
        churned = codes == 1
        table = Table(
            "X",
            frame,
            columns,
            "y",
            str(self.classes_[1]),
            churned,
            self._split(churned, holds_out, seed),
        )
        if not table.attributes:
            raise InputError("X holds only free text. Give it numbers, dates or categories.")
        jobs = parameters["n_jobs"]
        with open_pool(jobs if jobs and jobs > 0 else None, parameters["scheduler"]) as pool:
            self._adopt(run_study(table, settings, Run(pool=pool, whole_path=True), auto))
        return self

    def _adopt(self, result: Result) -> None:
        self.attributes_ = result.attributes
        self.objective_ = result.objective
        self.certificate_ = result.selection.certificate
        self.path_ = pd.DataFrame(path_summary(result))
        self._formula = result.formula
        self._support = result.table.frame.columns.isin(result.attributes)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self._support

    def decision_function(self, X: Any) -> Floats:
        """Above zero means `classes_[1]`."""
        check_is_fitted(self)
        frame, terms = self._frame(X, reset=False), self._formula.terms
        kinds: dict[str, Kind] = {term.name: term.kind for term in terms}
        levels = {term.name: list(term.levels) for term in terms if term.shape == "levels"}
        scores = self._formula.scores(
            type_frame(frame[list(kinds)], kinds, levels) if terms else frame
        )
        return np.where(np.abs(scores) <= SCORE, 0.0, scores)

    def predict(self, X: Any) -> Any:
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]


class LPSVM(_Selector):
    """The set of attributes whose SVM fits best, for a price `c2` or a cap `max_attributes`.

    The parameters mirror the options of `churnsift fit`. With neither a price, a cap nor a budget,
    `validation_share` of the rows are held out to pick the count; otherwise all rows train.

    After fitting: `attributes_`, `objective_`, `certificate_` and `path_`.
    """

    def __init__(
        self,
        *,
        c1: float | None = None,
        c2: float | None = None,
        max_attributes: int | None = None,
        method: str = "lp-svm",
        loss: str = "hinge",
        shape: str = "linear",
        auto: bool = False,
        class_weight: str | dict[Any, float] | None = "balanced",
        scale: str = "standard",
        max_levels: int = 60,
        require: Any = None,
        forbid: Any = None,
        costs: dict[str, float] | None = None,
        budget: float | None = None,
        metric: str = "balanced-accuracy",
        time_limit: float = 60.0,
        validation_share: float = 0.25,
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        _store(self, locals())


class BilevelSVM(_Selector):
    """The set of attributes whose SVM scores best on the `validation_share` of rows held out.

    The parameters mirror the options of `churnsift fit --method bilevel`.

    After fitting: `attributes_`, `objective_`, `certificate_` and `path_`, the best set by count.
    """

    def __init__(
        self,
        *,
        c1: float | None = None,
        max_attributes: int | None = None,
        method: str = "bilevel",
        metric: str = "balanced-accuracy",
        rule: str = "sign",
        folds: int = 1,
        loss: str = "hinge",
        shape: str = "linear",
        class_weight: str | dict[Any, float] | None = "balanced",
        scale: str = "standard",
        max_levels: int = 60,
        require: Any = None,
        forbid: Any = None,
        costs: dict[str, float] | None = None,
        budget: float | None = None,
        time_limit: float = 60.0,
        validation_share: float = 0.25,
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        _store(self, locals())


def _store(estimator: _Selector, parameters: dict[str, Any]) -> None:
    """scikit-learn wants every parameter kept, untouched, under its own name."""
    for name in parameters.keys() - {"self"}:
        setattr(estimator, name, parameters[name])
