"""Whether curves and the squared loss would beat the default model on this table."""

from collections.abc import Sequence
from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import fold_task
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.task import Candidate, PathPoint
from churnsift.core.settings import TOTAL_C1, Settings

WORTH_SAYING = 0.015  # in validation AUC
READABLE = 5  # attributes; curves may use this many even if the model has fewer
C1_MULTIPLE = 10  # ramps are small columns, so they want a larger C1 than the default


@dataclass(frozen=True)
class CurveGain:
    c1: float
    aucs: dict[int, float]  # on validation rows, by count

    def over(self, path: Sequence[PathPoint], model: Candidate) -> tuple[int, float, float] | None:
        """A count, and the AUCs of curves and of the path at it, if curves are clearly ahead."""
        count = max((n for n in self.aucs if n <= max(len(model.attributes), READABLE)), default=0)
        rivals = [model, *(p.model for p in path if len(p.model.attributes) <= count)]
        theirs = max(rival.validation.auc.value for rival in rivals)
        ahead = count and self.aucs[count] >= theirs + WORTH_SAYING
        return (count, self.aucs[count], theirs) if ahead else None


def try_curves(table: Table, settings: Settings, control: Control) -> CurveGain:
    c1 = float(f"{C1_MULTIPLE * TOTAL_C1 / table.training_size:.1g}")
    settings = settings.replace(loss="squared", shape="curves", c1=c1, c2=None, max_attributes=None)
    task = fold_task(table, settings, (table.split.train, table.split.validation))
    steps = greedy.first_frontier(task.solver, task.rules, control).steps[:20]
    return CurveGain(
        c1, {len(s.winner): task.candidate(s.winner).validation.auc.value for s in steps}
    )
