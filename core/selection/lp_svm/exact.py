"""LP-SVM's answers, read off a search that may still be running."""

from functools import partial

from churnsift.core.base.control import Control, throttled
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import at_most, counted
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.problem import PathPoint, Selection, SelectionProblem
from churnsift.core.selection.selector import FIRST_SECONDS, Selector
from churnsift.core.svm.tolerances import CERTAIN


def _settled(value: float, bound: float) -> bool:
    return bool(bound >= value * (1 - 2 * CERTAIN))


def _capacities(problem: SelectionProblem, frontier: Frontier) -> list[int]:
    """The capacities at which the path has a point.

    With even costs that is every count. Otherwise it is every cost at which the best set changes.
    """
    rules = problem.rules
    if rules.even:
        return list(range(min(max(1, len(rules.required)), rules.most), rules.most + 1))
    ends = {min(rules.most_units_at_same_cost(s.units), rules.capacity) for s in frontier.steps}
    ends = {end for end in ends if frontier.best(end).winner}
    return sorted(ends) or [rules.capacity]


def read_path(
    problem: SelectionProblem,
    search: PathSearch,
    pool: Pool | None = None,
    control: Control | None = None,
) -> tuple[PathPoint, ...]:
    """The best set so far for each count or cost, with its model and its bound.

    Sets from a checkpoint or a cluster have no fit here yet, and `pool` fits them in parallel. If
    `control` is cancelled before an expensive one is fitted, its point is left out.
    """
    capacities, solver = _capacities(problem, search.best), problem.solver
    frontier, bounds = search.bounds(capacities)
    skipped = set()
    if pool is not None:  # fit the sets in parallel; the task remembers them
        winners = list(dict.fromkeys(frontier.best(capacity).winner for capacity in capacities))
        new = [s for s in winners if problem.lacks(s)]
        expensive = [s for s in new if solver.is_expensive(s) and s not in solver.fitted]
        list(pool.local.map(type(solver).fit, solver, expensive, control or Control()))
        skipped = {s for s in expensive if s not in solver.fitted} - {winners[0]}
        list(
            pool.local.map(
                SelectionProblem.candidate, problem, (s for s in new if s not in skipped), Control()
            )
        )
    points: dict[float, PathPoint] = {}
    for capacity, bound in zip(capacities, bounds.tolist(), strict=True):
        winner = frontier.best(capacity).winner
        if winner in skipped:
            continue
        limit = capacity if problem.rules.even else problem.rules.cost_of(winner)
        proven = _settled(frontier.least(capacity), bound)
        model = problem.candidate(winner)
        points[limit] = PathPoint(limit, model, model.fit.objective if proven else bound, proven)
    return tuple(points.values())


def describe_scope(problem: SelectionProblem, capacity: int) -> str:
    """The sets that a claim speaks of, in words, such as "set of at most 3 attributes"."""
    rules = problem.rules
    limits = []
    if (count := capacity if rules.even else rules.most) < len(rules.allowed):
        limits.append(f"of at most {counted(count, 'attribute')}")
    if not rules.even and capacity < rules.units_of(rules.allowed):
        limits.append(f"that costs at most {rules.cost_of_units(capacity):g}")
    noun = "allowed set" if rules.required or rules.forbidden else "set"
    noun = "allowed model" if rules.directions.any() else noun
    return " ".join([noun, *limits])


