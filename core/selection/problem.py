"""What every selector is given, and what it gives back."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.notices import Notice
from churnsift.core.features.bases import bases_of
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.packed import Packed
from churnsift.core.metrics.base import Metrics, one_standard_error_choice
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.rules import Rules
from churnsift.core.settings import Settings
from churnsift.core.svm.approximate_pairs import inexact_solver
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Fit, Subset, Svm
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.reference import ReferenceFit, solve_reference
from churnsift.core.svm.solver import MANY_ROWS, Solver
from churnsift.core.table.splits.sampling import even_rows

SUBSAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A set of attributes with its SVM, fitted on training rows, and its validation metrics."""

    attributes: Subset
    fit: Fit
    validation: Metrics


@dataclass(frozen=True, eq=False)
class PathPoint:
    """The best set found within a count or, when costs differ, within a cost."""

    limit: float
    model: Candidate
    bound: float | None
    proven: bool
    score: float | None = None  # the leader's, which is what a bilevel point is proven in


@dataclass(frozen=True, eq=False)
class Selection:
    """A selector's answer: the chosen model, what is proven of it, and the path if asked for."""

    model: Candidate
    certificate: Certificate
    seconds: float
    path: tuple[PathPoint, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def is_void(self) -> bool:
        """Whether the search was cut short before it found any set."""
        cut_short = self.certificate.ended in ("stopped", "time limit", "running")
        return cut_short and not self.model.attributes


@dataclass(eq=False)
class SelectionProblem:
    """A dataset, settings and rules, with the solvers and the fits that are made for them."""

    dataset: Dataset
    settings: Settings
    rules: Rules
    folds: tuple[Dataset, ...] = ()  # if the bilevel selector maximises the mean over folds
    # The cache of `reselect`: selections under other rules, each with the seconds that it had.
    # Narrowed copies share it, so a slider does not repeat those searches.
    selections: dict[Hashable, tuple[Selection, float]] = field(default_factory=dict, init=False)
    # The cache of `find_alternatives`, which is shared in the same way.
    alternatives: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _fitted: dict[Subset, Candidate] = field(default_factory=dict, init=False)
    _training_metrics: dict[Candidate, Metrics] = field(default_factory=dict, init=False)

    @cached_property
    def svm(self) -> Svm:
        """The loss and C1 that the settings give on the training rows."""
        return self.settings.svm(self.dataset.train.size)

    @cached_property
    def solver(self) -> Solver:
        """The solver on the training rows."""
        return self.solver_for(self.dataset)

    def solver_for(self, dataset: Dataset, svm: Svm | None = None) -> Solver:
        """A new solver of the kind that suits the shape, for a fold or a sample."""
        train, encoding, svm = dataset.train, dataset.encoding, svm or self.svm
        x, signs = train.encoded, encoding.signs(self.rules.directions)
        if self.settings.shape == "pairs":
            bases = [bases_of(code) for code in encoding.codes]
            return PairSolver(x, train.y, bases, svm, train.w, signs)
        if isinstance(x, Packed) and self.settings.method in ("lp-svm", "bilevel"):
            return CurveSolver(x, train.y, svm, train.w, signs)
        encoding.check_size(len(train.y))
        return DenseSolver(train.x, train.y, encoding.starts, svm, train.w, signs)

    @cached_property
    def subsample_solver(self) -> Solver:
        """The solver for local search: `solver` or, if every fit is expensive, one on a sample.

        Its fits with pairs are approximate.
        """
        train = self.dataset.train
        if self.svm.copies * len(train.y) <= MANY_ROWS:
            return inexact_solver(self.solver) if self.settings.shape == "pairs" else self.solver
        sample = train.rows(even_rows(train.y > 0, SUBSAMPLE_ROWS // self.svm.copies))
        svm = replace(self.svm, c1=self.svm.c1 * train.size / sample.size)
        return inexact_solver(self.solver_for(replace(self.dataset, train=sample), svm))

    @property
    def fees(self) -> Floats:
        """For each attribute, what the bilevel search takes off the score of a set that uses it.

        With uneven costs, that is the price times the attribute's cost. With even costs it is 0:
        all sets of one count pay the same, so any price can be applied after the search.
        """
        is_searched = self.settings.is_bilevel and not self.rules.even
        return np.array(self.rules.costs) * (self.settings.price if is_searched else 0.0)

    def narrowed(self, rules: Rules | None = None, **changes: Any) -> "SelectionProblem":
        """A copy with other `rules`, or with `changes` to settings that affect no fit, such as C2.

        It shares the solvers and caches, unless the monotone directions differ.
        """
        settings = self.settings.replace(**changes)
        if rules and (rules.directions != self.rules.directions).any():
            return SelectionProblem(self.dataset, settings, rules, self.folds)
        _ = self.solver, self.subsample_solver  # made now, so that the copy has them
        problem = copy.copy(self)
        problem.settings, problem.rules = settings, rules or self.rules
        return problem

    def metrics_on(self, rows: Sample, fit: Fit) -> Metrics:
        """Evaluate a fit on these rows."""
        scores = fit.scores(rows.encoded)
        return self.settings.target_type.metrics.evaluate(scores, rows, self.settings.rule)

    def training_metrics(self, model: Candidate) -> Metrics:
        """A model's metrics on the training rows, computed once."""
        if model not in self._training_metrics:
            self._training_metrics[model] = self.metrics_on(self.dataset.train, model.fit)
        return self._training_metrics[model]

    def evaluated(self, attributes: Subset, fit: Fit) -> Candidate:
        """Make a `Candidate` of a fit, by evaluating it on the validation rows."""
        return Candidate(attributes, fit, self.metrics_on(self.dataset.validation, fit))

    def lacks(self, attributes: Subset) -> bool:
        """Whether `candidate` has yet to fit this set."""
        return attributes not in self._fitted

    def candidate(self, attributes: Subset) -> Candidate:
        """The SVM on these attributes, fitted once."""
        if self.lacks(attributes):
            self._fitted[attributes] = self.evaluated(attributes, self.solver.fit(attributes))
        return self._fitted[attributes]

    def reference(self, attributes: Subset) -> ReferenceFit:
        """The same SVM with every column written out, solved by CVXPY and Clarabel."""
        train, encoding, solver = self.dataset.train, self.dataset.encoding, self.solver
        columns = encoding.columns(attributes)
        x = train.encoded[:, columns]
        if isinstance(solver, PairSolver):
            x = np.hstack([x, *solver.pair_columns(attributes)])
        return solve_reference(x, train.y, self.svm, train.w, solver.signs[columns])

    def names(self, attributes: Sequence[int]) -> list[str]:
        """The names of the attributes at these positions."""
        return [self.dataset.names[j] for j in attributes]

    def pick(self, path: Sequence[PathPoint]) -> PathPoint:
        """The cheapest point within one standard error of the best validation score."""
        scores = [point.model.validation.of(self.settings.metric) for point in path]
        return path[one_standard_error_choice(scores)]
