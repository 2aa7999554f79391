"""The default model: the shape, C1 and count that cross-validation chooses."""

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
from churnsift.core.evaluation.c2_for_count import c2_for
from churnsift.core.evaluation.cross_validation import Folds, GridPoint
from churnsift.core.evaluation.grids import nearest_c1
from churnsift.core.features.encoding import Shape
from churnsift.core.metrics.base import formatted, one_standard_error_choice
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.prepare import make_problem, make_rules
from churnsift.core.settings import EPSILON, MOST_PAIRED, TUNING, Settings, as_published
from churnsift.core.table.table import Table
from churnsift.core.targets.base import TargetType

# C1 as multiples of its default. Ramps are small columns, and their products smaller, so they want
# more than lines do. The likeliest winner comes first, in case time runs out.
C1_MULTIPLES: dict[Shape, tuple[float, ...]] = {"curves": (1, 10), "linear": (1,), "pairs": (2, 10)}
C1_STEP, MAX_C1_MULTIPLE = 5, 1_000  # a further step of C1, and the largest multiple
SIMPLEST_FIRST = ("linear", "curves", "pairs")
WORTH_A_STEP = 0.004  # the last step's gain; the next one gains about a quarter of that
SHARE_OF_TIME = 2 / 3  # of the time limit, which the choice may take
PAIRED_IN_FOLDS = 10  # the most attributes that folds try with pairs
# Differences in score, as for AUC. A count is as good as the best within the first, or within the
# second if the user has set a cap. Otherwise attributes that add next to nothing would creep in.
TOLERANCE_UNCAPPED, TOLERANCE = 0.005, 0.001
# What a richer model must gain, and pairs twice that. With many attributes only a low C1 can be
# proven, so a higher one must gain more.
MIN_LEAD, MIN_LEAD_IF_WIDE, WIDE = 0.001, 0.005, 40
NOISE = 0.4  # what chance puts between two models on the same rows, in standard errors of one
SHAPES = {"linear": "straight lines", "curves": "curves", "pairs": "curves with pairs"}


@dataclass(frozen=True)
class Recommendation:
    """The settings that cross-validation chose, with their primary metric on the folds."""

    settings: Settings
    score: float = math.nan  # cross-validated; not a number if no model finished its folds
    published_score: float = math.nan  # of the papers' model, with the count that it would take
    cut_short: str = ""  # why the choice is incomplete, such as "ran out of time"

    @property
    def tuning(self) -> dict[str, Any]:
        """The chosen values of the settings that cross-validation tunes, by name."""
        return {name: getattr(self.settings, name) for name in TUNING}

    def _describe(self, parts: Sequence[str]) -> str:
        if math.isnan(self.score):
            why = f"{self.cut_short} before its first" if self.cut_short else "gave no"
            return (
                f"Cross-validation {why} result, so this model has curves and the squared loss, "
                "which suit most tables."
            )
        kind = self.settings.target_type
        score, published = (
            formatted(s, kind.primary_metric) for s in (self.score, self.published_score)
        )
        text = f"Cross-validation chose {in_words(parts)}: {kind.primary_name} {score} on folds"
        if kind.may_be_empty and self.score == kind.chance:
            text = "Cross-validation found no attributes that clearly beat chance"
        elif not math.isnan(self.published_score):
            text += f", against {published} as published"
        return f"{text}. It {self.cut_short} before its end." if self.cut_short else f"{text}."

    @property
    def headline(self) -> str:
        """A short account of the choice, for a page whose controls show the rest."""
        return self._describe([SHAPES[self.settings.shape]])

    @property
    def sentence(self) -> str:
        """The full account of the choice, with every chosen value."""
        chosen = self.settings
        parts = [SHAPES[chosen.shape], "the squared loss", f"C1 = {number(chosen.c1 or 0)}"]
        if chosen.c2:
            parts.append(f"C2 = {chosen.c2:g}")
        if chosen.max_attributes:
            parts.append(f"at most {counted(chosen.max_attributes, 'attribute')}")
        return self._describe(parts)


