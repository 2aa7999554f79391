"""The selectors as scikit-learn classifiers, a regressor, and feature selectors."""

from typing import Any

from churnsift.core.base.options import documented
from churnsift.core.estimators.classifier import ClassifierEstimator
from churnsift.core.estimators.regressor import LPSVR as LPSVR
from churnsift.core.settings import Settings

# The settings that the classifiers lack, or document in their own words.
_NOT_PARAMETERS = ("method", "class_weight", "seed", "task", "epsilon", "exact_count")


@documented(Settings, *_NOT_PARAMETERS, "rule", "folds", "price")
class LPSVM(ClassifierEstimator):
    """The set of attributes whose SVM fits best, for a price `c2` or a cap `max_attributes`.

    Parameters
    ----------
    {options}
    method : {"lp-svm", "lp-svm-concave"}, default="lp-svm"
        Exactly, or by the paper's approximation.
    auto : bool, default=False
        Choose the shape, C1 and C2 by cross-validation, with the squared loss.
    class_weight : "balanced", None or dict, default="balanced"
        Both classes count equally, every row does, or each class by its weight.
    validation_share : float, default=0.25
        Held out to pick the count, if no price, cap, budget or `auto` does. Else all rows train.
    random_state : int, RandomState or None, default=0
        The seed for the rows held out, and for the folds.
    n_jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.

    Attributes
    ----------
    attributes_ : list of str
        The chosen attributes, strongest first.
    objective_ : float
    coef_, intercept_ : arrays of shape (1, columns) and (1,)
        In the columns' own units. Only of straight lines through numbers and dates.
    certificate_ : object with `proven`, `claim`, `value`, `bound` and `ended`
    path_ : DataFrame
        The best set of each count. Reading it first, or pickling, may take the time limit's rest.

    Examples
    --------
    >>> import numpy as np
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
        monotone: dict[str, str] | None = None,
        metric: str = "balanced-accuracy",
        time_limit: float = 60.0,
        validation_share: float = 0.25,
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._store(locals())


@documented(Settings, *_NOT_PARAMETERS, "c2")
class BilevelSVM(ClassifierEstimator):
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
        The share of the rows that is held out to score the sets.
    random_state : int, RandomState or None, default=0
        The seed for the rows held out, and for the folds.
    n_jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.

    Examples
    --------
    >>> import numpy as np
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
        price: float = 0.0,
        loss: str = "hinge",
        shape: str = "linear",
        class_weight: str | dict[Any, float] | None = "balanced",
        scale: str = "standard",
        max_levels: int = 60,
        require: Any = None,
        forbid: Any = None,
        costs: dict[str, float] | None = None,
        budget: float | None = None,
        monotone: dict[str, str] | None = None,
        time_limit: float = 60.0,
        validation_share: float = 0.25,
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._store(locals())
