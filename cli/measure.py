"""The command `churnsift measure`, which tells whether a campaign worked."""

from pathlib import Path
from typing import Annotated, Any

from churnsift.cli.money import ContactCost, OfferCost, Value, ValueColumn
from churnsift.cli.options import File, Json, expands, flags_of, option
from churnsift.cli.output import print_json, print_line, print_notices
from churnsift.cli.running import progress_bar
from churnsift.core.base.notices import as_flag
from churnsift.core.campaign.economics import Economics
from churnsift.core.campaign.effect import Measurement
from churnsift.core.campaign.trial import read_trial
from churnsift.core.report.text import measurement as words
from churnsift.core.schema.options import (
    GROUP_OPTIONS,
    NOT_OF_A_TRIAL,
    TableOptions,
    TreatmentOptions,
)

Lists = Annotated[
    list[Path] | None,
    option("--list", help="A call list or a control group, to say who was called. Repeatable."),
]


def prices(
    value: Value = None,
    value_column: ValueColumn = None,
    contact_cost: ContactCost = None,
    offer_cost: OfferCost = None,
) -> Economics | None:
    """The prices of a campaign that has run."""
    return Economics.given(**locals())


@expands(
    treatment=flags_of(TreatmentOptions, panel="Groups"),
    economics=prices,
    table=flags_of(TableOptions, *NOT_OF_A_TRIAL, *GROUP_OPTIONS),
)
def measure(
    file: File,
    treatment: dict[str, Any],
    economics: Economics | None,
    table: dict[str, Any],
    lists: Lists = None,
    as_json: Json = False,
) -> None:
    """Tell whether a campaign worked, from the churn of those it reached and those held back."""
    options, groups = TableOptions.checked(**table), TreatmentOptions.checked(**treatment)
    with progress_bar("Measuring the campaign"):
        measured = Measurement.of(read_trial(file, options, groups, lists or ()))
    earnings = measured.earnings(economics) if economics else None
    if as_json:
        print_json(words.summary(measured, earnings, as_flag))
    else:
        print_line(words.headline(measured, earnings), bold=True)
        print_line(words.findings(measured, earnings))
        print_notices(words.notices(measured))
