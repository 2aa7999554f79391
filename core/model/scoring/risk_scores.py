"""Customers with their risk of churn."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import InputError
from churnsift.core.base.weighted import pick
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.evidence import Evidence, gather_evidence
from churnsift.core.model.fingerprint import Fingerprint, hashable
from churnsift.core.model.groups import Counts
from churnsift.core.model.scoring.called import campaign_column
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.schema.options import TreatmentOptions
from churnsift.core.table.treatment import treated_rows

HANDFUL, TOO_FEW = 30, 10  # see `RiskScores.is_premature`


class HeldOut(NamedTuple):
    """For each row of a model's own table, a score from a fit that was not trained on it."""

    scores: Floats
    in_folds: Flags  # the training and validation rows that the model's folds held out
    is_test: Flags

    def rows(self, wanted: Flags) -> "HeldOut":
        """The same, for only the `wanted` rows."""
        return HeldOut(self.scores[wanted], self.in_folds[wanted], self.is_test[wanted])


@dataclass(frozen=True, eq=False)
class RiskScores(CustomerScores):
    """Customers scored by a model of churn, with their outcomes if the file has any. For an
    evaluation, `is_out_of_fold` replaces the model's scores by those that were `held_out`."""

    model: Classifier
    held_out: HeldOut | None = None  # of the model's own table
    is_out_of_fold: bool = False
    treatment: TreatmentOptions = field(default_factory=TreatmentOptions)
    on_call_list: Flags | None = None  # by row of the file, if a campaign's lists were given

    @property
    def is_model_table(self) -> bool:
        """Whether these are the rows of the table that the model was fitted on."""
        return self.held_out is not None

    @property
    def _weighted_outcomes(self) -> Floats:
        """The rows' weights, stacked twice: masked to known outcomes, and masked to leavers."""
        return np.array([self.known, self.left]) * (1.0 if self.weights is None else self.weights)

    @property
    def has_table_totals(self) -> bool:
        """Whether a file has just as many customers and churners as the model's table."""
        origin, test = self.model.origin, self.model.test
        if counts := self.model.counts:
            totals = counts.everyone.customers, counts.everyone.churners
        else:  # a model of the first release
            churners = origin.rows * (origin.churn_rate or 0.0) + test.caught + test.missed
            totals = origin.rows + test.rows, churners
        return not self.is_model_table and np.allclose(
            self._weighted_outcomes.sum(axis=1), totals, 1e-9
        )

    def _has_own_counts(self, counts: Counts) -> bool:
        """Whether each attribute's bins hold as many customers and churners as in the model's
        table."""
        for tally in (tally for tally in counts.tallies if len(tally.names) == 1):
            bins, recorded = counts.bins[tally.names[0]], np.array(tally.customers) > 0
            codes = bins.codes(self.frame[bins.name])
            totals = np.array([np.bincount(codes, w, bins.size) for w in self._weighted_outcomes])
            if not np.allclose(totals * recorded, (tally.customers, tally.churners), 1e-9):
                return False
        return True

    def _has_own_leavers(self, fingerprint: Fingerprint) -> bool:
        """Whether many of the file's leavers are in the fingerprint of the model's table."""
        baseline, others = self.model.baseline, []
        try:
            for name in fingerprint.columns:
                bins = known.bins if baseline and (known := baseline.of(name)) else None
                values = self.column(name, bins.trained) if bins else self.frame[name]
                others.append(hashable(values[self.left], bins))
        except (InputError, KeyError):  # the file lacks such a column, or cannot be read there
            return False
        return fingerprint.is_in(self.model.formula, self.frame[self.left], others)

    @cached_property
    def repeats_training_rows(self) -> bool:
        """Whether a file's outcomes are largely those of the model's own table: it has many of the
        same leavers, or the very same counts in every bin of the attributes."""
        model = self.model
        if self.is_model_table:
            return False
        if model.fingerprint and self.left.any() and self._has_own_leavers(model.fingerprint):
            return True
        return bool(model.counts and self.has_table_totals and self._has_own_counts(model.counts))

    @cached_property
    def campaign_column(self) -> str | None:
        """The column that says whom a campaign treated, if a later file with outcomes has one."""
        is_later = not self.is_model_table and self.outcomes is not None
        if self.file is None or not is_later or self.on_call_list is not None:
            return None
        return campaign_column(self.model, self.file, self.treatment)

    @cached_property
    def called(self) -> Flags:
        """The rows whose outcome followed a campaign's call, and so says nothing of the model."""
        if self.on_call_list is not None and not self.is_model_table:
            return self.on_call_list[self.frame.index] & self.known
        if self.file is None or self.campaign_column is None:
            return np.zeros(len(self.frame), bool)
        treated = treated_rows(self.file.text(self.campaign_column), self.treatment)
        return treated[self.frame.index] & self.known

    def rows(self, wanted: Flags) -> Self:
        if wanted.all():
            return self
        return replace(super().rows(wanted), held_out=self.held_out and self.held_out.rows(wanted))

    @cached_property
    def today(self) -> "RiskScores":
        """Today's customers, each once: those who remain, and those who have left."""
        if (people := self._people) is None or not self._has_contracts:
            return self.current
        remain = self.frame.index.isin(self.remaining.frame.index)
        return self.rows(remain | (self._last_rows & ~np.isin(people, people[remain])))

    @cached_property
    def decided(self) -> "RiskScores":
        """Today's customers whose outcome is recorded."""
        return self.today.rows(self.today.known)

    @property
    def has_outcomes(self) -> bool:
        """Whether today's customers include known leavers and stayers, and it is not too early.

        An export of current customers has no outcomes even if it has the label: nobody has left
        yet.
        """
        decided = self.decided
        return bool(decided.left.any() and not decided.left.all() and not decided.is_premature)

    @property
    def is_premature(self) -> bool:
        """Whether it seems too early to evaluate the outcomes.

        It is if only a handful have left, and the model expects over ten times as many.
        """
        leavers = int(self.left.sum())
        if self.is_model_table or not 0 < leavers < HANDFUL:
            return False
        weights = self._weighted_outcomes
        return bool(TOO_FEW * weights[1].sum() < weights[0] @ self.probabilities)

    @property
    def customer_weights(self) -> Floats:
        """How many customers each row stands for: the weights, scaled to average at least 1."""
        if self.weights is None or not len(self.weights):
            return np.ones(len(self.frame))
        return self.weights / (min(float(self.weights.mean()), 1.0) or 1.0)

    @cached_property
    def scores(self) -> Floats:
        return self.held_out.scores if self.held_out and self.is_out_of_fold else self._scores()

    @cached_property
    def probabilities(self) -> Floats:
        """Each row's calibrated probability of churn."""
        return self.model.calibration.probabilities(self.scores)

    def computed(self) -> Self:
        """Fill the slow cached properties, and return self. A background thread calls this so that
        a page need not wait for them."""
        listed = self.remaining
        _ = listed.ranks, listed.probabilities, listed.flagged, self.newest.drift
        return self

    def _figures(self) -> dict[str, Floats]:
        return {"score": self.scores, "probability": self.probabilities}

    def _counts(self) -> Counts | None:
        return self.model.counts

    @cached_property
    def realised(self) -> Evidence | None:
        """How the ranking did, if the outcomes include churners and stayers."""
        churned, known = self.left, self.known
        if not 0 < churned[known].sum() < known.sum():
            return None
        model, w = self.model, pick(self.weights, known)
        scores, clusters = self.scores[known], pick(self.clusters, known)
        return gather_evidence(
            scores, churned[known], model.calibration, model.cut_off, w, clusters
        )

    @property
    def realised_sentence(self) -> str | None:
        if self.is_model_table or self.repeats_training_rows or self.called.any():
            return None
        if (realised := self.realised) is None:
            return None
        scores, test, top = realised.scores, self.model.test, realised.reached(0.1)
        known = self.known
        expected = np.average(self.probabilities[known], weights=pick(self.weights, known))
        return (
            f"Realised lift on {scores.rows:,} labelled rows: the top 10% hold {top:.0%} of the "
            f"churners, {top / 0.1:.1f} times a random list. AUC is {scores.auc.value:.3f} "
            f"({test.auc.value:.3f} on the model's test rows). {scores.churn_share:.1%} churned, "
            f"and the model expected {expected:.1%}. Any rows that the model was fitted on "
            "make these figures too optimistic."
        )
