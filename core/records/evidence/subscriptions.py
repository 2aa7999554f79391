"""What a file of subscriptions shows: trials, notice given, add-ons and late renewals.

*Notice* here is a customer's announcement that they will leave, which comes before the end of the
subscription. An *add-on* is a subscription that runs beside another of the same customer. A *mark*
is a status value, a flag or a filled date that sets a row apart.
"""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.wording import counted, listed
from churnsift.core.records import vocabulary
from churnsift.core.records.days import date_columns
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.numbers import adds_up
from churnsift.core.records.keys import Records, first_days
from churnsift.core.records.proposals import leaving_column
from churnsift.core.records.sql.calendar import MONTH, WEEK
from churnsift.core.records.vocabulary import NOTICE, PENDING_CANCELLATION
from churnsift.core.schema.label_words import label_key, mentions_churn, yes_or_no
from churnsift.core.schema.names import identifier_rank, is_money, names_a_trial, says
from churnsift.core.schema.recipe import Fact, Rows

LONGEST_TRIAL, LONGEST_UNNAMED_TRIAL, LONGEST_NOTICE = 92, 45, 92  # days
GRACES, WIN_BACK = (7, 14, 30), 120  # days; those who return between the last two were won back
LONGEST_DUNNING = 92  # days for which someone who has left may still be charged what they owe
FEWEST_ROWS = 5


def _gaps(customers: Ints, starts: Floats, ends: Floats, is_counted: Flags) -> pd.Series:
    """The days between each subscription's start and the latest end of its customer's earlier ones.

    A gap is negative if an earlier subscription still runs. The result is indexed by row, has only
    rows in `is_counted`, and omits each customer's first subscription.
    """
    stops = np.nan_to_num(ends, nan=np.inf)
    terms = pd.DataFrame({"who": customers, "start": starts, "stop": stops})
    terms = terms[is_counted & (stops > starts)].sort_values(["who", "start"])
    earlier = terms.groupby("who")["stop"].cummax().groupby(terms["who"]).shift()
    return (terms["start"] - earlier).dropna()


def find_grace(records: Records, last: int, notes: BuildNotes) -> int:
    """The grace period in days, or 0 for none. A customer who renews within it has not churned.

    Unless the user gives it, it is inferred from the gaps between subscriptions. Late renewals
    cluster just after an end, whereas customers who are won back are spread over months.
    """
    asked = notes.options.grace
    is_customer_facts = records.file.role == "customers"
    if asked == 0 or not is_customer_facts or records.day is None or records.left is None:
        return 0
    gaps = _gaps(records.customers, records.day, records.left, records.usable)
    gaps = gaps[gaps > 1]  # terms that adjoin are no lapse
    lapses = len(gaps) + int((records.leaving_days() <= last).sum())
    counts = np.histogram(gaps, np.array([1, *GRACES, WIN_BACK]) + 0.5)[0]
    daily = counts / np.diff([1, *GRACES, WIN_BACK])
    is_cluster = (counts >= max(FEWEST_ROWS, 0.02 * lapses)) & (daily >= 3 * daily[-1])
    grace = asked or max(compress(GRACES, is_cluster), default=0)
    text = (
        f"In {records.file.filename}, {(gaps <= grace).sum():,} of {counted(lapses, 'lapse')} "
        f"end with a renewal within {counted(grace, 'day')}. A customer who is back so soon has "
        "not left."
    )
    return grace if grace and notes.decide("grace", text) else 0


