"""The default model: the shape, C1 and count that cross-validation chooses, by AUC or R²."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from churnsift.core.base.blas import one_blas_thread
from churnsift.core.base.cancellation import scope
from churnsift.core.base.control import Control
from churnsift.core.base.errors import SizeError
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted, in_words, number
from churnsift.core.evaluation.cross_validation import CrossValidation, GridPoint
from churnsift.core.evaluation.grids import nearest_c1
from churnsift.core.evaluation.position import c2_for
from churnsift.core.features.encoding import Shape
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.prepare import make_problem, make_rules
from churnsift.core.selection.problem import PathPoint
from churnsift.core.settings import EPSILON, MOST_PAIRED, TUNING, Settings, as_published
from churnsift.core.table.table import Table

# C1 as multiples of its default. Ramps are small columns, and their products smaller, so they want
# more than lines do. The likeliest winner comes first, in case time runs out.
MULTIPLES: dict[Shape, tuple[float, ...]] = {"curves": (1, 10), "linear": (1,), "pairs": (2, 10)}
HIGHER, HIGHEST = 5, 1_000  # a further step of C1, and the largest multiple
PLAINEST_FIRST = ("linear", "curves", "pairs")
WORTH_A_STEP = 0.004  # the last step's gain; the next one gains about a quarter of that
SHARE_OF_TIME = 2 / 3  # of the time limit, which the choice may take
PAIRED_IN_FOLDS = 10  # the most attributes that folds try with pairs
# Differences in skill. A count is as good as the best within the first, or within the second if
# the user has set a cap. Otherwise attributes that add next to nothing would creep in.
AS_GOOD_UNCAPPED, AS_GOOD = 0.005, 0.001
# What a richer model must gain, and pairs twice that. With many attributes only a low C1 can be
# proven, so a higher one must gain more.
AHEAD, AHEAD_IF_WIDE, WIDE = 0.001, 0.005, 40
NOISE = 0.4  # what chance puts between two models on the same rows, in standard errors of one
BEYOND_LUCK = 3.0  # standard errors above chance, which the best of many models must reach
SHAPES = {"linear": "straight lines", "curves": "curves", "pairs": "curves with pairs"}


@dataclass(frozen=True)
class Recommendation:
    settings: Settings
    skill: float = math.nan  # cross-validated; not a number if no model finished its folds
    published_skill: float = math.nan  # of the papers' model, with the count that it would take
    cut_short: str = ""  # why the choice is not whole, such as "ran out of time"

    @property
    def tuning(self) -> dict[str, Any]:
        """The settings that it has chosen."""
        return {name: getattr(self.settings, name) for name in TUNING}

    def _describe(self, parts: Sequence[str]) -> str:
        if math.isnan(self.skill):
            why = f"{self.cut_short} before its first" if self.cut_short else "gave no"
            return (
                f"Cross-validation {why} result, so this model has curves and the squared loss, "
                "which suit most tables."
            )
        score = f"{self.settings.target_type.primary_name} {self.skill:.3f}"
        text = f"Cross-validation chose {in_words(parts)}: {score} on folds"
        if not math.isnan(self.published_skill):
            text += f", against {self.published_skill:.3f} as published"
        return f"{text}. It {self.cut_short} before its end." if self.cut_short else f"{text}."

    @property
    def headline(self) -> str:
        """For a page, whose controls show the rest."""
        return self._describe([SHAPES[self.settings.shape]])

    @property
    def sentence(self) -> str:
        chosen = self.settings
        parts = [SHAPES[chosen.shape], "the squared loss", f"C1 = {number(chosen.c1 or 0)}"]
        if chosen.c2:
            parts.append(f"C2 = {chosen.c2:g}")
        if chosen.max_attributes:
            parts.append(f"at most {counted(chosen.max_attributes, 'attribute')}")
        return self._describe(parts)


class _Option(NamedTuple):
    skill: float
    capacity: int  # a count, or units of cost
    trial: GridPoint


def _model(table: Table, settings: Settings, shape: Shape, multiple: float) -> Settings:
    """With the squared loss. For a number, that aims at the mean if no error is free."""
    cap = settings.max_attributes
    if shape == "pairs":
        cap = max(min(cap or PAIRED_IN_FOLDS, PAIRED_IN_FOLDS), len(settings.require))
    is_default = settings.target_type.uses("epsilon") and settings.epsilon == EPSILON
    return settings.replace(
        loss="squared",
        shape=shape,
        c1=nearest_c1(table.training_size, multiple),
        c2=None,
        epsilon=0.0 if is_default else settings.epsilon,
        max_attributes=cap,
    )


def _families(table: Table, settings: Settings) -> list[list[Settings]]:
    has_pairs = settings.method in ("lp-svm", "bilevel") and len(settings.require) <= MOST_PAIRED
    return [
        [_model(table, settings, shape, multiple) for multiple in multiples]
        for shape, multiples in MULTIPLES.items()
        if has_pairs or shape != "pairs"
    ]


def _with_higher_c1(
    table: Table, trials: list[GridPoint], folds: CrossValidation
) -> list[GridPoint]:
    """Raise the leading model's C1 for as long as the last step clearly helped."""
    settings = max(trials, key=lambda trial: trial.best).settings
    family = [trial for trial in trials if trial.settings.shape == settings.shape]
    known, multiple = len(family), MULTIPLES[settings.shape][-1]
    while (multiple := multiple * HIGHER) <= HIGHEST and (
        len(family) == 1 or family[-1].best > family[-2].best + WORTH_A_STEP
    ):
        higher = settings.replace(c1=nearest_c1(table.training_size, multiple))
        if not (found := folds.trials([[higher]], "Trying a higher C1")):
            break
        family += found
    return trials + family[known:]


