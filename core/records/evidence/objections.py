"""Why a column of the records is to give no attributes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import listed
from churnsift.core.io.numbers import currencies_in
from churnsift.core.records.evidence.columns import SAMPLE, Columns
from churnsift.core.records.evidence.numbers import IDENTIFIER, why_no_amount
from churnsift.core.records.evidence.totals import Totals
from churnsift.core.records.keys import Records, first_days
from churnsift.core.schema.label_words import name_rank
from churnsift.core.schema.names import identifier_rank, is_row_number, matching
from churnsift.core.table.leakage import leaks
from churnsift.core.table.roles.roles import guess_role
from churnsift.core.table.values.lists import find_items

MOST_LEVELS, RAREST_LEVEL, FEWEST_EVENTS = 6, 0.02, 5  # of a log's category, to be counted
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
    """The values of a log's category that are counted."""
    counts = sample.value_counts()
    common = counts[counts >= max(FEWEST_EVENTS, RAREST_LEVEL * len(sample))]
    ranked = sorted(common.items(), key=lambda item: (-item[1], item[0]))
    return tuple(sorted(str(level) for level, _ in ranked[:MOST_LEVELS]))


@dataclass
class Objections:
    columns: Columns
    everything: Sequence[Records]
    customers: int  # how many there are in all
    totals: Totals

    def without_any(self) -> list[str]:
        """The columns that are to be used. The others are named in notices."""
        columns, found, left_out = self.columns, [], dict[str, list[str]]()
        for name in (name for name in columns.values if name not in columns.spent):
            is_kept = name in columns.needed or matching(name, columns.findings.options.keep)
            if not is_kept and (why := self._objection(name)):
                left_out.setdefault(why, []).append(name)
            else:
                found.append(name)
        for why, names in left_out.items():
            text = f"Left out {'each of ' * (len(names) > 1)}{listed(names, 8)}: {why}."
            code = "leak" if why in (_GIVES_AWAY, _LATER, _A_TOTAL) else "left-out"
            remedies = ["keep"] * (why not in (_SECOND_DATE, _NO_LEVELS))
            columns.findings.notices.append(columns.records.file.notice(code, text, *remedies))
        return found

    def _objection(self, name: str) -> str | None:
        columns = self.columns
        role, kind, column = columns.records.file.role, columns.kinds[name], columns.values[name]
        sample = column.iloc[columns.sample]
        if role == "customers" and self._gives_away(name, column):
            return _GIVES_AWAY
        if kind == "number" and (identifier_rank(name) > 1 or is_row_number(name)):
            return IDENTIFIER
        guess = guess_role(name, sample, kind, False, 1.0)
        # A sample of a long file can miss what is rare.
        is_rare = sample.nunique() < 2 and column[columns.known].nunique() > 1
        holds_lists = role != "events" and kind in ("text", "category") and find_items(sample)
        if guess.role != "attribute" and not is_rare and not holds_lists:
            is_varied = sample.nunique() < 2 and column.nunique(dropna=False) > 1
            reason = _TOO_LATE if is_varied else guess.reason
            return IDENTIFIER if guess.role == "identifier" else reason
        if len(currencies := currencies_in(columns.notations[name].signs)) > 1:
            return f"it mixes the currencies {listed(sorted(currencies))}"
        if role == "customers" and kind == "number":
            return _A_TOTAL if self.totals.include(columns, name) else None
        if role == "customers":
            return _LATER if kind == "date" and self._is_later(columns.numbers(name)) else None
        if kind == "number":
            return why_no_amount(columns, name)
        if role == "events" and kind == "date":
            return _SECOND_DATE
        return _NO_LEVELS if role == "events" and not common_levels(sample) else None

    def _gives_away(self, name: str, column: pd.Series) -> bool:
        """Such as a status, or a reason for cancelling. In a table of several dates it would pass
        for a good attribute, since it also marks those who leave after the horizon."""
        if name_rank(name) > 2:
            return True
        records = self.columns.records
        holder = next((r for r in self.everything if r.left is not None), None)
        if holder is None or holder.left is None:
            return False
        ends = holder.left if holder is records else holder.exits(self.customers)[records.people]
        left = ~np.isnan(ends)
        is_paid = True if self.columns.unpaid is None else ~self.columns.unpaid
        sides = [np.flatnonzero(side & is_paid)[:SAMPLE] for side in (left, ~left)]
        finding = all(map(len, sides)) and leaks.screen(name, column, np.concatenate(sides), left)
        return bool(finding and finding.leak)

    def _is_later(self, own: Floats) -> bool:
        """Than the customer's first record, as a last visit is and a birthday is not."""
        first = first_days(self.everything, self.customers)[self.columns.records.people]
        return bool((own > first + 31).sum() > 0.02 * np.isfinite(own).sum())
