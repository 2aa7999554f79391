"""What a file of subscriptions shows: trials, notice given, add-ons and late renewals."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.label_words import answer, label_key, mentions_churn
from churnsift.core.data.names import identifier_rank, is_money, names_a_trial, says
from churnsift.core.data.recipe import Fact, Rows
from churnsift.core.history.decisions import Findings
from churnsift.core.history.evidence.columns import Columns
from churnsift.core.history.evidence.numbers import adds_up
from churnsift.core.history.keys import Records
from churnsift.core.history.sql.calendar import MONTH, WEEK

LONGEST_TRIAL, LONGEST_UNNAMED_TRIAL, LONGEST_NOTICE = 92, 45, 92  # days
GRACES, WIN_BACK = (7, 14, 30), 120  # days; those who return between the last two were won back
FEWEST_ROWS = 5
_PAID_TERM = re.compile(r"renew|period|term|bill|contract|commit|due")
_LEAVING = re.compile(r"no[nt] ?renew|(pending|scheduled) cancel|cancel\w* (pending|scheduled)")
_NOTICE = re.compile(r"cancel|notice|request|kundig|resili|no[nt] ?renew")


def _gaps(records: Records, counts: Flags) -> pd.Series:
    """For each subscription that follows another of its customer's: the days from the end of the
    earlier ones to its start, which are negative if those still run."""
    assert records.day is not None and records.left is not None
    stops = np.nan_to_num(records.left, nan=np.inf)
    terms = pd.DataFrame({"who": records.people, "start": records.day, "stop": stops})
    terms = terms[counts & records.usable & (stops > records.day)].sort_values(["who", "start"])
    earlier = terms.groupby("who")["stop"].cummax().groupby(terms["who"]).shift()
    return (terms["start"] - earlier).dropna()


def find_grace(records: Records, last: int, findings: Findings) -> int:
    """The days within which a return is a late renewal. Those cluster just after an end, where
    customers who are won back are spread over months."""
    asked = findings.options.grace
    if (
        asked == 0
        or records.file.role != "customers"
        or records.day is None
        or records.left is None
    ):
        return 0
    gaps = _gaps(records, records.usable)
    gaps = gaps[gaps > 1]  # terms that adjoin are no lapse
    lapses = len(gaps) + int((records.exits(records.people.max() + 1) <= last).sum())
    counts = np.histogram(gaps, np.array([1, *GRACES, WIN_BACK]) + 0.5)[0]
    daily = counts / np.diff([1, *GRACES, WIN_BACK])
    is_cluster = (counts >= max(FEWEST_ROWS, 0.02 * lapses)) & (daily >= 3 * daily[-1])
    grace = asked or max(
        (days for days, own in zip(GRACES, is_cluster, strict=False) if own), default=0
    )
    text = (
        f"In {records.file.file}, {(gaps <= grace).sum():,} of {counted(lapses, 'lapse')} end with "
        f"a renewal within {counted(grace, 'day')}. A customer who is back so soon has not left."
    )
    return grace if grace and findings.decide("grace", text) else 0


@dataclass
class Subscriptions:
    """Examines the file of starts and ends. `fields` collects what its `Part` is to say."""

    columns: Columns
    last: int  # the records' last day

    def __post_init__(self) -> None:
        records = self.columns.records
        assert records.day is not None and records.left is not None
        self.fields: dict[str, Any] = {}
        self._start, self._stop = records.day, records.left
        self._has_ended = self._stop <= self.last
        self._counts = records.usable.copy()  # the rows that were ever paid for

    def _ends_trials(self, name: str) -> bool:
        """Unnamed, it must lie a fixed time after the start, with many ending on it and many going
        on long after it."""
        ends = self.columns.numbers(name)
        lengths = pd.Series(ends - self._start).dropna()
        if names_a_trial(name):
            return bool(1 <= lengths.median() <= LONGEST_TRIAL)
        if not 1 <= lengths.median() <= LONGEST_UNNAMED_TRIAL or _PAID_TERM.search(name.lower()):
            return False
        is_fixed = lengths.value_counts(normalize=True).iloc[:3].sum() >= 0.9
        lapsed = (np.abs(self._stop - ends) <= 1).sum()
        outlast = (np.fmin(self._stop, self.last) - ends > 31).mean()
        return bool(
            is_fixed and lapsed >= max(FEWEST_ROWS, 0.2 * self._has_ended.sum()) and outlast >= 0.1
        )

    def _trial_rows(self) -> Rows | None:
        """Subscriptions that are marked as trials, if they behave so: most are soon over."""
        for name, levels in self.columns.states():
            is_named = names_a_trial(name)
            found = [v for v in levels if names_a_trial(v) or (is_named and answer(label_key(v)))]
            rows = self.columns.has(name, found)
            is_short = self._stop[rows] - self._start[rows] <= LONGEST_TRIAL
            if 0 < rows.mean() < 1 and is_short.mean() >= 0.5:
                return Rows(column=name, values=tuple(found))
        return None

    def _find_trials(self) -> None:
        columns = self.columns
        if name := next(filter(self._ends_trials, columns.named("date")), None):
            after = self._stop - columns.numbers(name)
            common = max(FEWEST_ROWS, 0.1 * self._has_ended.sum())
            slack = max((k for k in range(WEEK + 1) if (after == k).sum() >= common), default=0)
            own, is_trial = {"trial_end": name, "trial_slack": slack}, after <= slack
            how = f"end with their trial, at '{name}'"
        elif rows := self._trial_rows():
            name, own = rows.column, {"void": (rows,)}
            is_trial, how = columns.has(name, rows.values), f"are trials, going by '{name}'"
        else:
            return
        text = (
            f"In {columns.file}, {counted(int(is_trial.sum()), 'subscription')} {how}. A trial "
            "that lapses is no churn, so customers have rows only once they pay."
        )
        if columns.findings.decide("trials", text):
            self.fields |= own
            self._counts &= ~is_trial
            columns.unpaid = is_trial
            columns.spent |= {name} if names_a_trial(name) or "trial_end" in own else set()

    def _marks_leavers(self, has: Flags) -> bool:
        """Whether many subscriptions with which customers left are among these rows, and few of
        those that run."""
        records = self.columns.records
        exits = np.append(records.exits(records.people.max() + 1), np.nan)[records.people]
        final, running = self._has_ended & (self._stop == exits) & self._counts, ~self._has_ended
        if not final.any() or not running.any():
            return False
        return bool(has[final].mean() >= max(0.2, 2 * has[running].mean()))

    def _dates_notice(self, name: str) -> bool:
        """Unnamed, nearly every such date must soon be followed by an end."""
        asked: Floats = self.columns.numbers(name)
        has = ~np.isnan(asked)
        if (
            not self._marks_leavers(has)
            or not (asked < np.nan_to_num(self._stop, nan=np.inf)).any()
        ):
            return False
        is_before = (asked > self._stop)[has].mean() <= 0.05 and (asked < self._start)[
            has
        ].mean() <= 0.05
        is_old = asked <= self.last - LONGEST_NOTICE
        is_final = is_old.sum() >= FEWEST_ROWS and self._has_ended[is_old].mean() >= 0.9
        return bool(is_before and (is_final or says(_NOTICE, name)))

    def _notice_marks(self) -> Rows | None:
        """Running subscriptions that are marked as cancelled, with no date to say since when."""

        def says_so(text: str) -> bool:
            return mentions_churn(text) or says(_NOTICE, text)

        for name, levels in self.columns.states():
            found = [v for v in levels if says_so(v) or (says_so(name) and answer(label_key(v)))]
            rows = self.columns.has(name, found)
            running = rows[~self._has_ended]
            is_said = any(says(_LEAVING, level) for level in found)
            if running.any() and (self._marks_leavers(rows) or (is_said and running.mean() < 0.3)):
                return Rows(column=name, values=tuple(found))
        return None

    def _find_notice(self) -> None:
        columns = self.columns
        own: dict[str, Any]
        if name := next(filter(self._dates_notice, columns.named("date")), None):
            periods = self._stop - columns.numbers(name)
            longest = np.nanmax(periods) if np.isfinite(periods).any() else LONGEST_NOTICE
            own = {"notice": name, "notice_days": int(np.clip(longest + MONTH, MONTH, 3650))}
            text = (
                f"In {columns.file}, '{name}' is the day on which a customer gave notice. That "
                "counts as their churn, and from then on they have no row and are not listed."
            )
        elif rows := self._notice_marks():
            name, own = rows.column, {"notice_marks": rows}
            text = (
                f"In {columns.file}, some running subscriptions have {listed(rows.values)} in "
                f"'{name}'. Those customers have given notice, and are not listed."
            )
        else:
            return
        if columns.findings.decide("notice", text):
            self.fields |= own
            columns.spent.add(name)

    def examine(self) -> None:
        self._find_trials()
        self._find_notice()

    def with_meanings(self, facts: list[Fact]) -> list[Fact]:
        """The facts, of which amounts are summed if subscriptions run side by side."""
        columns, records = self.columns, self.columns.records
        cells = pd.DataFrame({"who": records.people, "start": self._start, "stop": self._stop})
        keys = [name for name in columns.values if identifier_rank(name)]
        used = [*(fact.name for fact in facts), *keys]
        is_copy = pd.concat([cells, *(columns.values[name] for name in used)], axis=1).duplicated()
        gaps = _gaps(records, self._counts & ~is_copy.to_numpy())
        beside = gaps.index[gaps < -WEEK]  # a renewal that comes a few days early is no add-on
        customers = len(np.unique(records.people[beside]))
        if customers < max(1, 0.01 * len(np.unique(records.people))):
            return facts
        summed = [f.name for f in facts if f.kind == "number" and adds_up(columns, f.name)]
        main_by = next(filter(is_money, summed), next(iter(summed), None))
        text = (
            f"In {columns.file}, {counted(customers, 'customer')} had subscriptions side by side."
        )
        text += f" Those that run are counted, and summed in {listed(summed)}." * bool(summed)
        text += f" The {'largest' if main_by else 'latest'} gives the other facts."
        if not columns.findings.decide("add-ons", text):
            return facts
        item = next((name for name in keys if columns.values[name].is_unique), None)
        self.fields |= {"has_add_ons": True, "main_by": main_by, "item": item}
        return [fact.replace(is_summed=fact.name in summed) for fact in facts]
