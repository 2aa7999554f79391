"""The files that a user has given to measure a campaign, and how they are to be read."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import Option
from churnsift.core.campaign.assignment import with_lists
from churnsift.core.campaign.effect import Measurement
from churnsift.core.campaign.trial import read_trial
from churnsift.core.io.source import Source
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.options import TreatmentOptions
from churnsift.core.session.uploads import Upload


@dataclass(frozen=True, eq=False)
class TrialFiles:
    """A file of outcomes, with the campaign's lists if that file does not say who was called."""

    outcomes: Upload | None = None
    lists: tuple[Upload, ...] = ()
    treatment: TreatmentOptions = field(default_factory=TreatmentOptions)

    @property
    def uploads(self) -> list[Upload]:
        """All the files."""
        return list(filter(None, [*self.lists, self.outcomes]))

    @property
    def _named_lists(self) -> dict[str, Source]:
        return {upload.name: upload.content for upload in self.lists}

    def marking(self, scored: RiskScores) -> RiskScores:
        """Scored customers with those on the lists marked as called, so that they do not count
        against the model. Lists that cannot be read mark nobody: `measure` says why."""
        try:
            return with_lists(scored, self._named_lists, self.treatment)
        except InputError:
            return scored

    def with_outcomes(self, upload: Upload) -> Self:
        """These lists with another file of outcomes. Choices about the earlier one are dropped."""
        treatment = self.treatment if self.lists else TreatmentOptions()
        return replace(self, outcomes=upload, treatment=treatment)

    def with_list(self, upload: Upload) -> Self:
        """These files with one more list, which replaces any of the same name."""
        others = (other for other in self.lists if other.name != upload.name)
        return replace(self, lists=(*others, upload), treatment=TreatmentOptions())

    def setting(self, name: str, value: Any) -> Self:
        """These files with one option changed. Another treatment column has other values."""
        if name in TreatmentOptions.model_fields:
            before = TreatmentOptions() if name == "treatment" else self.treatment
            others = {key: old for key, old in before if old != value or key == "treatment"}
            return replace(self, treatment=TreatmentOptions.checked(**others | {name: value}))
        return replace(self, outcomes=self.outcomes and self.outcomes.replace(**{name: value}))

    def applying(self, remedy: Option) -> Self:
        """These files with the answer to a question applied."""
        if remedy.name in TreatmentOptions.model_fields:
            return self.setting(*remedy)
        return replace(self, outcomes=self.outcomes and self.outcomes.applying(remedy))

    def measure(self) -> Measurement:
        """Read the files and measure the campaign. There must be a file of outcomes."""
        assert self.outcomes
        content, options = self.outcomes.content, self.outcomes.options
        return Measurement.of(read_trial(content, options, self.treatment, self._named_lists))