def _plainness(trial: GridPoint) -> tuple[int, float]:
    return PLAINEST_FIRST.index(trial.settings.shape), trial.settings.c1 or 0.0


def _without_signal(plainest: GridPoint, chance: float, error: float) -> _Option:
    """Where the best of all the models may be luck, none of their differences says anything."""
    enough = plainest.best - 2 * error
    fewest = next(c for c in plainest.capacities if max(plainest.skill(c), chance) >= enough)
    return _Option(plainest.skill(fewest), fewest, plainest)


def _choose(
    table: Table, trials: Sequence[GridPoint], least_error: float, is_capped: bool
) -> _Option:
    """The fewest attributes that do about as well as any. A richer shape or a higher C1 counts
    only where it is ahead of every plainer model with as many attributes or fewer."""
    leader = max(trials, key=lambda trial: trial.best)
    error = max(leader.error(max(leader.capacities, key=leader.skill)), least_error)
    chance = table.target_type.chance
    if leader.best < chance + BEYOND_LUCK * error:
        return _without_signal(min(trials, key=_plainness), chance, error)
    noise, options = NOISE * error, list[_Option]()
    lowest_c1 = nearest_c1(table.training_size, 1)
    for trial in sorted(trials, key=_plainness):
        is_slow = len(table.attributes) > WIDE and trial.settings.c1 != lowest_c1
        lead = max(AHEAD_IF_WIDE if is_slow else AHEAD, noise / 2)
        lead *= 2 if trial.settings.shape == "pairs" else 1
        options += [
            _Option(skill, capacity, trial)
            for capacity in trial.capacities
            if trial.size(capacity) > 1 or trial.settings.shape != "pairs"
            if (skill := trial.skill(capacity)) - lead
            > max((o.skill for o in options if o.capacity <= capacity), default=-math.inf)
        ]
    close = (AS_GOOD if is_capped else AS_GOOD_UNCAPPED) * max(1.0, noise / AS_GOOD_UNCAPPED)
    enough = max(option.skill for option in options) - close
    return min((o for o in options if o.skill >= enough), key=lambda o: (o.capacity, -o.skill))


def _published_capacity(table: Table, published: Settings, control: Control) -> int:
    """What the model as published would take: all that is allowed, or what validation rows pick."""
    problem = make_problem(table, published)
    if published.fixes_size:
        return problem.rules.capacity
    subsample_solver = problem.subsample_solver.with_loose_gap()
    frontier = greedy.first_frontier(subsample_solver, problem.rules, control)
    steps = [step for step in frontier.steps if step.winner] or frontier.steps
    models = (problem.evaluated(step.winner, subsample_solver.refit(step.winner)) for step in steps)
    path = [
        PathPoint(step.units, model, None, False) for step, model in zip(steps, models, strict=True)
    ]
    return int(problem.pick(path).limit)


def _placed(table: Table, settings: Settings, option: _Option, control: Control) -> Settings:
    """The option's model with the C2 that gives its count or, if none does, with a cap."""
    chosen = option.trial.settings.replace(max_attributes=settings.max_attributes)
    capped = chosen.replace(max_attributes=max(option.trial.size(option.capacity), 1))
    if settings.method == "lp-svm":
        control.report("Finding C2 for that count", 1.0)
        # Only C2 makes costs count. One that buys an expensive attribute may need the cap as well,
        # to keep cheap noise out.
        for own in (chosen, capped) if settings.costs else (chosen,):
            with scope(control):
                if c2 := c2_for(make_problem(table, own), option.capacity, control):
                    return own.replace(c2=c2)
    return capped


@one_blas_thread()
def recommend(table: Table, settings: Settings, control: Control, pool: Pool) -> Recommendation:
    """The rules, the cap and the class weights stay as they are. Nothing here depends on the clock,
    unless `control` ends: the choice is then among the models that finished their folds."""
    settings = settings.for_task(table.options.task)
    make_rules(table, [c.name for c in table.attributes], settings)  # to refuse a conflict now
    published = as_published(settings).replace(max_attributes=settings.max_attributes)
    trying = control.within(0.8 * control.seconds_left)  # the rest is for finding C2
    folds = CrossValidation(table, settings.seed, trying, pool)
    trials = folds.trials([*_families(table, settings), [published]], "Trying models on folds")
    yardstick = trials.pop() if trials and trials[-1].settings == published else None
    trials = trials and _with_higher_c1(table, trials, folds)
    is_whole = not trying.is_cancelled
    chosen, skill, published_skill = _model(table, settings, "curves", 10), math.nan, math.nan
    if trials:
        option = _choose(table, trials, folds.least_error, settings.max_attributes is not None)
        chosen, skill = _placed(table, settings, option, control), option.skill
    with scope(control), suppress(SizeError):
        if yardstick and not control.is_cancelled:
            published_skill = yardstick.skill(_published_capacity(table, published, control))
    why = "was stopped" if control.stopped else "ran out of time"
    return Recommendation(
        chosen, skill, published_skill, "" if is_whole and not control.is_cancelled else why
    )