def _withdrawals(columns: Columns, ends: Floats, last: int) -> list[Rows]:
    """The rules that pick out the cancellations which were withdrawn or refused.

    `ends` has each row's day of leaving, and `last` is the records' last day. The main evidence is
    that the customer's events go on after leaving. A status word alone decides only where there are
    too few events, since it can mislead: a student who has "withdrawn" has left.
    """
    # Without its own leaving dates, a row has no day after which events could go on.
    logs = [r for r in columns.all_records if r.file.role == "events" and columns.records.members]
    newest = np.full(columns.records.customer_count, np.nan)
    for log in logs:
        assert log.day is not None
        newest = np.fmax(newest, log.extremes(log.day)[1])
    lasted = columns.records.by_row(newest) - ends

    def did_not_stand(marked: Flags, is_named: bool) -> bool:
        days = MONTH if is_named else LONGEST_DUNNING
        is_old = (ends <= last - days - MONTH) & bool(logs)
        suspects, others = lasted[marked & is_old] > days, lasted[~marked & is_old] > days
        if min(len(suspects), len(others)) < FEWEST_ROWS:
            return is_named and 0 < marked.mean() <= 0.5
        if is_named:
            return bool(suspects.mean() > others.mean() + 0.1)
        return bool(suspects.mean() >= 0.5 and others.mean() <= suspects.mean() / 3)

    marks = []
    for name, levels in columns.status_columns():
        if vocabulary.names_a_reason(name):
            continue
        named = vocabulary.withdrawn_values(name, levels)
        if values := [v for v in levels if did_not_stand(columns.rows_with(name, [v]), v in named)]:
            marks.append(Rows(column=name, values=tuple(values)))
    for name in filter(vocabulary.says_withdrawn, columns.of_kind("date")):
        if did_not_stand(columns.filled(name), True):
            marks.append(Rows(column=name, values=()))
    return marks


