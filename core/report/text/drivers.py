"""Who leaves, in sentences that can be checked by counting rows."""

from dataclasses import dataclass

from churnsift.core.base.wording import percent
from churnsift.core.model.groups import Counts, Driver
from churnsift.core.schema.display import Names


@dataclass(frozen=True)
class DriverText:
    """One driver."""

    attribute: str  # its first, by the real name
    title: str
    rate: float | None  # None if no group stands out
    count: str
    against: str
    note: str  # where the model's effect and the counts disagree


def _told(driver: Driver, counts: Counts, names: Names) -> DriverText:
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


def tell(counts: Counts | None, names: Names) -> list[DriverText]:
    """Strongest first. A model from the first release has no counts."""
    return [_told(driver, counts, names) for driver in counts.drivers] if counts else []


def source(counts: Counts, file: str, weight: str | None) -> str:
    who = "rows, each a customer at a date," if counts.is_dated else "customers"
    weighted = f", weighted by {weight}" if weight else ""
    return (
        f"Groups are counted among the {counts.everyone.customers:,.0f} {who} of {file}{weighted}. "
        f"In all, {percent(counts.everyone.rate)} {counts.left}."
    )
