"""Which of a file's other columns attributes are made of, and their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records import keys
from churnsift.core.records.decisions import Findings
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.currencies import find_currencies, split_by_currency
from churnsift.core.records.evidence.logs import Log
from churnsift.core.records.evidence.numbers import adds_up, has_totals, is_a_code
from churnsift.core.records.evidence.objections import Totals, attribute_columns, common_levels
from churnsift.core.records.evidence.refunds import pair_sales_with_refunds
from churnsift.core.records.evidence.subscriptions import Subscriptions
from churnsift.core.records.identities import coded
from churnsift.core.records.keys import Records
from churnsift.core.records.readings import (
    Reading,
    Values,
    unknown_currencies,
    with_logs_of_refunds,
)
from churnsift.core.schema.names import is_money, matching
from churnsift.core.schema.recipe import Fact, InputKind, Part
from churnsift.core.table.values.odd_values import coded_rows, find_oddities, is_shaped_like_a_code

NEARLY_ALL = 0.95  # of the customers


@dataclass
class FactReader:
    everything: Sequence[Records]
    judged: int  # only the records up to this day have a say in what a column is
    last: int
    findings: Findings

    def read(self) -> list[Reading]:
        """Each file, as its recipe says or else as its rows show."""
        if all(records.file.like for records in self.everything):
            readings = [self._as_before(r, r.file.like) for r in self.everything if r.file.like]
        else:
            readings = self._all_afresh()
        for reading in readings:
            if name := reading.part.notice:
                reading.records.notice = name, reading.columns[name].numbers
        self.findings.notices += unknown_currencies(readings)
        return readings

    def _all_afresh(self) -> list[Reading]:
        files = [Columns(r, self.everything, self.judged, self.findings) for r in self.everything]
        all_currencies = list(filter(None, map(find_currencies, files)))
        logs = [columns for columns in files if columns.file.role == "events"]
        totals = Totals(logs, self.judged, self.everything)
        if "refunds" not in self.findings.options.as_is:
            pair_sales_with_refunds(logs)
        for columns in files:
            columns.fields["facts"] = self._examine(columns, totals)
        for columns in files:
            split_by_currency(columns, all_currencies)
        readings = list(map(self._afresh, files))
        for reading, columns in zip(readings, files, strict=True):
            if columns.refund_log:
                return with_logs_of_refunds(readings, reading, self.findings)
        return readings

    def _as_before(self, records: Records, part: Part) -> Reading:
        file = records.file
        absent = [name for name in part.inputs if not file.find(name)]
        if lost := [name for name in absent if name in part.required]:
            raise TableError(
                f"{file.filename} has no column {listed(lost)}, which says what its rows mean. Add it."
            )
        if absent:
            text = f"There is no column {listed(absent)}, so its attributes are missing."
            self.findings.notices.append(file.notice("absent-columns", text))
        inputs = {name: kind for name, kind in part.inputs.items() if name not in absent}
        specs = [
            keys.spec(file, n, kind) for n, kind in inputs.items() if kind in ("number", "category")
        ]
        values = dict(keys.typed(file, specs, self.findings.notices).frame.items())
        records.notations |= {spec.name: spec.learnt for spec in specs if spec.learnt}
        for name in (name for name, kind in inputs.items() if kind == "date"):
            values[name] = pd.Series(keys.read_days(records, name, self.findings.notices))
        found = {n: self._values(records, n, kind, values.get(n)) for n, kind in inputs.items()}
        return Reading(records, part, found)

    def _examine(self, columns: Columns, totals: Totals) -> list[Fact]:
        """Decide what a file's rows mean, in `columns.fields`, and return its facts."""
        file = columns.file
        if file.role == "snapshots":
            facts = _facts(columns, totals)
            if not file.link:
                return facts
            columns.fields["item"] = file.customer  # subscriptions, which add up to the customer
            return [
                f.replace(is_summed=f.kind == "number" and adds_up(columns, f.name)) for f in facts
            ]
        examiner = Log(columns) if file.role == "events" else Subscriptions(columns, self.last)
        examiner.examine()
        for rows in Part.model_construct(**columns.fields).rules:
            if rows.values:
                columns.as_category(rows.column)
        names = [name for name in columns.values if name not in columns.spent]
        if names and columns.fields.get("has_only_leavers"):
            text = f"Left out {listed(names, 8)}: nearly everybody in this file has left."
            columns.notify("left-out", text)
            columns.spent.update(names)
        return examiner.with_meanings(_facts(columns, totals))

    def _afresh(self, columns: Columns) -> Reading:
        records, file = columns.records, columns.file
        part = file.as_part(
            **columns.fields,
            more_files=file.more_files,
            link=file.link,
            nobody=records.nobody,
            whole_months=records.whole_months,
            has_starts=_has_starts(records, columns.register),
        )
        used = {None, *(name for name, kind in part.inputs.items() if kind != "text")}
        self.findings.notices += [notice for notice in columns.remarks if notice.column in used]
        for name, kind in part.inputs.items():
            if kind != "text":
                codes = {"codes": _special_codes(columns, name)} if kind == "number" else {}
                records.notations[name] = columns.notations[name].replace(**codes)
        notations = {
            name: notation.model_dump(mode="json", exclude_defaults=True, exclude={"heading"})
            for name, notation in records.notations.items()
        }
        zones = {name: zone for name, zone in records.zones.items() if name in notations}
        values = {
            name: self._values(records, name, kind, columns.values.get(name))
            for name, kind in part.inputs.items()
        }
        # A link's key is read too, and is no input.
        headings = {n: own for n, own in file.grid.headings.items() if n not in columns.dropped}
        part = part.replace(notations=notations, zones=zones, headings=headings)
        return Reading(records, part, values)

    def _values(self, records: Records, name: str, kind: InputKind, column: Any) -> Values:
        file, notation, notices = records.file, records.notations.get(name), self.findings.notices
        if kind == "text":
            codes = coded([file.grid.cells(file.find(name) or name)]).people[0]
            return Values(np.where(codes < 0, np.nan, codes))
        if kind == "category":
            codes = column.array.codes
            return Values(np.where(codes < 0, np.nan, codes), column.array.categories)
        if kind == "date":
            return Values(
                keys.unswapped(records, name, column.to_numpy(), self.everything, notices)
            )
        is_coded = np.isinf(column.to_numpy())
        if notation and notation.codes:
            is_coded |= coded_rows(column, notation.codes)
        if is_coded.any():
            which = in_words([f"{code:g}" for code in column[is_coded].unique()[:4]])
            text = (
                f"'{name}' has {which} in {counted(int(is_coded.sum()), 'row')}. That looks like "
                "a code for no value, so those cells became blank."
            )
            notices.append(file.notice("special-codes", text, "not_missing"))
            column = column.mask(is_coded)
        return Values(column.to_numpy())


