"""Second opinions on a result: the papers' own ways of solving the same problems."""

from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.selection.bilevel.search import describe_aim
from churnsift.core.selection.kkt import milp
from churnsift.core.selection.kkt.sample import sample_task
from churnsift.core.selection.methods import select
from churnsift.core.selection.task import Selection, Task
from churnsift.core.workflow.result import Result
from churnsift.core.workflow.study import Study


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


def kkt_refusal(result: Result) -> InputError | None:
    """Why the check must make do with a sample."""
    return milp.refusal(result.task)


def kkt_check(result: Result, seconds: float, control: Control) -> KktCheck:
    task = sample_task(result.task) if kkt_refusal(result) else result.task
    control.report("Solving the single-level model with HiGHS")
    searched = select(task.narrowed(method="bilevel", exact_count=False), control)
    return KktCheck(task, (searched, milp.solve(task, control.within(seconds))))
