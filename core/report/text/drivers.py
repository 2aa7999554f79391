"""Who leaves, in sentences that can be checked by counting rows."""

from dataclasses import dataclass

from churnsift.core.base.wording import percent
from churnsift.core.model.groups import Counts, Driver
from churnsift.core.schema.display import Names


@dataclass(frozen=True)
class DriverText:
    """The words for a driver: the group of an attribute or pair in which most customers leave."""

    attribute: str  # the real name of the attribute, or of a pair's first
    title: str
    rate: float | None  # None if no group stands out
    count: str
    against: str
    note: str  # where the model's effect and the counts disagree


def _describe(driver: Driver, counts: Counts, names: Names) -> DriverText:
    first, note = driver.names[0], ""
    if (top := driver.scored_highest) and driver.finer:
        label = driver.finer.label(top.bins.get(first) or [driver.finer.blank], names)
        fixed = "With the other attributes held fixed, the" if len(counts.bins) > 1 else "The"
        link = "and" if top.rate > counts.everyone.rate else "though"
        note = f"{fixed} model scores “{label}” highest, {link} {percent(top.rate)} of those left."
    if (group := driver.group) is None:
        return DriverText(first, names(first), None, "no group clearly leaves more often", "", note)
    title = counts.title(group.bins, names)
    return DriverText(first, title, group.rate, counts.count(group), counts.against, note)


def describe(counts: Counts | None, names: Names, most: int | None = None) -> list[DriverText]:
    """The words for each driver, strongest first. A model from the first release has no counts.

    If there are more than `most`, those in whose group the fewest leave are left out.
    """
    texts = [_describe(driver, counts, names) for driver in counts.drivers] if counts else []
    riskiest = sorted(texts, key=lambda text: -(text.rate or 0))[:most]
    return [text for text in texts if text in riskiest]


def source(counts: Counts, file: str, weight: str | None) -> str:
    """Sentences on whom the groups are counted among, and how many of them left."""
    who = "rows, each a customer at a date," if counts.is_dated else "customers"
    weighted = f", weighted by {weight}" if weight else ""
    return (
        f"Groups are counted among the {counts.everyone.customers:,.0f} {who} of {file}{weighted}, "
        f"and may overlap. In all, {percent(counts.everyone.rate)} {counts.left}."
    )
