"""The options of a campaign, which `score`, `report` and `measure` share."""

from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from churnsift.cli.options import option
from churnsift.core import saved_model
from churnsift.core.base.errors import OptionError
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.saved_model import SavedModel
from churnsift.core.targets.base import TargetType

_campaign = partial(option, rich_help_panel="Campaign")
Value = Annotated[
    float | None, _campaign(help="What a kept customer is worth, or a factor for the column.")
]
ValueColumn = Annotated[str | None, _campaign(help="The column of customers' values.")]
ContactCost = Annotated[float | None, _campaign(help="Cost per contact. Default 0.")]
OfferCost = Annotated[float | None, _campaign(help="Cost per offer taken. Default 0.")]


class CampaignOptions(NamedTuple):
    """A campaign's prices, if any were given, and the model that predicts each customer's value."""

    economics: Economics | None
    model: SavedModel | None = None
    file: Path | None = None  # of that model

    @property
    def column(self) -> str | None:
        """The value column that the customers' file must have, if no model predicts the value."""
        return self.economics.value_column if self.economics and not self.model else None

    def valued(self, scored: RiskScores) -> RiskScores:
        """The customers with their predicted values, if a model predicts them."""
        return self.model.as_values(scored) if self.model else scored


def require_campaign(kind: TargetType, **given: object) -> None:
    """Refuse any of these options that is given, if this kind of label has no campaign."""
    if names := [name for name, value in given.items() if value]:
        kind.require("campaign", *names)


def campaign_values(
    value: Value = None,
    value_column: ValueColumn = None,
    value_model: Annotated[
        Path | None, _campaign(help="A saved model that predicts that value.")
    ] = None,
    contact_cost: ContactCost = None,
    offer_cost: OfferCost = None,
    save_rate: Annotated[
        float | None, _campaign(help="The share of contacted churners who stay. Default 0.3.")
    ] = None,
    capacity: Annotated[int | None, _campaign(help="The most customers to contact.")] = None,
) -> CampaignOptions:
    """The options that price a campaign."""
    values = dict(locals())
    del values["value_model"]
    if value_model is None:
        return CampaignOptions(Economics.given(**values))
    if value_column:
        raise OptionError("Two options give the value. Choose one.", "value_column", "value_model")
    model = saved_model.load(value_model)
    model.target_type.require("customer value", "value_model")
    values["value_column"] = model.subject
    return CampaignOptions(Economics.given(**values), model, value_model)


def control_values(
    control: Annotated[
        float, _campaign(help="The share of the list to hold back at random, such as 0.1.")
    ] = 0.0,
    control_seed: Annotated[int, _campaign(help="The seed of that draw. Default 0.")] = 0,
) -> ControlGroup:
    """The options that hold back a control group."""
    return ControlGroup(control, control_seed)