class SubscriptionExaminer:
    """Finds the trials, notice and add-ons in a file of customer facts, and notes them in the
    columns' `fields`. If the file has no starts or no ends, a row takes those of its customer."""

    def __init__(self, columns: Columns, last: int) -> None:
        records = columns.records
        self.columns, self.last = columns, last  # `last` is the records' last day
        self._customer_leaves = records.by_row(columns.label_source.leaving_days())
        self._end = None if records.left is not None else self._end_column()
        stop = columns.numbers(self._end) if self._end else self._customer_leaves
        self._stop = stop if records.left is None else records.left
        self._has_ended = self._stop <= last
        self._is_counted = records.usable.copy()  # neither a lapsed trial nor withdrawn
        self.has_only_leavers = self._lists_leavers()
        if self.has_only_leavers:
            columns.fields["has_only_leavers"] = True

    @cached_property
    def _start(self) -> Floats:
        """Each row's start, or else the day of its customer's first record."""
        records = self.columns.records
        if records.day is not None:
            return records.day
        return records.by_row(first_days(self.columns.all_records))

    def _lists_leavers(self) -> bool:
        """Whether the file has no starts, and those who left are in it far more often than those
        who stayed. Any fact in it would then give the outcome away."""
        records, label_source = self.columns.records, self.columns.label_source
        if records.members or records.day is not None or records is label_source:
            return bool(records.members)
        has_left = ~np.isnan(label_source.leaving_days())
        present, known = records.has_customer(), label_source.has_customer()
        leavers, stayers = present[known & has_left], present[known & ~has_left]
        are_enough = leavers.sum() >= FEWEST_ROWS and len(stayers) >= FEWEST_ROWS
        return bool(are_enough and leavers.mean() > 3 * stayers.mean())

    def _end_column(self) -> str | None:
        """The column with each subscription's end, in a file that does not hold the leaving dates.

        None unless the file has starts, and some customers have several rows in it.
        """
        records = self.columns.records
        if records.day is None or pd.Series(records.customers[records.usable]).is_unique:
            return None
        name = leaving_column(date_columns(records.file))
        return name if name in self.columns.of_kind("date") else None

    @property
    def _dates(self) -> list[str]:
        return [name for name in self.columns.of_kind("date") if name != self._end]

    def _status_rules(self, says_so: Callable[[str], bool]) -> Iterator[tuple[Rows, Flags]]:
        """Yield a rule, and its rows, for each status column that mentions a topic such as trials.

        `says_so` tests a text for the mention. A row matches if its value passes the test, as in
        `plan` = "trial", or if the column's name passes and the value is a yes, as in `is_trial` =
        1.
        """
        for name, levels in self.columns.status_columns():
            values = [
                v for v in levels if says_so(v) or (says_so(name) and yes_or_no(label_key(v)))
            ]
            if values:
                yield Rows(column=name, values=tuple(values)), self.columns.rows_with(name, values)

    def _holds_trial_ends(self, name: str) -> bool:
        """Whether a column of dates holds the ends of trials.

        Unless its name says so, the date must lie a fixed time after the start. Many subscriptions
        must also end on it, and many others go on long after it.
        """
        ends = self.columns.numbers(name)
        lengths = pd.Series(ends - self._start).dropna()
        if names_a_trial(name):
            return bool(1 <= lengths.median() <= LONGEST_TRIAL)
        is_paid_term = vocabulary.PAID_TERM.search(name.lower())
        if is_paid_term or not 1 <= lengths.median() <= LONGEST_UNNAMED_TRIAL:
            return False
        is_fixed = lengths.value_counts(normalize=True).iloc[:3].sum() >= 0.9
        lapsed = (np.abs(self._stop - ends) <= 1).sum()
        outlast = (np.fmin(self._stop, self.last) - ends > 31).mean()
        return bool(
            is_fixed and lapsed >= max(FEWEST_ROWS, 0.2 * self._has_ended.sum()) and outlast >= 0.1
        )

    def _trial_rows(self) -> Rows | None:
        """The rule for a status that marks subscriptions as trials, or None if there is none.

        At least half of the marked subscriptions must be as short as a trial.
        """
        for marks, rows in self._status_rules(names_a_trial):
            is_short = self._stop[rows] - self._start[rows] <= LONGEST_TRIAL
            if 0 < rows.mean() < 1 and is_short.mean() >= 0.5:
                return marks
        return None

    def _find_trials(self) -> None:
        """Decide which subscriptions were only trials, by a date or by a mark."""
        columns = self.columns
        if name := next(filter(self._holds_trial_ends, self._dates), None):
            after = self._stop - columns.numbers(name)
            common = max(FEWEST_ROWS, 0.1 * self._has_ended.sum())
            slack = max((k for k in range(WEEK + 1) if (after == k).sum() >= common), default=0)
            fields, is_trial = {"trial_end": name, "trial_slack": slack}, after <= slack
            how = f"end with their trial, at '{name}'"
        elif rows := self._trial_rows():
            name, fields = rows.column, {"void": (rows,)}
            is_trial, how = columns.rows_with(name, rows.values), f"are trials, going by '{name}'"
        else:
            return
        text = (
            f"In {columns.filename}, {counted(int(is_trial.sum()), 'subscription')} {how}. A trial "
            "that lapses is no churn, so customers have rows only once they pay."
        )
        if columns.decide("trials", text):
            columns.fields |= fields
            self._is_counted &= ~is_trial
            columns.unpaid = is_trial
            if names_a_trial(name) or "trial_end" in fields:
                columns.excluded.add(name)

    def _find_withdrawals(self) -> None:
        """Decide which cancellations were withdrawn or refused, and so do not count."""
        columns = self.columns
        if not (marks := _withdrawals(columns, self._stop, self.last)):
            return
        is_withdrawn = np.any(list(map(columns.rows_of, marks)), axis=0)
        names = [rows.column for rows in marks]
        text = (
            f"In {columns.filename}, {counted(int(is_withdrawn.sum()), 'cancellation')} did not "
            f"stand, going by {listed(names)}. Those are no churn."
        )
        if columns.decide("notice", text):
            columns.fields["void"] = tuple(marks)
            self._is_counted &= ~is_withdrawn
            columns.excluded |= set(names)

    def _is_typical_of_leavers(self, marked: Flags) -> bool:
        """Whether being among the `marked` rows is typical of a leaver's last subscription.

        At least a fifth of those must be marked, and at least twice the share of the running ones.
        """
        leaves = self._customer_leaves
        left = self._stop == leaves if self._end is None else leaves <= self.last
        final, running = self._has_ended & left & self._is_counted, ~self._has_ended
        if not final.any() or not running.any():
            return False
        return bool(marked[final].mean() >= max(0.2, 2 * marked[running].mean()))

    def _holds_notice_dates(self, name: str) -> bool:
        """Whether a column holds the dates on which notice was given. Unless its name says so,
        nearly every such date must soon be followed by an end."""
        asked: Floats = self.columns.numbers(name)
        is_filled = ~np.isnan(asked)
        if self.has_only_leavers:  # only its name can tell, where every row is a leaver's
            is_of_leavers = says(NOTICE, name) or says(vocabulary.FILED, name)
        else:
            is_of_leavers = self._is_typical_of_leavers(is_filled)
        if not is_of_leavers or not (asked < np.nan_to_num(self._stop, nan=np.inf)).any():
            return False
        too_late = (asked > self._stop)[is_filled].mean()
        too_early = (asked < self._start)[is_filled].mean()
        is_old = asked <= self.last - LONGEST_NOTICE
        is_final = is_old.sum() >= FEWEST_ROWS and self._has_ended[is_old].mean() >= 0.9
        return bool(max(too_late, too_early) <= 0.05 and (is_final or says(NOTICE, name)))

    def _notice_marks(self) -> Rows | None:
        """The rule for a status that marks running subscriptions as cancelled, or None.

        Such a status shows that notice was given, but not when.
        """
        for marks, rows in self._status_rules(
            lambda text: mentions_churn(text) or says(NOTICE, text)
        ):
            running = rows[~self._has_ended]
            says_so = any(says(PENDING_CANCELLATION, level) for level in marks.values)
            if running.any() and (
                self._is_typical_of_leavers(rows) or (says_so and running.mean() < 0.3)
            ):
                return marks
        return None

    def _find_notice(self) -> None:
        """Decide how the file shows that notice was given, by a date or by a mark."""
        columns = self.columns
        fields: dict[str, Any]
        if name := next(filter(self._holds_notice_dates, self._dates), None):
            asked = pd.Series(columns.numbers(name))
            is_last = asked == asked.groupby(columns.records.customers).transform("max")
            periods = (self._stop - asked)[is_last & self._is_counted].to_numpy()
            longest = np.nanmax(periods) if np.isfinite(periods).any() else LONGEST_NOTICE
            fields = {"notice": name, "notice_days": int(np.clip(longest + MONTH, MONTH, 3650))}
            text = (
                f"In {columns.filename}, '{name}' is the day on which a customer gave notice. That "
                "counts as their churn, and from then on they have no row and are not listed."
            )
        elif not self.has_only_leavers and (rows := self._notice_marks()):
            name, fields = rows.column, {"notice_marks": rows}
            text = (
                f"In {columns.filename}, some running subscriptions have {listed(rows.values)} in "
                f"'{name}'. Those customers have given notice, and are not listed."
            )
        else:
            return
        if columns.decide("notice", text):
            columns.fields |= fields
            columns.excluded.add(name)

    def examine(self) -> None:
        """Decide what the file's rows mean."""
        if self.columns.label_source.left is None:
            return  # churned means no more events, whatever the contract says
        if self.has_only_leavers:
            self._find_withdrawals()
        else:
            self._find_trials()
        self._find_notice()
        if self.columns.fields:
            self._use_end_column()

    def _use_end_column(self) -> None:
        if self._end:
            self.columns.fields["end"] = self._end
            self.columns.excluded.add(self._end)

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """Decide whether customers have add-ons, and return the facts accordingly.

        With add-ons, amounts such as fees get `is_summed`. Otherwise the facts are unchanged.
        """
        columns, records = self.columns, self.columns.records
        if records.day is None or (records.left is None and not self._end):
            return facts
        cells = pd.DataFrame({"who": records.customers, "start": self._start, "stop": self._stop})
        keys = [name for name in columns.values if identifier_rank(name)]
        used = [*(fact.name for fact in facts), *keys]
        is_copy = pd.concat([cells, *(columns.values[name] for name in used)], axis=1).duplicated()
        is_counted = self._is_counted & ~is_copy.to_numpy()
        gaps = _gaps(records.customers, self._start, self._stop, is_counted)
        beside = gaps.index[gaps < -WEEK]  # a renewal that comes a few days early is no add-on
        count = len(np.unique(records.customers[beside]))
        if count < max(1, 0.01 * len(np.unique(records.customers))):
            return facts
        summed = [f.name for f in facts if f.kind == "number" and adds_up(columns, f.name)]
        main_by = next(filter(is_money, summed), next(iter(summed), None))
        text = f"In {columns.filename}, {counted(count, 'customer')} had subscriptions "
        text += "side by side."
        if summed:
            text += f" Those that run are counted, and summed in {listed(summed)}."
        text += f" The {'largest' if main_by else 'latest'} gives the other facts."
        if not columns.decide("add-ons", text):
            return facts
        item = next((name for name in keys if columns.values[name].is_unique), None)
        columns.fields |= {"has_add_ons": True, "main_by": main_by, "item": item}
        self._use_end_column()
        return [f.replace(is_summed=f.name in summed) for f in facts if f.name != self._end]