def _has_starts(records: Records, register: Records) -> bool:
    """Whether this file, and not the one that says who churned, says when customers started."""
    if register.file.role == "customers" and register.day is not None:
        return False
    if records.file.role != "customers" or records.day is None:
        return False
    return bool(records.has()[register.has()].mean() >= NEARLY_ALL)


def _facts(columns: Columns, totals: Totals) -> list[Fact]:
    """A fact for each column that is to give attributes."""
    role, known, facts = columns.file.role, columns.known, []
    if role != "events":  # in a log, a column named like the leaving date is about the event
        columns.spent.update(matching(columns.register.file.left or "", list(columns.values)))
    if role != "customers":
        for name in columns.named("number"):
            if name not in columns.file.reading.kinds and is_a_code(columns, name):
                columns.as_category(name)
    for name in attribute_columns(columns, totals):
        if columns.kinds[name] == "text":
            columns.as_category(name)
        kind: Any = columns.kinds[name]
        fact = Fact(name=name, kind=kind)
        if (role, kind) == ("events", "category"):
            fact = fact.replace(levels=common_levels(columns.sampled(name)))
        elif (role, kind) == ("events", "number"):
            fact = fact.replace(has_totals=has_totals(columns, name))
        elif (role, kind) == ("snapshots", "number"):
            by_customer = columns.values[name][known].groupby(columns.records.people[known])
            fact = fact.replace(varies=bool((by_customer.max() > by_customer.min()).any()))
        facts.append(fact)
    return facts


def _special_codes(columns: Columns, name: str) -> tuple[float, ...]:
    """In a log, one negative value that recurs can as well be the refund of a flat price."""
    file, sample = columns.file, columns.sampled(name)
    codes = find_oddities(sample, file.reading.not_missing, is_money(name)).codes

    def is_a_refund(code: float) -> bool:
        if is_money(name):
            return code < -1 and (not is_shaped_like_a_code(code) or (sample == -code).any())
        return code <= -5 and not is_shaped_like_a_code(code)

    return tuple(code for code in codes if not (file.role == "events" and is_a_refund(code)))
