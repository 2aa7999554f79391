"""Which columns of the records give no attributes, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import listed
from churnsift.core.io.numbers import currencies_in
from churnsift.core.records.evidence.columns import SAMPLE, Columns
from churnsift.core.records.evidence.numbers import IDENTIFIER, why_no_amount
from churnsift.core.records.evidence.refunds import amount_columns
from churnsift.core.records.keys import Records, first_days
from churnsift.core.schema.label_words import name_rank
from churnsift.core.schema.names import identifier_rank, is_row_number, matching
from churnsift.core.table.leakage import leaks
from churnsift.core.table.roles.roles import guess_role
from churnsift.core.table.values.lists import find_items

MOST_LEVELS, RAREST_LEVEL, FEWEST_EVENTS = 6, 0.02, 5  # of a log's category, to be counted
FEWEST_CUSTOMERS = 30  # for a correlation with a total to count
_GIVES_AWAY = "it tells who has left by now, which was not known at the as-of dates"
_LATER = "it has dates after the customer's first record, so it was kept up to date since"
_A_TOTAL = "it adds up the customer's records to the day of the export, later ones too"
_SECOND_DATE = (
    "an event has one date. If this one is when it ended, other columns may have been filled in "
    "only then"
)
_TOO_LATE = "it varies only in the later half of the records, which is too late to learn from"
_NO_LEVELS = "none of its values is common enough to count"


def common_levels(sample: pd.Series) -> tuple[str, ...]:
    """The commonest values of a log's category. Each gets an attribute that counts its events."""
    counts = sample.value_counts()
    common = counts[counts >= max(FEWEST_EVENTS, RAREST_LEVEL * len(sample))]
    ranked = sorted(common.items(), key=lambda item: (-item[1], item[0]))
    return tuple(sorted(str(level) for level, _ in ranked[:MOST_LEVELS]))


@dataclass
class Totals:
    """Recognises customer facts, like `total_spent`, that sum a log up to the day of the export.

    Such a column leaks the label, because it includes events after the as-of dates.
    """

    logs: Sequence[Columns]
    middle: int  # the middle as-of date
    all_records: Sequence[Records]

    def _totals_of(self, log: Columns, starts: Floats) -> Iterator[pd.DataFrame]:
        """Yield tables, with a row for each customer, to compare a suspected total with.

        Each is for the log's number of events, or for one of its amounts. The column `whole` is the
        total over the whole log. The others are what a harmless fact might follow instead: the
        total up to the middle as-of date, the mean per event, and the rate per day.

        Each table comes twice, the second time for only the customers who joined after the log
        began. `starts` has the day of each customer's first record.
        """
        records = log.records
        first, last = records.extremes(log.days)

        def total(values: np.ndarray) -> pd.Series:
            return pd.Series(np.bincount(records.customers + 1, values, len(first) + 1)[1:])

        count = total(records.usable)
        amounts = (np.nan_to_num(log.numbers(name)) for name in amount_columns(log))
        for values in (np.ones(len(records.customers)), *amounts):
            whole = total(values * records.usable)
            early = total(values * (log.days <= self.middle))
            mean = whole / count
            rates = {"an event": mean, "a day": (whole - mean) / np.fmax(last - first, 1)}
            totals = pd.DataFrame({"whole": whole, "early": early, **rates})
            yield totals[early > 0]
            # A log of recent months holds all the records only of those who joined since.
            yield totals[(early > 0) & (starts >= np.nanmin(first))]

    @cached_property
    def _totals(self) -> list[pd.DataFrame]:
        starts = first_days(self.all_records)
        return [totals for log in self.logs for totals in self._totals_of(log, starts)]

    def include(self, facts: Columns, name: str) -> bool:
        """Whether the column `name` of the customer facts is a total of one of the logs.

        It is if its rank correlation with the whole log's total is high, and far higher than with
        the early total, the mean or the daily rate. A fee or a number of seats also correlates with
        the total, but no better than with the rate.
        """
        values = facts.values[name][:SAMPLE].groupby(facts.records.customers[:SAMPLE]).max()
        for totals in self._totals:
            both = totals.join(values.rename("fact"), how="inner").dropna()
            if len(both) >= FEWEST_CUSTOMERS:
                unexplained = 1 - both.corr("spearman")["fact"].drop("fact")
                if unexplained.pop("whole") < min(0.1, unexplained.min() / 3):
                    return True
        return False


