"""Second opinions on a result: the papers' own ways of solving the same problems."""

from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.base.wording import number
from churnsift.core.selection.bilevel.search import describe_aim
from churnsift.core.selection.kkt import milp
from churnsift.core.selection.kkt.sample import sample_task
from churnsift.core.selection.methods import select
from churnsift.core.selection.prepare import make_task
from churnsift.core.selection.task import Selection, Task
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study


def concave_beside(exact: Result, c2: float, seconds: float, control: Control) -> Result:
    """Equation 2 at this C2 or, at 0, within as many attributes as `exact` has."""
    cap = exact.settings.max_attributes if c2 else max(len(exact.attributes), 1)
    settings = exact.settings.replace(
        method="lp-svm-concave", c2=c2 or None, max_attributes=cap, time_limit=seconds
    )
    return Study(exact.table, settings, dataset=exact.task.dataset).run(control).result()


@dataclass(frozen=True)
class KktCheck:
    """One bilevel problem, solved by the search and as the single-level model."""

    task: Task
    answers: tuple[Selection, Selection]

    @property
    def aim(self) -> str:
        return describe_aim(self.task)

    @property
    def agrees(self) -> bool | None:
        """None unless both are proven."""
        ours, theirs = (answer.certificate for answer in self.answers)
        return abs(ours.value - theirs.value) < 1e-6 if ours.proven and theirs.proven else None

    def lp_file(self) -> str:
        return milp.lp_file(self.task)


@dataclass(frozen=True)
class KktProblem:
    """The nearest problem to the user's that the single-level model can take."""

    task: Task
    is_sample: bool
    departures: list[tuple[str, str, str]]  # what differs, as the user has it and as this does

    def solve(self, seconds: float, control: Control) -> KktCheck:
        searched = select(self.task.narrowed(method="bilevel"), control)
        control.report("Solving the single-level model with HiGHS")
        return KktCheck(self.task, (searched, milp.solve(self.task, control.within(seconds))))


def _described(task: Task) -> dict[str, str]:
    settings, train = task.settings, task.dataset.train
    return {
        "Training rows": f"{len(train.y):,}" + (", weighted" if train.w is not None else ""),
        "Attributes to choose from": f"{len(task.rules.allowed):,}",
        "Loss": settings.loss,
        "Shape": settings.shape,
        "Scaling": settings.scale,
        "C1": number(task.svm.c1),
        "Aim": describe_aim(task),
        "Price of an attribute": f"{settings.price:g}",
        "Count": f"exactly {settings.max_attributes}" if settings.exact_count else "the best",
        "Rules on rising and falling": str(len(settings.monotone)),
    }


def kkt_problem(result: Result) -> KktProblem:
    task, is_sample = result.task, milp.refusal(result.task) is not None
    if is_sample and task.settings.shape != "linear":
        # One curve alone would fill the sample's few columns, and leave nothing to choose.
        task = make_task(result.table, task.settings.replace(shape="linear", folds=1))
    task = (sample_task(task) if is_sample else task).narrowed(exact_count=False)
    own, check = _described(result.task), _described(task)
    departures = [(name, own[name], check[name]) for name in own if own[name] != check[name]]
    return KktProblem(task, is_sample, departures)
