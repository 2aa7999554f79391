"""LP-SVM's answers, read off a search that may still be running."""

from collections.abc import Callable

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.data.names import counted
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.task import Certificate, PathPoint, Selection, Task
from churnsift.core.svm.tolerances import CERTAIN


def _settled(value: float, bound: float) -> bool:
    return bool(bound >= value * (1 - 2 * CERTAIN))


def _capacities(task: Task, frontier: Frontier) -> list[int]:
    """Every count, or every cost at which the best set changes."""
    rules = task.rules
    if rules.even:
        return list(range(min(max(1, len(rules.required)), rules.most), rules.most + 1))
    size = len(rules.costs) + 1
    ends = {min(step.units // size * size + size - 1, rules.capacity) for step in frontier.steps}
    ends = {end for end in ends if frontier.best(end).winner}
    return sorted(ends) or [rules.capacity]


def read_path(task: Task, search: PathSearch, pool: Pool | None = None) -> tuple[PathPoint, ...]:
    capacities = _capacities(task, search.best)
    frontier, bounds = search.bounds(capacities)
    if pool is not None:  # fit the sets side by side; the task remembers them
        winners = dict.fromkeys(frontier.best(capacity).winner for capacity in capacities)
        list(pool.local.map(Task.candidate, task, filter(task.lacks, winners), Control()))
    points: dict[float, PathPoint] = {}
    for capacity, bound in zip(capacities, bounds.tolist(), strict=True):
        winner = frontier.best(capacity).winner
        limit = capacity if task.rules.even else task.rules.cost_of(winner)
        proven = _settled(frontier.least(capacity), bound)
        model = task.candidate(winner)
        points[limit] = PathPoint(limit, model, model.fit.objective if proven else bound, proven)
    return tuple(points.values())


def _scope(task: Task, capacity: int) -> str:
    rules = task.rules
    limits = []
    if (count := capacity if rules.even else rules.most) < len(rules.allowed):
        limits.append(f"of at most {counted(count, 'attribute')}")
    if not rules.even and capacity < rules.units_of(rules.allowed):
        cost = float(capacity // (len(rules.costs) + 1) * (len(rules.costs) + 1) * rules.grain)
        limits.append(f"that costs at most {cost:g}")
    obeying = "allowed set" if rules.required or rules.forbidden else "set"
    return " ".join([obeying, *limits])


def read_answer(
    task: Task,
    search: PathSearch,
    c2: float | None,
    capacity: int,
    path: tuple[PathPoint, ...] = (),
) -> Selection:
    """The best set within `capacity`: for this C2 or, without one, by its objective alone."""
    scope = _scope(task, capacity)
    if c2:
        bound = search.bound_at(c2, capacity)
        winner = (frontier := search.best).best_at(c2, capacity).winner
        least = min(
            step.objective + c2 * task.rules.cost_of(step.winner)
            for step in frontier.steps
            if step.units <= capacity
        )
        claim = f"No {scope} has a lower objective on the training rows at C2 = {c2:g}"
    else:
        frontier, (bound,) = search.bounds([capacity])
        winner, least = frontier.best(capacity).winner, frontier.least(capacity)
        claim = f"No {scope} fits the training rows better"
    model = task.candidate(winner)
    value = model.fit.objective + (c2 or 0.0) * task.rules.cost_of(winner)
    proven = _settled(least, bound)
    if not proven:
        claim += f" by more than {max(1 - bound / value, 1e-4):.2%}"
    certificate = Certificate(
        proven=proven,
        claim=claim + ".",
        value=value,
        # A finished proof's last digits depend on the threads' timing, and a result must not.
        bound=value if proven else min(bound, value),
        ended="finished" if proven else search.ending,
    )
    return Selection(model, certificate, search.seconds, path)


def capacity_of(task: Task, point: PathPoint) -> int:
    rules = task.rules
    return int(point.limit) if rules.even else min(rules.units_within(point.limit), rules.capacity)


def solve(
    task: Task, search: PathSearch, control: Control, pool: Pool, save: Callable[[], None] | None
) -> Selection:
    """Settle what the settings ask first, and the whole path if the search is set to."""
    settings, capacity = task.settings, task.rules.capacity
    picks = not settings.fixes_size
    if picks:  # the pick depends on the whole path, but its own proof matters most
        search.run(control.within(control.seconds_left / 2), pool, save)
        capacity = capacity_of(task, task.pick(read_path(task, search, pool)))
    search.focus = search.goal_for(settings.c2, capacity)
    search.run(control, pool, save)
    path = read_path(task, search, pool) if search.whole else ()
    if picks:
        capacity = capacity_of(task, task.pick(path))
    return read_answer(task, search, settings.c2, capacity, path)
