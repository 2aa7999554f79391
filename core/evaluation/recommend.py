"""Choosing the loss, the shape, C1 and the count by cross-validated AUC."""

from dataclasses import dataclass

from churnsift.core.base.control import Control
from churnsift.core.base.errors import StoppedError
from churnsift.core.base.pool import Pool
from churnsift.core.data.table import Table
from churnsift.core.evaluation.cross_validation import Trial, cross_validate
from churnsift.core.settings import TOTAL_C1, Settings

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
            f"{'curves' if chosen.shape == 'curves' else 'straight lines'}, C1 = {chosen.c1:.3g} "
            f"and at most {chosen.max_attributes} attribute{'s' * (chosen.max_attributes != 1)}: "
            f"AUC {self.auc:.3f}, against {self.plain_auc:.3f} for the hinge and straight lines "
            "at the default C1."
        )


def _capacities(trial: Trial) -> list[int]:
    steps = {step.units for fold in trial.folds for step in fold.frontier.steps if step.winner}
    return sorted(steps) or [trial.folds[0].frontier.rules.capacity]


def recommend(table: Table, settings: Settings, control: Control, pool: Pool) -> Recommendation:
    """The rules, the cap and the class weights stay as they are."""
    default = TOTAL_C1 / table.training_size
    candidates = [
        settings.replace(loss=loss, shape=shape, c1=default * multiple, c2=None)
        for (loss, shape), multiples in MODELS.items()
        for multiple in multiples
    ]
    trials = cross_validate(table, candidates, control, pool)
    if control.stopped:
        raise StoppedError("Cross-validation was stopped, so nothing was chosen. Run it again.")
    options = [(*trial.within(c), c, trial) for trial in trials for c in _capacities(trial)]
    close = AS_GOOD if settings.max_attributes else AS_GOOD_UNCAPPED
    enough = max(option[0] for option in options) - close
    score, count, capacity, trial = min(
        (option for option in options if option[0] >= enough), key=lambda option: option[1]
    )
    chosen = trial.settings.replace(max_attributes=max(count, len(settings.require), 1))
    return Recommendation(chosen, score, trials[0].within(capacity)[0])
