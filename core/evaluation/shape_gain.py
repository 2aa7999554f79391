"""Whether curves or pairs, with the squared loss, would beat the present model on this table."""

from collections.abc import Sequence
from typing import NamedTuple

from churnsift.core.base.control import Control
from churnsift.core.data.encoding import Shape
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import fold_task
from churnsift.core.evaluation.recommend import AS_GOOD_UNCAPPED
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.task import Candidate, PathPoint
from churnsift.core.settings import TOTAL_C1, Settings

WORTH_SAYING = 0.015  # in validation AUC or R²
WORTH_READING = 0.005  # what pairs must add to curves
READABLE = 5  # attributes; an offer may use this many even if the model has fewer
# Ramps are small columns, and their products smaller, so they want a larger C1 than the default.
C1_MULTIPLES: dict[Shape, int] = {"curves": 10, "pairs": 25}


class Offer(NamedTuple):
    shape: Shape
    c1: float
    size: int
    skill: float  # on validation rows


def try_shapes(table: Table, settings: Settings, control: Control) -> list[Offer]:
    """A good model of each small count, with curves and with pairs."""
    offers = []
    for shape, multiple in C1_MULTIPLES.items():
        cap = READABLE if shape == "pairs" else None
        if control.ended or len(settings.require) > (cap or len(settings.require)):
            continue
        c1 = float(f"{multiple * TOTAL_C1 / table.training_size:.1g}")
        own = settings.replace(loss="squared", shape=shape, c1=c1, c2=None, max_attributes=cap)
        task = fold_task(table, own, (table.split.train, table.split.validation))
        solver = task.solver.roughly()
        for step in greedy.first_frontier(solver, task.rules, control).steps[:20]:
            if control.ended:
                break
            skill = task.judge(step.winner, solver.refit(step.winner)).validation.skill.value
            offers += [Offer(shape, c1, len(step.winner), skill)] * bool(step.winner)
    return offers


def best_offer(
    offers: Sequence[Offer], path: Sequence[PathPoint], model: Candidate
) -> tuple[Offer, float] | None:
    """The smallest of the best offers, if it is clearly ahead of the path, and the path's AUC."""
    most = max(len(model.attributes), READABLE)
    worths = {o: o.skill - WORTH_READING * (o.shape == "pairs") for o in offers if o.size <= most}
    if not worths:
        return None
    enough = max(worths.values()) - AS_GOOD_UNCAPPED
    offer = min((o for o in worths if worths[o] >= enough), key=lambda o: o.size)
    rivals = [model, *(p.model for p in path if len(p.model.attributes) <= most)]
    theirs = max(rival.validation.skill.value for rival in rivals)
    return (offer, theirs) if offer.skill >= theirs + WORTH_SAYING else None
