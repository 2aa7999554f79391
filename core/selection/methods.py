"""The selector for each method, and a way to run one without a study."""

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.bilevel.exact import BilevelSelector
from churnsift.core.selection.lp_svm import concave
from churnsift.core.selection.lp_svm.exact import ExactSelector
from churnsift.core.selection.problem import Selection, SelectionProblem
from churnsift.core.selection.selector import Selector
from churnsift.core.settings import Method


class _OneShot(Selector):
    """A method that cannot continue: each run starts afresh."""

    _answer: Selection | None = None

    @property
    def ready(self) -> bool:
        """Whether a run has ended."""
        return self._answer is not None

    def selection(self, asked: SelectionProblem) -> Selection:
        assert self._answer
        return self._answer


class ConcaveSelector(_OneShot):
    """LP-SVM by its paper's concave approximation, which proves nothing."""

    def run(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        self._answer = concave.solve(asked, control, self.whole_path)


class KktSelector(_OneShot):
    """The bilevel problem as one MILP, for small tables."""

    def run(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        from churnsift.core.selection.kkt import milp  # Pyomo is slow to import

        self._answer = milp.solve(asked, control)


SELECTORS: dict[Method, type[Selector]] = {
    "lp-svm": ExactSelector,
    "lp-svm-concave": ConcaveSelector,
    "bilevel": BilevelSelector,
    "bilevel-kkt": KktSelector,
}


def select(
    problem: SelectionProblem,
    control: Control | None = None,
    pool: Pool | None = None,
    path: bool = False,
) -> Selection:
    """Run the problem's method once, and return its selection.

    With `path`, also find the best set of every count. To start from a table, use a `Study`.
    """
    selector = SELECTORS[problem.settings.method](problem)
    selector.whole_path = path
    selector.run(problem, control or Control(), pool or Pool())
    return selector.selection(problem)
