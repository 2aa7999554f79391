"""The values that a method tries, and how it spends its time on them."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel
from churnsift.core.selection.problem import SelectionProblem

C1_MULTIPLES = (1.0, 10.0, 0.1)  # of the default
SWEEP_STEP = 1.6  # between a sweep's first penalties
SWEEP_RANGE = 1e-4  # a sweep's weakest penalty, as a share of the strongest
CLOSEST = 1.005  # penalties closer than this are not split again
MAX_SOLVES = 70


def with_each_c1(
    problem: SelectionProblem, multiples: tuple[float, ...] = C1_MULTIPLES
) -> list[SelectionProblem]:
    """The problem at each multiple of its C1, or only as it is if the user gave C1."""
    if problem.settings.c1 is not None:
        return [problem]
    tried = (problem.settings.replace(c1=problem.svm.c1 * multiple) for multiple in multiples)
    return [SelectionProblem(problem.dataset, settings, problem.rules) for settings in tried]


def c1_turns(
    problem: SelectionProblem, control: Control, multiples: tuple[float, ...] = C1_MULTIPLES
) -> Iterator[tuple[SelectionProblem, Control]]:
    """Yield each problem of `with_each_c1` with a control that limits its time.

    Each gets half of the time that is left, and the last gets all of it.
    """
    variants = with_each_c1(problem, multiples)
    for variant in variants:
        if not control.is_cancelled:
            parts = 1 if variant is variants[-1] else 2
            yield variant, control.within(control.seconds_left / parts, quiet=True)


def c1_setting(problem: SelectionProblem) -> str:
    """The problem's C1 as text, for `FittedModel.setting`."""
    return f"C1 = {problem.svm.c1:.3g}"


def sweep(
    solve: Callable[[float], FittedModel | None], penalty: float, counts: Counts, control: Control
) -> Iterator[FittedModel]:
    """Lower the penalty until too many attributes are in, then bisect for the counts it skipped.

    `solve` returns None when it fails or runs out of time.
    """
    count_at: dict[float, int] = {}
    floor, descending = penalty * SWEEP_RANGE, True
    for _ in range(MAX_SOLVES):
        if control.is_cancelled:
            return
        model = solve(penalty)
        count_at[penalty] = model.count if model else -1
        if model and model.count in counts:
            yield model
        descending = descending and penalty > floor and count_at[penalty] <= counts[-1]
        if descending:
            penalty /= SWEEP_STEP
            continue
        missing = set(counts) - set(count_at.values())
        gaps = [
            (high / low, math.sqrt(low * high))
            for low, high in pairwise(sorted(count_at))
            if high > CLOSEST * low
            and any(0 <= count_at[high] < k < count_at[low] for k in missing)
        ]
        if not gaps:
            return
        penalty = max(gaps)[1]
