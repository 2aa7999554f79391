"""Choosing the loss, the shape, C1 and the count by cross-validated skill: AUC or R²."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.pool import Pool
from churnsift.core.base.wording import counted
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import CrossValidation, Trial
from churnsift.core.settings import MOST_PAIRED, TOTAL_C1, Settings

# Among choices this close in skill, the fewest attributes win, then the plainest model. Without a
# cap it is wider, or attributes that add next to nothing would creep in.
AS_GOOD, AS_GOOD_UNCAPPED = 0.001, 0.004
# Plainest first. C1 is given as multiples of its default.
MODELS = {
    ("hinge", "linear"): (1, 0.1, 10, 100),
    ("squared", "linear"): (1, 0.1, 10),
    ("hinge", "curves"): (1, 10, 100),
    ("squared", "curves"): (1, 10**0.5, 10, 10**1.5, 100, 1000),
}
PAIRS = (2, 10, 50, 250)  # with the squared loss
FEW, MANY = 5, 10  # attributes with pairs; two more would take three times as long
CLEARLY = 0.001  # the least gain in skill for which pairs are worth reading
NOISE = 0.4  # what chance puts between two models on the same rows, in standard errors of one
UNCLEAR = 0.02  # a standard error of the skill above which folds are too small to rule a model out
CHOSEN = ("loss", "shape", "c1", "c2", "max_attributes")  # the settings that it moves
SHAPES = {"linear": "straight lines", "curves": "curves", "pairs": "curves with pairs"}


@dataclass(frozen=True)
class Recommendation:
    settings: Settings
    skill: float  # cross-validated
    plain_skill: float  # of the hinge and straight lines at the default C1, with as many attributes
    shortfall: str = ""  # why the cross-validation is not whole, as a sentence

    @property
    def sentence(self) -> str:
        if math.isnan(self.skill):
            return self.shortfall
        chosen = self.settings
        return (
            f"Cross-validation chose the {chosen.loss} loss, {SHAPES[chosen.shape]}, C1 = "
            f"{chosen.c1:.3g} and at most {chosen.max_attributes} "
            f"attribute{'s' * (chosen.max_attributes != 1)}: {chosen.skill} {self.skill:.3f}, "
            f"against {self.plain_skill:.3f} for the hinge and straight lines at the default C1. "
            f"{self.shortfall}"
        ).strip()


class _Option(NamedTuple):
    skill: float
    size: int  # the folds' median count
    capacity: int
    trial: Trial

    @property
    def kind(self) -> tuple[int, str]:
        """Models of one kind differ in loss and C1, and are equally easy to read."""
        return self.size, self.trial.settings.shape


def _options(trials: Sequence[Trial]) -> list[_Option]:
    def capacities(trial: Trial) -> list[int]:
        steps = {step.units for fold in trial.folds for step in fold.frontier.steps if step.winner}
        return sorted(steps) or [trial.folds[0].frontier.rules.capacity]

    return [_Option(*trial.within(c), c, trial) for trial in trials for c in capacities(trial)]


def _clearly_helps(option: _Option, plain: Sequence[Trial]) -> bool:
    """Whether pairs beat every plainer model within their capacity, by more than folds differ."""
    rival = max(plain, key=lambda trial: trial.within(option.capacity)[0])
    gains = option.trial.skills(option.capacity) - rival.skills(option.capacity)
    error = (
        gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else NOISE * rival.folds[0].error
    )
    return bool(gains.mean() > max(CLEARLY, error))


def _candidates(table: Table, settings: Settings) -> list[Settings]:
    default = TOTAL_C1 / table.training_size
    candidates = [
        settings.replace(loss=loss, shape=shape, c1=default * multiple, c2=None)
        for (loss, shape), multiples in MODELS.items()
        for multiple in multiples
    ]
    if settings.method in ("lp-svm", "bilevel") and len(settings.require) <= MOST_PAIRED:
        # Large sets with pairs are slow, so small ones choose C1 for them.
        few = max(min(settings.max_attributes or FEW, FEW), len(settings.require))
        paired = settings.replace(loss="squared", shape="pairs", c2=None, max_attributes=few)
        candidates += [paired.replace(c1=default * multiple) for multiple in PAIRS]
    return candidates


def _contenders(trials: Sequence[Trial]) -> list[Settings]:
    """The first, which is the yardstick, and those that more folds could still put ahead."""
    folds, few = trials[0].folds, max(FEW, len(trials[0].settings.require))
    error = sum(fold.error for fold in folds) / len(folds) ** 1.5
    margin = 2 * AS_GOOD + NOISE * error if error < UNCLEAR else math.inf
    plain = [trial for trial in trials if trial.settings.shape != "pairs"]
    best, best_of_few = max(t.best() for t in plain), max(t.best(few) for t in trials)
    always = trials[0], max(plain, key=lambda trial: trial.best(few))  # what pairs must beat
    return [
        trial.settings
        for trial in trials
        if trial in always or trial.best() >= (best if trial in plain else best_of_few) - margin
    ]


def _race(candidates: list[Settings], folds: CrossValidation) -> tuple[list[Trial], bool]:
    """The trials of those that stay in, and whether there was time for all folds."""
    # Should time run out in the first fold, the likeliest winners have been tried.
    first, *rest = candidates
    rest.sort(key=lambda c: (c.shape == "pairs", c.loss == "hinge", c.shape == "linear"))
    trials = folds.trials([first, *rest], 1)
    trials.sort(key=lambda trial: candidates.index(trial.settings))
    if len(trials) < len(candidates):
        return trials if trials and trials[0].settings == first else [], False
    for count in (2, folds.count):
        contenders = _contenders(trials)
        if len(further := folds.trials(contenders, count)) < len(contenders):
            return trials, False
        trials = further
    return trials, True


def recommend(table: Table, settings: Settings, control: Control, pool: Pool) -> Recommendation:
    """The rules, the cap and the class weights stay as they are. If `control` ends, the choice
    is made on the folds so far."""
    folds, candidates = (
        CrossValidation(table, settings.seed, control, pool),
        _candidates(table, settings),
    )
    trials, is_whole = _race(candidates, folds)
    if not trials:
        if control.stopped:
            raise StoppedError("Cross-validation was stopped, so nothing was chosen. Run it again.")
        text = "Cross-validation ran out of time before its first result, so it chose nothing."
        return Recommendation(settings, math.nan, math.nan, f"{text} Raise the time limit.")
    plain = [trial for trial in trials if trial.settings.shape != "pairs"]
    with_pairs, shortfall = _options(trials[len(plain) :]), ""
    if not is_whole:
        done = len(trials[0].folds)
        tried = f", with {len(trials)} of {len(candidates)} kinds of model" * (done == 1)
        shortfall = f"after {done} of {counted(folds.count, 'fold')}{tried}."
    elif any(_clearly_helps(option, plain) for option in with_pairs):
        best = max(with_pairs, key=lambda option: option.skill).trial.settings
        if (most := min(settings.max_attributes or MANY, MANY)) > (best.max_attributes or 0):
            larger = folds.trials([best.replace(max_attributes=most)])
            with_pairs += _options(larger)
            shortfall = "" if larger else "before it had tried larger sets with pairs."
    if shortfall:
        shortfall = f"It {'was stopped' if control.stopped else 'ran out of time'} {shortfall}"
    options = _options(plain) + [option for option in with_pairs if _clearly_helps(option, plain)]
    close = AS_GOOD if settings.max_attributes else AS_GOOD_UNCAPPED
    enough = max(option.skill for option in options) - close
    plainest = min((option for option in options if option.skill >= enough), key=lambda o: o.size)
    alike = (option for option in options if option.kind == plainest.kind)
    score, count, capacity, trial = max(alike, key=lambda option: option.skill)
    chosen = trial.settings.replace(max_attributes=max(count, len(settings.require), 1))
    return Recommendation(chosen, score, trials[0].within(capacity)[0], shortfall)
