"""Cross-checks of a result, by the papers' own ways of solving the same problems."""

from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.base.wording import number
from churnsift.core.selection.bilevel.search import describe_score
from churnsift.core.selection.kkt import milp
from churnsift.core.selection.kkt.sample import sample_problem
from churnsift.core.selection.methods import select
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import Selection, SelectionProblem
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study


def solve_concave(exact: Result, c2: float, seconds: float, control: Control) -> Result:
    """Run LP-SVM's concave approximation on the problem of the result `exact`, at this C2.

    A `c2` of 0 asks instead for a model with at most as many attributes as `exact` has.
    """
    cap = exact.settings.max_attributes if c2 else max(len(exact.attributes), 1)
    settings = exact.settings.replace(
        method="lp-svm-concave", c2=c2 or None, max_attributes=cap, time_limit=seconds
    )
    return Study(exact.table, settings, dataset=exact.problem.dataset).run(control).result()


@dataclass(frozen=True)
class KktCheck:
    """One bilevel problem, solved by the search and as the single-level model."""

    problem: SelectionProblem
    answers: tuple[Selection, Selection]

    @property
    def aim(self) -> str:
        """The score that both maximise, in words."""
        return describe_score(self.problem)

    @property
    def agrees(self) -> bool | None:
        """Whether the two optimal scores are equal. None unless both are proven."""
        searched, single_level = (answer.certificate for answer in self.answers)
        if not (searched.proven and single_level.proven):
            return None
        return abs(searched.value - single_level.value) < 1e-6

    def lp_file(self) -> str:
        """The single-level model in the LP format, for other solvers."""
        return milp.lp_file(self.problem)


@dataclass(frozen=True)
class KktProblem:
    """The nearest problem to the user's that the single-level model can take."""

    problem: SelectionProblem
    is_sample: bool
    departures: list[tuple[str, str, str]]  # what differs: its name, the user's value, this one's

    def solve(self, seconds: float, control: Control) -> KktCheck:
        """Solve by the search, and then with HiGHS for at most `seconds`."""
        searched = select(self.problem.narrowed(method="bilevel"), control)
        control.report("Solving the single-level model with HiGHS")
        return KktCheck(self.problem, (searched, milp.solve(self.problem, control.within(seconds))))


def _description(problem: SelectionProblem) -> dict[str, str]:
    """The facts about a problem that `kkt_problem` may change, as text by their titles."""
    settings, train = problem.settings, problem.dataset.train
    return {
        "Training rows": f"{len(train.y):,}" + (", weighted" if train.w is not None else ""),
        "Attributes to choose from": f"{len(problem.rules.allowed):,}",
        "Loss": settings.loss,
        "Shape": settings.shape,
        "Scaling": settings.scale,
        "C1": number(problem.svm.c1),
        "Aim": describe_score(problem),
        "Price of an attribute": f"{settings.price:g}",
        "Count": f"exactly {settings.max_attributes}" if settings.exact_count else "the best",
        "Rules on rising and falling": str(len(settings.monotone)),
    }


def kkt_problem(result: Result) -> KktProblem:
    """The result's problem if the single-level model can take it, and else a sample of it."""
    problem, is_sample = result.problem, milp.refusal(result.problem) is not None
    if is_sample and problem.settings.shape != "linear":
        # One curve alone would fill the sample's few columns, and leave nothing to choose.
        problem = make_problem(result.table, problem.settings.replace(shape="linear", folds=1))
    problem = (sample_problem(problem) if is_sample else problem).narrowed(exact_count=False)
    asked, posed = _description(result.problem), _description(problem)
    departures = [(name, asked[name], posed[name]) for name in asked if asked[name] != posed[name]]
    return KktProblem(problem, is_sample, departures)
