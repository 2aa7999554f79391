"""Both selectors as scikit-learn classifiers and feature selectors."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from propcache import cached_property
from pydantic import PositiveFloat
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.options import documented
from churnsift.core.base.pool import Pool
from churnsift.core.data.labels import Target
from churnsift.core.data.load import type_frame
from churnsift.core.data.options import Kind
from churnsift.core.data.sampling import held_out_rows
from churnsift.core.data.table import Column, Role, Split, Table
from churnsift.core.report.summary import path_summary
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.workflow.study import Study
from churnsift.core.workflow.workers import open_pool


def _column(values: pd.Series) -> Column:
    kinds: dict[str, Kind] = {"f": "number", "M": "date"}
    kind = kinds.get(values.dtype.kind, "category" if values.dtype == "category" else "text")
    role: Role = "ignored" if kind == "text" else "attribute"
    return Column(str(values.name), role, kind, int(values.isna().sum()))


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
            raise OptionError(f"validation_share cannot be {share}. Give a share between 0 and 1.")
        if not holds_out or min(np.bincount(churned)) < 2:
            return Split(rows, rows, rows[:0])
        validation = held_out_rows(churned, share, seed)
        return Split(np.setdiff1d(rows, validation), validation, rows[:0])

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is an array or a DataFrame, blanks allowed. `y` has two classes."""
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
            raise TableError(
                f"Only binary classification is supported. y has {len(self.classes_)} class"
                f"{'es' * (len(self.classes_) > 1)}: give it one for churned and one for stayed."
            )
        parameters = self.get_params()
        seed = int(check_random_state(parameters["random_state"]).randint(2**31))
        settings, auto = self._settings(seed=seed), parameters.get("auto", False)
        holds_out = settings.method.startswith("bilevel") or not (settings.fixes_size or auto)
        churned, target = codes == 1, Target("y", str(self.classes_[1]))
        columns = tuple(_column(values) for _, values in frame.items())
        table = Table("X", frame, columns, target, churned, self._split(churned, holds_out, seed))
        if not table.attributes:
            raise TableError("X holds only free text. Give it numbers, dates or categories.")
        jobs = n_jobs if (n_jobs := parameters["n_jobs"]) and n_jobs > 0 else None
        study = Study(table, settings, auto=auto)
        with open_pool(jobs, parameters["scheduler"]) as pool:
            result = study.run(pool=pool).result()
        self.attributes_, self.objective_ = result.attributes, result.objective
        self.certificate_, self._formula = result.selection.certificate, result.formula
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
            frame = type_frame(frame[list(formula.inputs)], formula.inputs, formula.levels)
        scores = formula.scores(frame)
        return np.where(np.abs(scores) <= SCORE, 0.0, scores)

    def predict(self, X: Any) -> Any:
        """The class of each row of `X`."""
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]


@documented(Settings, "method", "class_weight", "seed", "rule", "folds")
class LPSVM(_Selector):
    """The set of attributes whose SVM fits best, for a price `c2` or a cap `max_attributes`.

    Parameters
    ----------
    {options}
    method : {"lp-svm", "lp-svm-concave"}, default="lp-svm"
        Exactly, or by the paper's approximation.
    auto : bool, default=False
        Choose the loss, the shape, C1 and the count by cross-validation.
    class_weight : "balanced", None or dict, default="balanced"
        Both classes count equally, every row does, or each class by its weight.
    validation_share : float, default=0.25
        Held out to pick the count, if no price, cap, budget or `auto` does. Else all rows train.
    random_state : int, RandomState or None, default=0
        Of the rows held out, and of the folds.
    n_jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.

    Attributes
    ----------
    attributes_ : list of str
        The chosen attributes, strongest first.
    objective_ : float
    certificate_ : object with `proven`, `claim`, `value`, `bound` and `ended`
    path_ : DataFrame
        The best set of each count. Reading it first, or pickling, may take the time limit's rest.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> LPSVM(max_attributes=2).fit(X, 2 * X[:, 3] > X[:, 1]).attributes_
    ['x3', 'x1']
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


@documented(Settings, "method", "class_weight", "seed", "c2")
class BilevelSVM(_Selector):
    """The set of attributes whose SVM scores best on rows that are held out.

    After fitting, it has the same attributes as `LPSVM`.

    Parameters
    ----------
    {options}
    method : {"bilevel", "bilevel-kkt"}, default="bilevel"
        By branch-and-bound, or as the paper's single-level model.
    class_weight : "balanced", None or dict, default="balanced"
        Both classes count equally, every row does, or each class by its weight.
    validation_share : float, default=0.25
        Of the rows, held out to score the sets.
    random_state : int, RandomState or None, default=0
        Of the rows held out, and of the folds.
    n_jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> BilevelSVM(max_attributes=1).fit(X, X[:, 3] > 0).attributes_
    ['x3']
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