class _Option(NamedTuple):
    """A grid point at one capacity, with its score there."""

    score: float
    capacity: int  # a count, or units of cost
    point: GridPoint


def _c1(table: Table, multiple: float) -> float:
    """The slider's step nearest to `multiple` times the default C1, or less for a faint signal."""
    return nearest_c1(table.training_size, multiple / table.target_type.faintness)


def _model_settings(table: Table, settings: Settings, shape: Shape, multiple: float) -> Settings:
    """The settings of one model to try, with this shape and the squared loss.

    For a number, the default ε becomes 0, so that the fit aims at the mean.
    """
    cap = settings.max_attributes
    if shape == "pairs":
        cap = max(min(cap or PAIRED_IN_FOLDS, PAIRED_IN_FOLDS), len(settings.require))
    is_default = settings.target_type.uses("epsilon") and settings.epsilon == EPSILON
    return settings.replace(
        loss="squared",
        shape=shape,
        c1=_c1(table, multiple),
        c2=None,
        epsilon=0.0 if is_default else settings.epsilon,
        max_attributes=cap,
    )


def _families(table: Table, settings: Settings) -> list[list[Settings]]:
    """The models to try first: for each shape, a list of settings that differ only in C1."""
    has_pairs = settings.method in ("lp-svm", "bilevel") and len(settings.require) <= MOST_PAIRED
    return [
        [_model_settings(table, settings, shape, multiple) for multiple in multiples]
        for shape, multiples in C1_MULTIPLES.items()
        if has_pairs or shape != "pairs"
    ]


def _with_higher_c1(
    table: Table, points: list[GridPoint], folds: Folds, control: Control, pool: Pool
) -> list[GridPoint]:
    """Add grid points that raise the best model's C1, for as long as the last step helped."""
    settings = max(points, key=lambda point: point.best_score).settings
    family = [point for point in points if point.settings.shape == settings.shape]
    known, multiple = len(family), C1_MULTIPLES[settings.shape][-1]
    worth = WORTH_A_STEP / table.target_type.faintness
    while (multiple := multiple * C1_STEP) <= MAX_C1_MULTIPLE and (
        len(family) == 1 or family[-1].best_score > family[-2].best_score + worth
    ):
        higher = settings.replace(c1=_c1(table, multiple))
        if not (higher_points := folds.evaluate([[higher]], "Trying a higher C1", control, pool)):
            break
        family += higher_points
    return points + family[known:]


def _simplicity_order(point: GridPoint) -> tuple[int, float]:
    return SIMPLEST_FIRST.index(point.settings.shape), point.settings.c1 or 0.0


def _without_signal(simplest: GridPoint, kind: TargetType, error: float) -> _Option:
    """The simplest model with its fewest attributes, for when the best score may be luck."""
    if kind.may_be_empty and not simplest.settings.require:
        return _Option(kind.chance, 0, simplest)
    chance, enough = kind.chance, simplest.best_score - 2 * error
    fewest = next(c for c in simplest.capacities if max(simplest.score(c), chance) >= enough)
    return _Option(simplest.score(fewest), fewest, simplest)


def _choose(
    table: Table, points: Sequence[GridPoint], least_error: float, is_capped: bool
) -> _Option:
    """Choose the fewest attributes that do about as well as any.

    A richer shape or a higher C1 counts only where it is ahead of every simpler model with as many
    attributes or fewer.
    """
    best_point = max(points, key=lambda point: point.best_score)
    error = max(best_point.error(max(best_point.capacities, key=best_point.score)), least_error)
    kind = table.target_type
    if not kind.metrics.beats_luck(table, (best_point.best_score - kind.chance) / error):
        return _without_signal(min(points, key=_simplicity_order), kind, error)
    noise, options = NOISE * error, list[_Option]()
    lowest_c1 = _c1(table, 1)
    for point in sorted(points, key=_simplicity_order):
        is_slow = len(table.attributes) > WIDE and point.settings.c1 != lowest_c1
        lead = max((MIN_LEAD_IF_WIDE if is_slow else MIN_LEAD) / kind.faintness, noise / 2)
        lead *= 2 if point.settings.shape == "pairs" else 1
        options += [
            _Option(score, capacity, point)
            for capacity in point.capacities
            if point.size(capacity) > 1 or point.settings.shape != "pairs"
            if (score := point.score(capacity)) - lead
            > max((o.score for o in options if o.capacity <= capacity), default=-math.inf)
        ]
    # Beside a faint signal the best of many larger sets leads by luck, so each attribute pays.
    if kind.faintness > 1:
        return max(options, key=lambda o: o.score - noise * o.point.size(o.capacity))
    tolerance = (TOLERANCE if is_capped else TOLERANCE_UNCAPPED) * max(
        1.0, noise / TOLERANCE_UNCAPPED
    )
    enough = max(option.score for option in options) - tolerance
    return min((o for o in options if o.score >= enough), key=lambda o: (o.capacity, -o.score))


