"""LP-SVM for a number."""

from typing import Any

from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from churnsift.core.base.arrays import Floats
from churnsift.core.base.options import documented
from churnsift.core.estimators.base import Estimator
from churnsift.core.settings import Settings
from churnsift.core.table.labels.target import Target
from churnsift.core.targets.number import NUMBER


@documented(Settings, *NUMBER.fixed_settings, "method", "seed", "task", "exact_count")
class LPSVR(RegressorMixin, Estimator):
    """The set of attributes whose support vector regression fits best, for a price or a cap.

    The target is standardised for the fit, and predictions are in its own units.

    Parameters
    ----------
    {options}
    method : {"lp-svm", "lp-svm-concave", "bilevel"}, default="lp-svm"
        Exactly, by the paper's approximation, or by R² on rows that are held out.
    auto : bool, default=False
        Choose the shape, C1 and C2 by cross-validation, with the squared loss. An `epsilon` that
        is at its default becomes 0.
    validation_share : float, default=0.25
        Held out for "bilevel", or to pick the count if no price, cap, budget or `auto` does.
    random_state : int, RandomState or None, default=0
        The seed for the rows held out, and for the folds.
    n_jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.

    Attributes
    ----------
    attributes_, objective_, certificate_, path_
        As in `LPSVM`.
    coef_, intercept_ : array of shape (columns,), and float
        In the columns' and the target's own units. Only of straight lines.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> LPSVR(max_attributes=2).fit(X, 20 * X[:, 3] - 10 * X[:, 1]).attributes_
    ['x3', 'x1']
    """

    def __init__(
        self,
        *,
        c1: float | None = None,
        c2: float | None = None,
        epsilon: float = 0.1,
        max_attributes: int | None = None,
        method: str = "lp-svm",
        loss: str = "hinge",
        shape: str = "linear",
        auto: bool = False,
        scale: str = "standard",
        max_levels: int = 60,
        require: Any = None,
        forbid: Any = None,
        costs: dict[str, float] | None = None,
        budget: float | None = None,
        monotone: dict[str, str] | None = None,
        folds: int = 1,
        price: float = 0.0,
        time_limit: float = 60.0,
        validation_share: float = 0.25,
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._store(locals())

    def _label(self, y: Any) -> tuple[Target, Floats]:
        return Target("y"), check_array(y, ensure_2d=False, dtype=float, input_name="y")

    def _settings(self, given: dict[str, Any]) -> Settings:
        return Settings.checked(**given, task=NUMBER.task)

    @property
    def coef_(self) -> Floats:
        """For each column, what one unit or day more adds; 0 if it is not chosen."""
        return self._slopes()

    @property
    def intercept_(self) -> float:
        """The prediction for a row of zeros."""
        return self._score_at_zero()

    def predict(self, X: Any) -> Floats:
        """The number for each row of `X`."""
        return self._scores(X)
