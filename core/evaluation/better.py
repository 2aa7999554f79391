"""Whether curves and the squared loss would beat the papers' model on this table."""

from dataclasses import dataclass

from churnsift.core.control import Control
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import fold_task
from churnsift.core.selection import greedy
from churnsift.core.selection.task import Candidate
from churnsift.core.settings import TOTAL_C1, Settings

WORTH_SAYING = 0.015  # in validation AUC
C1_MULTIPLE = 10  # ramps are small columns, so they want a larger C1 than the default


@dataclass(frozen=True)
class Better:
    c1: float
    aucs: dict[int, float]  # on validation rows, by count

    def auc_beating(self, model: Candidate) -> float | None:
        """The AUC of curves with no more attributes than `model`, if it is clearly higher."""
        auc = max((a for n, a in self.aucs.items() if n <= len(model.attributes)), default=0.0)
        return auc if auc >= model.validation.auc.value + WORTH_SAYING else None


def try_curves(table: Table, settings: Settings, control: Control) -> Better:
    c1 = float(f"{C1_MULTIPLE * TOTAL_C1 / len(table.split.train):.1g}")
    settings = settings.but(loss="squared", shape="curves", c1=c1, c2=None, max_attributes=None)
    task = fold_task(table, settings, (table.split.train, table.split.validation))
    steps = greedy.first_frontier(task.solver, task.rules, control).steps[:20]
    return Better(c1, {len(s.winner): task.candidate(s.winner).validation.auc.value for s in steps})