def _published_capacity(table: Table, published: Settings, control: Control) -> int:
    """The size, in units of cost, that LP-SVM would allow under the papers' settings, `published`.

    If those have a C2, a cap or a budget, it is all that the rules allow. Otherwise it is the size
    that the validation rows pick among the sets of a quick local search. The default model is
    compared with the papers' model at this size.
    """
    problem = make_problem(table, published)
    if published.fixes_size:
        return problem.rules.capacity
    subsample_solver = problem.subsample_solver.with_loose_gap()
    frontier = greedy.first_frontier(subsample_solver, problem.rules, control)
    steps = [step for step in frontier.steps if step.winner] or frontier.steps
    models = (problem.evaluated(step.winner, subsample_solver.refit(step.winner)) for step in steps)
    scores = [model.validation.of(problem.settings.metric) for model in models]
    return steps[one_standard_error_choice(scores)].units


def _with_size(table: Table, settings: Settings, option: _Option, control: Control) -> Settings:
    """The option's settings with the C2 that gives its count or, if none does, with a cap."""
    chosen = option.point.settings.replace(max_attributes=settings.max_attributes)
    capped = chosen.replace(max_attributes=max(option.point.size(option.capacity), 1))
    if settings.method == "lp-svm":
        control.report("Finding C2 for that count", 1.0)
        # Only C2 makes costs count. One that buys an expensive attribute may need the cap as well,
        # to keep cheap noise out.
        for candidate in (chosen, capped) if settings.costs else (chosen,):
            with scope(control):
                if c2 := c2_for(make_problem(table, candidate), option.capacity, control):
                    return candidate.replace(c2=c2)
    return capped


@one_blas_thread()
def recommend(table: Table, settings: Settings, control: Control, pool: Pool) -> Recommendation:
    """Choose the default model by cross-validation.

    The rules, the cap and the class weights stay as they are. Nothing here depends on the clock,
    unless `control` is cancelled: the choice is then among the models that finished their folds.
    """
    settings = settings.for_task(table.options.task)
    make_rules(table, settings)  # to refuse a conflict now
    published = as_published(settings).replace(max_attributes=settings.max_attributes)
    folds_control = control.within(0.8 * control.seconds_left)  # the rest is for finding C2
    folds, families = Folds(table, settings.seed), [*_families(table, settings), [published]]
    points = folds.evaluate(families, "Trying models on folds", folds_control, pool)
    published_point = points.pop() if points and points[-1].settings == published else None
    if points:
        points = _with_higher_c1(table, points, folds, folds_control, pool)
    finished_folds = not folds_control.is_cancelled
    chosen = _model_settings(table, settings, "curves", 10)  # if no model finished its folds
    score = published_score = math.nan
    if points:
        option = _choose(table, points, folds.least_error, settings.max_attributes is not None)
        chosen, score = _with_size(table, settings, option, control), option.score
    with scope(control), suppress(SizeError):
        if published_point and not control.is_cancelled:
            published_score = published_point.score(_published_capacity(table, published, control))
    cut_short = ""
    if not finished_folds or control.is_cancelled:
        cut_short = "was stopped" if control.stopped else "ran out of time"
    return Recommendation(chosen, score, published_score, cut_short)
