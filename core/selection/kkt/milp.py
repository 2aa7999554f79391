"""`bilevel-kkt`: the bilevel problem as one MILP, an independent check on the search.

HiGHS chooses the set from the model in `model`. The set's SVM is then fitted as everywhere
else, and the result is proven only if HiGHS finished and that fit scores what HiGHS said it would.
"""

import io
import json
import math
import time
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, OptionError, SizeError
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import at_most, counted
from churnsift.core.selection.bilevel.exact import EMPTY_WINS
from churnsift.core.selection.bilevel.followers import leaders_model
from churnsift.core.selection.bilevel.search import describe_score
from churnsift.core.selection.certificate import Certificate, Reason
from churnsift.core.selection.kkt.bounds import derive, varying_columns
from churnsift.core.selection.problem import Selection, SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.svm.tolerances import LEADER_DECIMALS, SCORE

MOST_ROWS = 100  # for training, and again for validation
MOST_ATTRIBUTES = 10
MOST_COLUMNS = 40
# HiGHS takes a binary within TOLERANCE of 0 for 0, which loosens a constraint by M times as much.
TOLERANCE = 1e-7
LARGEST_M = 1e5
OPTIONS = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.5,  # the objective is a whole number
    "mip_feasibility_tolerance": TOLERANCE,
    # The tree is small and its LPs are cheap, so these cost more time than they save.
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 2,
}


def printed_settings(settings: Settings) -> dict[str, Any]:
    """The values, by name, that some settings must have to give the bilevel paper's own problem."""
    metric = "balanced-accuracy" if settings.metric == "auc" else settings.metric
    return {"loss": "hinge", "rule": "margin", "folds": 1, "price": 0, "metric": metric}


def refusal(problem: SelectionProblem) -> InputError | None:
    """The error that says why the single-level model cannot take this problem, or None."""
    settings, dataset, search = problem.settings, problem.dataset, Option("method", "bilevel")
    sizes = {
        "training row": (len(dataset.train.y), MOST_ROWS),
        "validation row": (len(dataset.validation.y), MOST_ROWS),
        "attribute": (len(problem.rules.allowed), MOST_ATTRIBUTES),
    }
    if len(dataset.train.y) <= MOST_ROWS:  # counting them would write a packed table out
        sizes["encoded column"] = len(varying_columns(problem)), MOST_COLUMNS
    if over := [f"{counted(n, noun)} (at most {m})" for noun, (n, m) in sizes.items() if n > m]:
        return SizeError(
            "The single-level model branches on every row, so it takes only small tables. This one "
            f"has {', '.join(over)}. The bilevel search solves the same problem at any size.",
            search,
        )
    if dataset.train.w is not None:
        text = "The single-level model counts whole rows, so it takes no weights. The search does."
        return OptionError(text, search)
    if settings.shape == "pairs" or problem.rules.directions.any():
        text = "The single-level model has neither pairs nor monotone effects. The search has both."
        return OptionError(text, search)
    printed = printed_settings(settings)
    if needed := [Option(k, v) for k, v in printed.items() if getattr(settings, k) != v]:
        return OptionError(
            "The single-level model is the problem as the paper prints it: the hinge loss, "
            "validation rows counted at a margin of 1, and no price. Change the settings to match.",
            *needed,
        )
    if not (largest := derive(problem).largest_m) <= LARGEST_M:
        scale = [Option("scale", "standard")] if settings.scale == "none" else []
        return SizeError(
            f"The single-level model would need a big-M value of {largest:.2g}, and HiGHS cannot "
            f"be trusted above {LARGEST_M:.0g}. {'Scale' if scale else 'Remove'} extreme values, "
            "or lower C1.",
            *scale,
            "c1",
        )
    return None


def _raise_if_refused(problem: SelectionProblem) -> None:
    if error := refusal(problem):
        raise error


def lp_file(problem: SelectionProblem) -> str:
    """The MILP in CPLEX's LP format. Users' names appear only in comments, as short ASCII."""
    from pyomo.repn.plugins.lp_writer import LPWriter

    from churnsift.core.selection.kkt.highs import PYOMO
    from churnsift.core.selection.kkt.model import build, point_value, worths

    _raise_if_refused(problem)
    kkt, names, text = derive(problem), problem.dataset.names, io.StringIO()
    notes = [
        f"Objective: {point_value(problem)} times points - attributes used.",
        f"The {describe_score(problem)} is points / {worths(problem).sum():.0f}.",
        *(f"u({j}) is 1 if {json.dumps(names[j][:16])} is used" for j in problem.rules.allowed),
        *(
            f"w({k}) belongs to u({j}); {centre:.17g} was taken off its column"
            for k, (j, centre) in enumerate(zip(kkt.owners, kkt.centre, strict=True))
        ),
    ]
    # Some readers take a backslash beside a star for the start or the end of a block comment.
    text.writelines("\\ " + note.replace("*", "\\u002a") + "\n" for note in notes)
    with PYOMO:
        LPWriter().write(build(problem), text, symbolic_solver_labels=True)
    return text.getvalue()


def solve(problem: SelectionProblem, control: Control) -> Selection:
    """Select by the MILP, and check HiGHS's answer against an exact fit of its set."""
    from churnsift.core.selection.kkt.highs import Milp
    from churnsift.core.selection.kkt.model import build, point_value, worths

    _raise_if_refused(problem)
    start, rules, rows = time.perf_counter(), problem.rules, problem.dataset.validation
    control.report("HiGHS is solving the single-level model")
    model, worth = build(problem), worths(problem)
    milp = Milp(model, **OPTIONS)
    outcome = milp.solve(control)

    def points(objective: float) -> float:
        """The most worth that a set with this objective can have."""
        if not math.isfinite(objective):
            return float(worth.sum())
        return min(math.floor((0.5 + rules.most - objective) / point_value(problem)), worth.sum())

    chosen = rules.required
    if outcome.values is not None:
        used = outcome.values[milp.positions(model.u.values())] > 0.5
        offered = tuple(j for j, taken in zip(rules.allowed, used, strict=True) if taken)
        chosen = offered if rules.allows(offered) else chosen
    best = leaders_model(problem, chosen)
    earned = worth @ (rows.y * best.fit.scores(rows.x) >= 1 - SCORE)
    proven = bool(outcome.optimal and earned == points(outcome.objective))
    kind = "allowed set" if problem.settings.has_rules else "set"
    if rules.most < len(rules.allowed):
        kind += f" of up to {counted(rules.most, 'attribute')}"
    ended: Reason = "finished" if outcome.optimal or not control.is_cancelled else control.reason
    value, bound = (
        round(float(p / worth.sum()), LEADER_DECIMALS) for p in (earned, points(outcome.bound))
    )
    if proven:
        claim, bound = f"No {kind} has a higher {describe_score(problem)}.", value
    elif ended == "finished":
        claim = (
            "Nothing is proven: HiGHS's answer does not hold when its set is fitted exactly, as "
            "can happen when rows lie within its tolerance of the margin. Use the bilevel search."
        )
    else:
        most = at_most(max(bound, value), 1)
        claim = f"HiGHS did not finish. No {kind} has a {describe_score(problem)} above {most}."
    trusted = proven or ended != "finished"
    certificate = Certificate(
        proven=proven,
        claim=claim,
        value=value,
        bound=max(bound, value) if trusted else None,
        ended=ended,
    )
    notices = (EMPTY_WINS,) if proven and not chosen else ()
    return Selection(best, certificate, time.perf_counter() - start, notices=notices)
