"""What a project holds: a table, and everything that the user has chosen about it."""

import copy
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import PRICES, Economics
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.display import DisplayNames
from churnsift.core.session.choices import ViewChoices
from churnsift.core.session.config import SelectorConfig
from churnsift.core.session.draft import Draft
from churnsift.core.session.models import Models, NamedModel
from churnsift.core.session.trial_files import TrialFiles
from churnsift.core.session.uploads import Loaded, Upload
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table

if TYPE_CHECKING:  # they import the solver, which the first page should not wait for
    from churnsift.core.comparison.run import Comparison
    from churnsift.core.study.study import SearchState

EXAMPLE = Economics(
    value=500.0, contact_cost=5.0, offer_cost=50.0, save_rate=0.3, examples=frozenset(PRICES)
)


@dataclass
class CampaignInputs:
    """What the user has entered for a campaign."""

    file: Upload | None = None  # customers to score
    economics: Economics = EXAMPLE
    # The `economics.value` not in use: the column's multiplier, or the one value for everyone.
    other_value: float = 1.0
    control_group: ControlGroup = field(default_factory=ControlGroup)
    carry: tuple[str, ...] = ()  # columns for the call list
    value_model: str | None = None  # the key of the model that predicts the value column
    trial: TrialFiles = field(default_factory=TrialFiles)  # of a campaign that has run

    def take_value_from(self, column: str | None, model: str | None = None) -> None:
        """Take each customer's value from `column` or, with None, use one value for all.

        `model` identifies the listed model that predicts the column, if one does. `Economics.value`
        is a factor with a column and an amount without, so each way keeps its own last number.
        """
        before = self.economics
        if (column is None) != (before.value_column is None):
            self.economics, self.other_value = replace(before, value=self.other_value), before.value
        self.economics, self.value_model = replace(self.economics, value_column=column), model

    def find_value_model(self, models: Models) -> NamedModel | None:
        """The model that predicts customers' values. If the user has removed it, this goes back to
        one value for all."""
        named = next((model for model in models if model.key == self.value_model), None)
        if self.value_model and named is None:
            self.take_value_from(None)
        return named

    def value_source(self, models: Models) -> SavedModel | str | None:
        """The final model that predicts customers' values, or the column that holds them."""
        named = self.find_value_model(models)
        return named.final if named else self.economics.value_column

    @property
    def has_example_prices(self) -> bool:
        """Whether all the prices are still examples."""
        return len(self.economics.example_prices) == len(PRICES)


@dataclass
class ComparisonState:
    """The latest comparison. While it runs, `comparison` is replaced as lines finish."""

    question: Settings | None = None  # the settings that it was run with
    comparison: "Comparison | None" = None
    count: int | None = None  # of attributes, as the user picked; None lets validation rows choose


@dataclass(eq=False)
class UserState:
    """What a user has loaded, set and kept."""

    loaded: Loaded | None = None
    draft: Draft | None = None  # the dated records that a table was, or is being, built from
    config: SelectorConfig = field(default_factory=SelectorConfig)
    models: Models = field(default_factory=Models)
    campaign: CampaignInputs = field(default_factory=CampaignInputs)
    display_names: DisplayNames = field(default_factory=DisplayNames)
    compared: ComparisonState = field(default_factory=ComparisonState)
    choices: ViewChoices = field(default_factory=ViewChoices)

    @property
    def upload(self) -> Upload | None:
        """The file of the loaded table."""
        return self.loaded.upload if self.loaded else None

    @property
    def table(self) -> Table | None:
        """The loaded table."""
        return self.loaded.table if self.loaded else None

    @property
    def settings(self) -> Settings:
        """LP-SVM's settings, whose rules all pages share. Change them through `config`."""
        return self.config.settings

    def copied(self) -> dict[str, Any]:
        """The fields as keywords for another `UserState`, which shares only data and caches."""
        values = {f.name: copy.copy(getattr(self, f.name)) for f in fields(UserState)}
        return values | {"loaded": self.loaded, "draft": self.draft}

    @property
    def files(self) -> list[Upload]:
        """The uploads whose customer rows this holds, each file once."""
        files: list[Upload] = []
        of_campaign = self.campaign.file, *self.campaign.trial.uploads
        for upload in (self.upload, *(model.upload for model in self.models), *of_campaign):
            if upload and not any(map(upload.is_file_of, files)):
                files.append(upload)
        return files


@dataclass(eq=False)
class Project(UserState):
    """A snapshot of a user's `UserState`, with its searches as checkpoints."""

    searches: "tuple[SearchState, ...]" = ()  # the bilevel search on view is the last
    searching: Settings | None = None  # what the bilevel search was running for
    picked_count: int | None = None  # of the search on view, in place of its winner
    comparing: tuple[str, ...] = ()  # the methods of a comparison that was running
    notices: tuple[str, ...] = ()  # what could not be brought back as it was
