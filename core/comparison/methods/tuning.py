"""The values that a method tries, and how it spends its time on them."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.entry import Counts, Entry
from churnsift.core.selection.problem import SelectionProblem

C1_MULTIPLES = (1.0, 10.0, 0.1)  # of the default
STEP = 1.6  # between a sweep's first penalties
RANGE = 1e-4  # its weakest penalty, as a share of the strongest
CLOSEST = 1.005  # penalties closer than this are not split again
TRIES = 70


def with_each_c1(
    problem: SelectionProblem, multiples: tuple[float, ...] = C1_MULTIPLES
) -> list[SelectionProblem]:
    """A C1 that the user gave is not tuned."""
    if problem.settings.c1 is not None:
        return [problem]
    settings = (problem.settings.replace(c1=problem.svm.c1 * multiple) for multiple in multiples)
    return [SelectionProblem(problem.dataset, one, problem.rules) for one in settings]


def c1_turns(
    problem: SelectionProblem, control: Control, multiples: tuple[float, ...] = C1_MULTIPLES
) -> Iterator[tuple[SelectionProblem, Control]]:
    """Each C1 with half of the time that is left, and the last with all of it."""
    problems = with_each_c1(problem, multiples)
    for one in problems:
        if not control.is_cancelled:
            yield (
                one,
                control.within(control.seconds_left / (1 if one is problems[-1] else 2), True),
            )


def c1_setting(problem: SelectionProblem) -> str:
    return f"C1 = {problem.svm.c1:.3g}"


def sweep(
    solve: Callable[[float], Entry | None], penalty: float, counts: Counts, control: Control
) -> Iterator[Entry]:
    """Lower the penalty until too many attributes are in, then bisect for the counts it skipped.

    `solve` returns None when it fails or runs out of time.
    """
    reached: dict[float, int] = {}
    floor, descending = penalty * RANGE, True
    for _ in range(TRIES):
        if control.is_cancelled:
            return
        entry = solve(penalty)
        reached[penalty] = entry.count if entry else -1
        if entry and entry.count in counts:
            yield entry
        descending = descending and penalty > floor and reached[penalty] <= counts[-1]
        if descending:
            penalty /= STEP
            continue
        missing = set(counts) - set(reached.values())
        gaps = [
            (high / low, math.sqrt(low * high))
            for low, high in pairwise(sorted(reached))
            if high > CLOSEST * low and any(0 <= reached[high] < k < reached[low] for k in missing)
        ]
        if not gaps:
            return
        penalty = max(gaps)[1]
