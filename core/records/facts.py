"""Which of a file's other columns attributes are made of, and their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.io.columns import specs_of
from churnsift.core.records import days, keys
from churnsift.core.records.checks import register_of
from churnsift.core.records.decisions import Findings
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.currencies import by_currency, currencies_for, find_currencies
from churnsift.core.records.evidence.logs import Log
from churnsift.core.records.evidence.numbers import adds_up, has_totals, is_a_code
from churnsift.core.records.evidence.objections import Objections, common_levels
from churnsift.core.records.evidence.refunds import log_of_refunds
from churnsift.core.records.evidence.subscriptions import Subscriptions
from churnsift.core.records.evidence.totals import Totals
from churnsift.core.records.files import RecordFile, naming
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
    customers: int  # how many there are in all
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
        files = list(map(self._typed, self.everything))
        found = list(filter(None, map(find_currencies, files)))
        logs = [columns for columns in files if columns.records.file.role == "events"]
        totals = Totals(logs, self.customers, self.judged, self.everything)
        examiners = {columns: self._examiner(columns, logs) for columns in files}
        meanings = {c: self._meanings(c, examiner, totals) for c, examiner in examiners.items()}
        for columns, fields in meanings.items():
            if currencies := currencies_for(columns, found):
                fields["facts"] = by_currency(columns, fields["facts"], currencies)
            if currencies and any(fact.currency for fact in fields["facts"]):
                holder = currencies.columns
                fields["currency"] = meanings[holder]["currency"] = currencies.name
                fields["currency_part"] = None if holder is columns else holder.records.file.name
        readings = [self._afresh(columns, fields) for columns, fields in meanings.items()]
        for reading, examiner in zip(readings, examiners.values(), strict=True):
            if isinstance(examiner, Log) and examiner.is_lowered_by_a_log:
                return with_logs_of_refunds(readings, reading, self.findings)
        return readings

    def _as_before(self, records: Records, part: Part) -> Reading:
        file = records.file
        absent = [name for name in part.inputs if not file.find(name)]
        if lost := [name for name in absent if name in part.required]:
            raise TableError(
                f"{file.file} has no column {listed(lost)}, which says what its rows mean. Add it."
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

    def _dropped(self, file: RecordFile) -> list[str]:
        return [
            own for name in self.findings.options.drop for own in matching(name, file.grid.names)
        ]

    def _typed(self, records: Records) -> Columns:
        file = records.file
        taken = [file.customer, file.date, file.left, *self._dropped(file)]
        specs = [spec for spec in specs_of(file.grid, file.reading) if spec.name not in taken]
        known = records.usable if records.day is None else records.day <= self.judged
        known = known if known.any() else np.ones_like(known)
        sheet = keys.typed(file, specs, remarks := list[Notice](), None if known.all() else known)
        values, notations = dict(sheet.frame.items()), dict(sheet.notations)
        for name in (name for name, kind in sheet.kinds.items() if kind == "date"):
            values[name] = pd.Series(keys.read_days(records, name, []), name=name)
            notations[name] = records.notations.pop(name)
        return Columns(records, self.findings, values, dict(sheet.kinds), notations, known, remarks)

    def _examiner(self, columns: Columns, logs: list[Columns]) -> Log | Subscriptions | None:
        records, register = columns.records, register_of(self.everything)
        if records.file.role == "events":
            is_netted = "refunds" not in self.findings.options.as_is
            return Log(
                columns, register is records, log_of_refunds(columns, logs) if is_netted else None
            )
        if records.file.role == "snapshots":
            return None
        return Subscriptions(columns, self.everything, self.customers, self.last)

    def _has_starts(self, records: Records) -> bool:
        """Whether this file, and not the one that says who churned, says when customers started."""
        register = register_of(self.everything)
        is_told = register.file.role == "customers" and register.day is not None
        if is_told or records.file.role != "customers" or records.day is None:
            return False
        theirs = register.has(self.customers)
        return bool(records.has(self.customers)[theirs].mean() >= NEARLY_ALL)

    def _leave_out_facts(self, columns: Columns) -> None:
        if names := [name for name in columns.values if name not in columns.spent]:
            text = f"Left out {listed(names, 8)}: nearly everybody in this file has left."
            self.findings.notices.append(columns.records.file.notice("left-out", text))
            columns.spent |= set(names)

    def _facts(self, columns: Columns, totals: Totals) -> list[Fact]:
        records, found = columns.records, []
        role, known = records.file.role, columns.known
        if role != "events":  # in a log, a column of the leaving date's name is the event's own
            columns.spent |= set(
                matching(register_of(self.everything).file.left or "", list(columns.values))
            )
        for name in columns.named("number") if role != "customers" else ():
            if name not in records.file.reading.kinds and is_a_code(columns, name):
                columns.as_category(name)
        for name in Objections(columns, self.everything, self.customers, totals).without_any():
            column = (
                columns.as_category(name) if columns.kinds[name] == "text" else columns.values[name]
            )
            kind: Any = columns.kinds[name]
            is_counted = role == "events" and kind == "category"
            levels = common_levels(column.iloc[columns.sample]) if is_counted else ()
            varies = (role, kind) == ("snapshots", "number") and _varies(
                column[known], records.people[known]
            )
            is_summed = (role, kind) != ("events", "number") or has_totals(columns, name)
            found.append(
                Fact(name=name, kind=kind, levels=levels, varies=varies, has_totals=is_summed)
            )
        return found

    def _meanings(
        self, columns: Columns, examiner: Log | Subscriptions | None, totals: Totals
    ) -> dict[str, Any]:
        """The fields of a file's `Part` that its own rows decide."""
        records, file = columns.records, columns.records.file
        fields: dict[str, Any] = {"has_starts": self._has_starts(records)}
        if examiner:
            examiner.examine()
            for rows in Part.model_construct(**examiner.fields).rules:
                if rows.values:
                    columns.as_category(rows.column)
            if examiner.fields.get("has_only_leavers"):
                self._leave_out_facts(columns)
            facts = examiner.with_meanings(self._facts(columns, totals))
            fields |= examiner.fields
        else:
            facts = self._facts(columns, totals)
        if file.role == "snapshots" and file.link:  # of subscriptions, which add up to the customer
            fields["item"] = file.customer
            facts = [
                f.replace(is_summed=f.kind == "number" and adds_up(columns, f.name)) for f in facts
            ]
        return fields | {"facts": facts}

    def _afresh(self, columns: Columns, fields: dict[str, Any]) -> Reading:
        records, file = columns.records, columns.records.file
        own = ("role", "name", "file", "customer", "date", "left", "more_files", "link")
        fields |= {key: getattr(file, key) for key in own} | {"nobody": records.nobody}
        part = Part(**fields, notations={}, whole_months=records.whole_months)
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
        headings = {n: own for n, own in file.grid.headings.items() if n not in self._dropped(file)}
        part = part.replace(notations=notations, zones=zones, headings=headings)
        return Reading(records, part, values)

    def _values(self, records: Records, name: str, kind: InputKind, column: Any) -> Values:
        file, notation, notices = records.file, records.notations.get(name), self.findings.notices
        if kind in ("text", "category"):
            is_key = kind == "text"
            codes = (
                coded([file.grid.cells(file.find(name) or name)]).people[0]
                if is_key
                else column.array.codes
            )
            return Values(
                np.where(codes < 0, np.nan, codes), None if is_key else column.array.categories
            )
        if kind == "date":
            own = column.to_numpy()
            if notation and notation.date_order:
                others = keys.anchors(self.everything, self.customers)
                with naming(file.file):
                    own = days.settled(file, name, own, notation, records.people, others, notices)
            return Values(own)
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


def _special_codes(columns: Columns, name: str) -> tuple[float, ...]:
    """In a log, one negative value that recurs can as well be the refund of a flat price."""
    file, sample = columns.records.file, columns.values[name].iloc[columns.sample]
    codes = find_oddities(sample, file.reading.not_missing, is_money(name)).codes

    def is_a_refund(code: float) -> bool:
        if is_money(name):
            return code < -1 and (not is_shaped_like_a_code(code) or (sample == -code).any())
        return code <= -5 and not is_shaped_like_a_code(code)

    return tuple(code for code in codes if not (file.role == "events" and is_a_refund(code)))


def _varies(column: pd.Series, people: Ints) -> bool:
    by_customer = column.groupby(people)
    return bool((by_customer.max() > by_customer.min()).any())
