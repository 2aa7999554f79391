"""The options of a campaign, which `score`, `report` and `measure` share."""

from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from churnsift.cli.options import option, share_option
from churnsift.core import saved_model
from churnsift.core.base.errors import OptionError
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.targets.base import Feature, TargetType
from churnsift.core.targets.lists import Prices

_campaign = partial(option, rich_help_panel="Campaign")
_share = partial(share_option, rich_help_panel="Campaign")
Value = Annotated[
    float | None, _campaign(help="What a kept customer is worth, or a factor for the column.")
]
ValueColumn = Annotated[str | None, _campaign(help="The column of customers' values.")]
ContactCost = Annotated[float | None, _campaign(help="Cost per contact. Default 0.")]
OfferCost = Annotated[float | None, _campaign(help="Cost per offer taken. Default 0.")]


class CampaignOptions(NamedTuple):
    """A campaign's prices, with the file of the model that predicts values, if one does."""

    prices: Prices
    file: Path | None = None


def require(kind: TargetType, feature: Feature, **given: object) -> None:
    """Refuse any of these options that is given, if this kind of label lacks their feature."""
    if names := [name for name, value in given.items() if value]:
        kind.require(feature, *names)


def campaign_values(
    value: Value = None,
    value_column: ValueColumn = None,
    value_model: Annotated[
        Path | None, _campaign(help="A saved model that predicts that value.")
    ] = None,
    contact_cost: ContactCost = None,
    offer_cost: OfferCost = None,
    save_rate: Annotated[
        float | None, _share(help="The share of contacted churners who stay. Default 0.3.")
    ] = None,
    capacity: Annotated[int | None, _campaign(help="The most customers to contact.")] = None,
) -> CampaignOptions:
    """The options that price a campaign."""
    values = dict(locals())
    del values["value_model"]
    if value_model is None:
        return CampaignOptions(Prices(Economics.given(**values)))
    if value_column:
        raise OptionError("Two options give the value. Choose one.", "value_column", "value_model")
    model = saved_model.load(value_model)
    model.target_type.require("customer value", "value_model")
    values["value_column"] = model.subject
    return CampaignOptions(Prices(Economics.given(**values), model), value_model)


def control_values(
    control: Annotated[
        float | None,
        _share(help="The share of the list to hold back at random. For uplift, 0.1 by default."),
    ] = None,
    control_seed: Annotated[int, _campaign(help="The seed of that draw. Default 0.")] = 0,
) -> ControlGroup:
    """The options that hold back a control group."""
    return ControlGroup(control or 0.0, control_seed, is_unset=control is None)
