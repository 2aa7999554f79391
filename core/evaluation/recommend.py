"""Choosing the loss, the shape, C1 and the count by cross-validated AUC."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.pool import Pool
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import Trial, cross_validate
from churnsift.core.settings import MOST_PAIRED, TOTAL_C1, Settings

# Among choices this close in AUC, the fewest attributes win, then the plainest model. Without a cap
# it is wider, or attributes that add next to nothing would creep in.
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
CLEARLY = 0.001  # the least gain in AUC for which pairs are worth reading
SHAPES = {"linear": "straight lines", "curves": "curves", "pairs": "curves with pairs"}


@dataclass(frozen=True)
class Recommendation:
    settings: Settings
    auc: float  # cross-validated
    plain_auc: float  # of the hinge and straight lines at the default C1, with as many attributes

    @property
    def sentence(self) -> str:
        chosen = self.settings
        return (
            f"Cross-validation chose the {chosen.loss} loss, "
            f"{SHAPES[chosen.shape]}, C1 = {chosen.c1:.3g} "
            f"and at most {chosen.max_attributes} attribute{'s' * (chosen.max_attributes != 1)}: "
            f"AUC {self.auc:.3f}, against {self.plain_auc:.3f} for the hinge and straight lines "
            "at the default C1."
        )


class _Option(NamedTuple):
    auc: float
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
    gains = option.trial.aucs(option.capacity) - rival.aucs(option.capacity)
    return bool(gains.mean() > max(CLEARLY, gains.std(ddof=1) / len(gains) ** 0.5))


def recommend(table: Table, settings: Settings, control: Control, pool: Pool) -> Recommendation:
    """The rules, the cap and the class weights stay as they are."""
    default = TOTAL_C1 / table.training_size

    def tried(candidates: Sequence[Settings]) -> list[Trial]:
        trials = cross_validate(table, candidates, control, pool)
        if control.stopped:
            raise StoppedError("Cross-validation was stopped, so nothing was chosen. Run it again.")
        return trials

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
    trials = tried(candidates)
    plain = [trial for trial in trials if trial.settings.shape != "pairs"]
    with_pairs = _options(trials[len(plain) :])
    if any(_clearly_helps(option, plain) for option in with_pairs):
        best = max(with_pairs, key=lambda option: option.auc).trial.settings
        if (most := min(settings.max_attributes or MANY, MANY)) > (best.max_attributes or 0):
            with_pairs += _options(tried([best.replace(max_attributes=most)]))
    options = _options(plain) + [option for option in with_pairs if _clearly_helps(option, plain)]
    close = AS_GOOD if settings.max_attributes else AS_GOOD_UNCAPPED
    enough = max(option.auc for option in options) - close
    plainest = min((option for option in options if option.auc >= enough), key=lambda o: o.size)
    alike = (option for option in options if option.kind == plainest.kind)
    score, count, capacity, trial = max(alike, key=lambda option: option.auc)
    chosen = trial.settings.replace(max_attributes=max(count, len(settings.require), 1))
    return Recommendation(chosen, score, trials[0].within(capacity)[0])
