"""Which customers a user's model scores, and scoring them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError, Question
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.options import ReadingOptions, ScoringOptions
from churnsift.core.session.models import NamedModel
from churnsift.core.session.trial_files import TrialFiles
from churnsift.core.session.uploads import Loaded, Upload
from churnsift.core.study.model_table import recognise_model_table, score_model_table

Rows = TypeVar("Rows")
# Where customers' values come from: a model that predicts them, a column's name, or neither.
ValueSource = SavedModel | str | None


class Evaluated(NamedTuple):
    """The customers that a model's profit is measured on, and the name of their file."""

    scored: RiskScores
    file: str


def read_or_ask(upload: Upload, read: Callable[[], Rows]) -> Rows | Question:
    """The result of `read()`, or the question that it raises. Other errors get the file's name."""
    try:
        return read()
    except Question as question:
        return question
    except InputError as error:
        raise InputError(f"{upload.name}: {error.notice.text}", *error.notice.remedies) from None


@dataclass(frozen=True, eq=False)
class Customers:
    """The user's files that a model may score. It never changes, so any thread may use it."""

    given: Upload | None  # the file that the user gave to be scored
    loaded: Loaded | None
    trial: TrialFiles = field(default_factory=TrialFiles)  # whose lists say who was called

    def file_for(self, named: NamedModel) -> Upload | None:
        """The file that a model is to score, or None for the file that it was fitted on.

        A file that the user gave to be scored comes first. Otherwise it is the loaded table, if
        that could be a later export of the model's table (`NamedModel.suits`).
        """
        if given := self.given:
            return None if named.is_of(given) and not self.reading(given) else given
        if self.loaded is None or named.is_of(self.loaded.upload):
            return None
        return self.loaded.upload if named.suits(self.loaded.grid.names) else None

    def reading(self, upload: Upload) -> dict[str, Any]:
        """The options to score a file with. The loaded table's label and roles are left out, since
        they were chosen for a model of its own."""
        return upload.changed_options(ScoringOptions if upload is self.given else ReadingOptions)

    def score_training_file(
        self, named: NamedModel, model: Classifier, value_column: str | None, control: Control
    ) -> RiskScores | None:
        """Score the file that `named` was fitted on. A model from a model file has none."""
        result, upload, loaded = named.result, named.upload, self.loaded
        if result is None or upload is None:
            return None
        cells = loaded.grid if loaded and upload.reads_as(loaded.in_force) else upload.content
        return score_model_table(model, result, cells, value_column, control)

    def score(
        self,
        named: NamedModel,
        model: Classifier,
        upload: Upload | None,
        values: ValueSource,
        control: Control,
    ) -> RiskScores | Question | None:
        """Score `upload` with `model`, the final model of `named`. None scores the training file.

        `values` is the column, or the model, that gives each customer's value. Return a `Question`
        if the file cannot be read without asking, and None if there is no training file to score.
        """
        column = values if isinstance(values, str) else None

        def with_values(scored: RiskScores) -> RiskScores:
            if isinstance(values, SavedModel):
                scored = values.as_values(scored)
            return scored.computed()

        control.report("Scoring the customers")
        if upload is None:
            scored = self.score_training_file(named, model, column, control)
            return scored and with_values(scored)

        def read() -> RiskScores:
            scored = score_file(model, upload.content, column, True, **self.reading(upload))
            return with_values(recognise_model_table(self.trial.marking(scored), control))

        return read_or_ask(upload, read)

    def evaluate(
        self, named: NamedModel, values: ValueSource, control: Control
    ) -> Evaluated | None:
        """Score customers whose outcomes are known, to measure the model's profit on.

        The file from `file_for` is tried first, and then the training file. Return None if neither
        has usable outcomes. In another thread, pass a snapshot of the model.
        """
        final = named.fit_final(control)
        for upload in dict.fromkeys([self.file_for(named), None]):
            with suppress(InputError):
                model = final.classifier("campaign").with_base_rate(named.base_rate)
                scored = self.score(named, model, upload, values, control)
                if scored and not isinstance(scored, Question) and not scored.called.any():
                    labelled(scored)  # raises if the outcomes will not do
                    return Evaluated(scored, upload.name if upload else final.origin.name)
        return None
