"""The options of a campaign, which `score` and `report` share."""

from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from churnsift.core import saved_model
from churnsift.core.base.errors import OptionError
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.saved_model import SavedModel
from churnsift.core.targets.base import TargetType

_money = partial(typer.Option, rich_help_panel="Campaign", show_default=False)


class Money(NamedTuple):
    economics: Economics | None
    model: SavedModel | None = None  # that predicts the value
    file: Path | None = None  # of that model

    @property
    def column(self) -> str | None:
        """That the customers' file must have."""
        return self.economics.value_column if self.economics and not self.model else None

    def valued(self, scored: RiskScores) -> RiskScores:
        return self.model.as_values(scored) if self.model else scored


def require_campaign(kind: TargetType, **given: object) -> None:
    """Refuse any of these options that is given, if this kind of label has no campaign."""
    if names := [name for name, value in given.items() if value]:
        kind.require("campaign", *names, "value_model")


def campaign_values(
    value: Annotated[
        float | None, _money(help="Of keeping a customer, or what to multiply the column by.")
    ] = None,
    value_column: Annotated[str | None, _money(help="Holds each customer's value.")] = None,
    value_model: Annotated[
        Path | None, _money(help="A saved model that predicts that value.")
    ] = None,
    contact_cost: Annotated[float | None, _money(help="Of each contact. Default 0.")] = None,
    offer_cost: Annotated[float | None, _money(help="Of an offer taken. Default 0.")] = None,
    save_rate: Annotated[float | None, _money(help="Of contacted churners. Default 0.3.")] = None,
    capacity: Annotated[int | None, _money(help="The most customers to contact.")] = None,
) -> Money:
    values = dict(locals())
    del values["value_model"]
    if value_model is None:
        return Money(Economics.given(**values))
    if value_column:
        raise OptionError("Two options give the value. Choose one.", "value_column", "value_model")
    model = saved_model.load(value_model)
    model.target_type.require("customer value", "value_model")
    return Money(Economics.given(**values | {"value_column": model.subject}), model, value_model)


def control_values(
    control: Annotated[
        float, _money(help="The share of the list to hold back at random, such as 0.1.")
    ] = 0.0,
    control_seed: Annotated[int, _money(help="Of that draw. Default 0.")] = 0,
) -> ControlGroup:
    return ControlGroup(control, control_seed)