def attribute_columns(columns: Columns, totals: Totals) -> list[str]:
    """The columns that are to give attributes. Notices name the others, and say why."""
    accepted, left_out = [], dict[str, list[str]]()
    for name in (name for name in columns.values if name not in columns.excluded):
        is_kept = name in columns.always_kept or matching(name, columns.options.keep)
        if not is_kept and (why := _objection(columns, name, totals)):
            left_out.setdefault(why, []).append(name)
        else:
            accepted.append(name)
    for why, names in left_out.items():
        text = f"Left out {'each of ' if len(names) > 1 else ''}{listed(names, 8)}: {why}."
        code = "leak" if why in (_GIVES_AWAY, _LATER, _A_TOTAL) else "left-out"
        remedies = [] if why in (_SECOND_DATE, _NO_LEVELS) else ["keep"]
        columns.notify(code, text, *remedies)
    return accepted


def _objection(columns: Columns, name: str, totals: Totals) -> str | None:
    """The reason to leave a column out, if there is one."""
    role, kind, column = columns.file.role, columns.kinds[name], columns.values[name]
    sample = columns.sampled(name)
    if role == "customers" and _reveals_outcome(columns, name):
        return _GIVES_AWAY
    if kind == "number" and (identifier_rank(name) > 1 or is_row_number(name)):
        return IDENTIFIER
    guess = guess_role(name, sample, kind, False, 1.0)
    # A sample of a long file can miss what is rare.
    is_rare = sample.nunique() < 2 and column[columns.is_early].nunique() > 1
    holds_lists = role != "events" and kind in ("text", "category") and find_items(sample)
    if guess.role != "attribute" and not is_rare and not holds_lists:
        varies_later = sample.nunique() < 2 and column.nunique(dropna=False) > 1
        reason = _TOO_LATE if varies_later else guess.reason
        return IDENTIFIER if guess.role == "identifier" else reason
    if len(currencies := currencies_in(columns.notations[name].signs)) > 1:
        return f"it mixes the currencies {listed(sorted(currencies))}"
    if role == "customers" and kind == "number":
        return _A_TOTAL if totals.include(columns, name) else None
    if role == "customers":
        return _LATER if kind == "date" and _is_after_first_record(columns, name) else None
    if kind == "number":
        return why_no_amount(columns, name)
    if role == "events" and kind == "date":
        return _SECOND_DATE
    return _NO_LEVELS if role == "events" and not common_levels(sample) else None


def _reveals_outcome(columns: Columns, name: str) -> bool:
    """Whether a customer fact tells who has left by the day of the export, as a status does.

    The built table's own leak screen could miss it: there it also marks the rows of customers who
    leave long after the horizon, and so looks like a merely good attribute.
    """
    if name_rank(name) > 2:
        return True
    records, label_source = columns.records, columns.label_source
    if label_source.left is None:
        return False
    if label_source is records:
        left = ~np.isnan(label_source.left)
    else:
        left = ~np.isnan(records.by_row(label_source.leaving_days()))
    has_outcome = records.customers >= 0  # a row without a customer has none
    if columns.unpaid is not None:
        has_outcome &= ~columns.unpaid
    sides = [np.flatnonzero(side & has_outcome)[:SAMPLE] for side in (left, ~left)]
    column = columns.values[name]
    finding = all(map(len, sides)) and leaks.screen(name, column, np.concatenate(sides), left)
    return bool(finding and finding.leak)


def _is_after_first_record(columns: Columns, name: str) -> bool:
    """Whether a date follows the customer's first record, like a last visit but not a birthday."""
    days, first = columns.numbers(name), columns.records.by_row(first_days(columns.all_records))
    return bool((days > first + 31).sum() > 0.02 * np.isfinite(days).sum())
