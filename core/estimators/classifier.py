"""What the two classifiers add to an estimator: classes, their weights and probabilities."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveFloat
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.estimators.base import Estimator
from churnsift.core.features.folds import fold_rows, known_rows
from churnsift.core.model.calibration import platt_line
from churnsift.core.settings import Settings
from churnsift.core.study.refit import FOLDS, fold_fits, out_of_fold, scores_of
from churnsift.core.study.result import Result
from churnsift.core.svm.fit import Svm
from churnsift.core.svm.tolerances import SCORE
from churnsift.core.table.labels.target import Target
from churnsift.core.table.splits.sampling import even_rows
from churnsift.core.table.table import Split

MOST_ROWS = 10_000  # a sample of this many settles the sigmoid's two numbers


def _log_odds_line(result: Result) -> tuple[float, float]:
    """Platt's offset and slope, from scores out of fold if there are rows enough for folds."""
    table, known = result.table, known_rows(result.table)
    rows = known[even_rows(table.churned[known], MOST_ROWS)]
    if result.attributes and np.bincount(table.churned[rows], minlength=2).min() > 1:
        sample = replace(table, split=Split(rows, rows, rows[:0]))
        pairs = fold_rows(sample, FOLDS, result.settings.seed)
        rows, scores = out_of_fold(result, fold_fits(result, pairs, Control()))
    else:
        scores = scores_of(result, result.formula, rows)
    return platt_line(scores, table.churned[rows], table.weights_of(rows))


class _WeightedSettings(Settings):
    """Settings with a weight for each class, which scikit-learn's `class_weight` may give."""

    class_costs: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)

    def svm(self, training_size: float) -> Svm:
        return replace(super().svm(training_size), class_costs=self.class_costs)


class ClassifierEstimator(ClassifierMixin, Estimator):
    """The base of the two classifiers. A high score means `classes_[1]`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _label(self, y: Any) -> tuple[Target, Flags]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            classes = "classes" if len(self.classes_) > 1 else "class"
            raise TableError(
                f"Only binary classification is supported. y has {len(self.classes_)} {classes}: "
                "give it one for churned and one for stayed."
            )
        return Target("y", str(self.classes_[1])), codes == 1

    def _settings(self, given: dict[str, Any]) -> Settings:
        if not isinstance(weights := given.get("class_weight"), str):
            if unknown := [key for key in weights or {} if key not in self.classes_.tolist()]:
                raise OptionError(
                    f"class_weight has the key {unknown[0]!r}, and y has no such class. Use "
                    f"{' and '.join(map(repr, self.classes_.tolist()))}."
                )
            given["class_costs"] = [(weights or {}).get(label, 1.0) for label in self.classes_]
            given["class_weight"] = "none"
        settings = _WeightedSettings.checked(**given)
        if settings.metric != given.get("metric", settings.metric):  # it does not suit classes
            raise OptionError("R² is for predicting a number. Use LPSVR.", "metric")
        return settings

    def _calibrate(self, result: Result) -> None:
        with one_blas_thread():
            self._offset, self._slope = _log_odds_line(result)

    @property
    def coef_(self) -> Floats:
        """For each column, what one unit or day more adds to the score; 0 if it is not chosen."""
        return self._slopes()[None]

    @property
    def intercept_(self) -> Floats:
        """The score of a row of zeros."""
        return np.array([self._score_at_zero()])

    def decision_function(self, X: Any) -> Floats:
        """The score of each row of `X`. Above zero means `classes_[1]`."""
        scores = self._scores(X)
        return np.where(np.abs(scores) <= SCORE, 0.0, scores)

    def predict(self, X: Any) -> Any:
        """The class of each row of `X`."""
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]

    def predict_proba(self, X: Any) -> Floats:
        """For each row of `X`, the probability of each class. It undoes the class weights, so
        `predict` may flag a row whose probability of `classes_[1]` is below a half."""
        scores = self.decision_function(X)
        risks = expit(self._offset + self._slope * scores)
        return np.column_stack([1 - risks, risks])
