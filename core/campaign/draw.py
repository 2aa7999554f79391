"""Who was really in a trial's draw, and in which units it was made."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.schema.names import says
from churnsift.core.table.values.customers import group_codes
from churnsift.core.table.values.odd_values import without_placeholders

FEWEST_UNITS, FEWEST_IN_A_GROUP = 100, 20  # fewer may be regions or bands, picked by hand
CHANCE = 1e-6  # what is less likely than this did not come from a draw of single rows
NEARLY_ALL = 0.95
# Not the last contact or the offer's expiry, before which customers may leave during the campaign.
OF_THE_START = re.compile(
    r"^((date|day) (of )?)?(campaign|wave|offer|treatment|draw|call|contact|sen[dt])"
    r"( (start(ed)?|launch|sent))?( (date|day|dt|on|at))?$"
)


class Unit(NamedTuple):
    """A column whose values were drawn whole, with each row's code in it."""

    column: str
    codes: Ints


def _is_the_unit(codes: Ints, treated: Flags) -> bool:
    """Whether many codes have several rows, and the rows of each are all in one group."""
    sizes, called = np.bincount(codes), np.bincount(codes, treated)
    by_group = int((called == sizes).sum()), int((called == 0).sum())
    if sum(by_group) < max(len(sizes), FEWEST_UNITS) or min(by_group) < FEWEST_IN_A_GROUP:
        return False
    logs = (sizes * np.log(share) for share in (treated.mean(), 1 - treated.mean()))
    return bool(np.logaddexp(*logs).sum() < np.log(CHANCE))


def unit_of_draw(columns: pd.DataFrame, treated: Flags) -> Unit | None:
    """The column, such as an account or a household, whose rows were drawn together.

    Such rows also tend to leave together, so intervals must count the units. Of several such
    columns, this is the one with the largest units. A blank stands alone.
    """
    filled = columns.select_dtypes(exclude="datetime").dropna(
        axis=1, thresh=int(NEARLY_ALL * len(columns))
    )
    coded = (Unit(str(name), group_codes(values)) for name, values in filled.items())
    found = (unit for unit in coded if _is_the_unit(unit.codes, treated))
    return min(found, key=lambda unit: unit.codes.max(), default=None)


def _start(columns: pd.DataFrame, treated: Flags) -> pd.Series | None:
    """The column with the day of each customer's draw, which both groups must have alike."""
    for name, days in columns.select_dtypes("datetime").items():
        is_shared = days[~treated].isin(days[treated].dropna()).mean() >= NEARLY_ALL
        if says(OF_THE_START, str(name)) and is_shared and days.notna().mean() >= NEARLY_ALL:
            return days
    return None


def _check_same_start(days: pd.Series, treated: Flags) -> None:
    """Refuse a group that has many leavers from before the other has any."""
    for group, who in ((treated, "who got the offer"), (~treated, "held back")):
        earlier = int((days[group] < days[~group].min()).sum())
        if group.mean() ** earlier < CHANCE:
            raise TableError(
                f"Going by '{days.name}', {earlier:,} of those {who} had left before anybody of "
                "the other group did. If they left before the campaign, they fake an effect. Add "
                "a column 'campaign_date' with its first day for both groups, to set them aside."
            )


def left_before(
    left_on: pd.Series, columns: pd.DataFrame, treated: Flags
) -> tuple[Flags, list[Notice]]:
    """The customers whose day of leaving precedes the campaign, and a notice if there are any.

    Without the campaign's day among the `columns`, both groups must start leaving together.
    """
    left_on = without_placeholders(left_on)
    if (start := _start(columns, treated)) is None:
        _check_same_start(left_on, treated)
        return np.zeros(len(treated), bool), []
    unit = "M8[M]" if (left_on.dropna().dt.day == 1).all() else "M8[D]"  # months have no day
    gone = left_on.to_numpy() < start.to_numpy().astype(unit)
    text = f"Set aside {counted(int(gone.sum()), 'customer')} who had left before '{start.name}'."
    return gone, [Notice("left-before", text)] if gone.any() else []