def _read_answer(
    problem: SelectionProblem, search: PathSearch, capacity: int, path: tuple[PathPoint, ...]
) -> Selection:
    """The best set so far within `capacity`, with its model and its certificate.

    Sets are compared by objective + C2 · cost or, if the problem has no C2, by the objective alone.
    """
    scope = describe_scope(problem, capacity)
    if c2 := problem.settings.c2:
        bound = search.bound_at(c2, capacity)
        winner = (frontier := search.best).best_at(c2, capacity).winner
        least = min(
            step.objective + c2 * problem.rules.cost_of(step.winner)
            for step in frontier.steps
            if step.units <= capacity
        )
        claim = f"No {scope} has a lower objective on the training rows at C2 = {c2:g}"
    else:
        frontier, (bound,) = search.bounds([capacity])
        winner, least = frontier.best(capacity).winner, frontier.least(capacity)
        claim = f"No {scope} fits the training rows better"
    model = problem.candidate(winner)
    value = model.fit.objective + (c2 or 0.0) * problem.rules.cost_of(winner)
    proven = _settled(least, bound)
    if not proven and bound <= 0:
        claim = "There is no bound yet on what other sets could gain"
    elif not proven:
        claim += f" by more than {at_most(1 - bound / value, 2)}"
    certificate = Certificate(
        proven=proven,
        claim=claim + ".",
        value=value,
        # A finished proof's last digits depend on the threads' timing, and a result must not.
        bound=value if proven else min(bound, value),
        ended="finished" if proven else search.ending,
    )
    return Selection(model, certificate, search.seconds, path)


def _capacity(asked: SelectionProblem, path: tuple[PathPoint, ...]) -> int:
    """The most units that the selected set may have.

    If C2, a cap or a budget is set, that is all that the rules allow. Otherwise it is the limit of
    the point on `path` that the validation rows pick.
    """
    rules = asked.rules
    if asked.settings.fixes_size:
        return rules.capacity
    limit = asked.pick(path).limit
    return int(limit) if rules.even else min(rules.units_within(limit), rules.capacity)


class ExactSelector(Selector):
    """LP-SVM with a proof. It settles what is asked, then the rest of the path if wanted."""

    reads = ("c2", "max_attributes", "budget", "time_limit")
    search: PathSearch

    def __init__(self, problem: SelectionProblem) -> None:
        super().__init__(problem)
        self.search = PathSearch(problem.solver, problem.rules, False, problem.subsample_solver)
        self._read_at: object = None

    @property
    def ready(self) -> bool:
        """Whether the search has been read at least once."""
        return self._read_at is not None

    def _refresh(self, pool: Pool, control: Control) -> None:
        """Read the path again if the search has changed. Charts of an unchanged one stay valid."""
        search = self.search
        state = search.best, search.units, search.whole, control.is_cancelled
        if state != self._read_at and (search.seeded or not self.live):
            extended = control.at_least(FIRST_SECONDS)
            self.path = read_path(self.problem, search, pool, extended) if search.whole else ()
            self._read_at = state

    def begin(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        """Aim the search at what is asked, and find first sets if it has none."""
        search, fixed = self.search, asked.settings.fixes_size
        search.whole = search.whole or self.whole_path or not fixed
        search.focus = None
        if fixed or (self.path and search.units):  # a continued search has picked a size already
            search.focus = search.goal_for(asked.settings.c2, _capacity(asked, self.path))
        if not search.seeded:
            control.report("Looking for good sets")
            search.seed(control, pool)

    def run(self, asked: SelectionProblem, control: Control, pool: Pool) -> None:
        """Search until finished or cancelled."""
        search, picks_size = self.search, not asked.settings.fixes_size
        self.begin(asked, control.at_least(FIRST_SECONDS), pool)
        if self.live:
            self._refresh(pool, control)
        refresh = throttled(partial(self._refresh, pool, control), 0.6, 4.0)

        def on_progress() -> None:
            self.on_progress()
            if self.live:
                refresh()

        if picks_size:  # the pick depends on the whole path, but its own proof matters most
            search.run(control.within(control.seconds_left / 2), pool, on_progress)
            self._refresh(pool, control)
        if self.path or not picks_size:
            search.focus = search.goal_for(asked.settings.c2, _capacity(asked, self.path))
            search.reach_focus(control, pool)
            search.run(control, pool, on_progress)
            self._refresh(pool, control)

    def selection(self, asked: SelectionProblem) -> Selection:
        """The best set so far for the settings of `asked`, with the path as last read."""
        path = self.path
        return _read_answer(asked, self.search, _capacity(asked, path), path)
