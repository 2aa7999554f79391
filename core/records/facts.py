"""Choose the facts, which are the columns that attributes are made of, and load their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.records import keys
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.evidence.columns import Columns
from churnsift.core.records.evidence.currencies import find_currencies, split_by_currency
from churnsift.core.records.evidence.logs import LogExaminer
from churnsift.core.records.evidence.numbers import adds_up, has_totals, is_a_code
from churnsift.core.records.evidence.objections import Totals, attribute_columns, common_levels
from churnsift.core.records.evidence.refunds import pair_sales_with_refunds
from churnsift.core.records.evidence.subscriptions import SubscriptionExaminer
from churnsift.core.records.identities import encode_names
from churnsift.core.records.keys import Records
from churnsift.core.records.loaded_parts import (
    InputColumn,
    LoadedPart,
    unknown_currencies,
    with_logs_of_refunds,
)
from churnsift.core.schema.names import is_money, matching
from churnsift.core.schema.recipe import Fact, InputKind, Part
from churnsift.core.table.values.odd_values import (
    coded_rows,
    find_odd_values,
    is_shaped_like_a_code,
)

NEARLY_ALL = 0.95  # of the customers


@dataclass
class FactReader:
    """Reads the columns besides the keys, and gives each file its part of the recipe."""

    all_records: Sequence[Records]
    cutoff: int  # only the records up to this day decide what a column is
    last: int  # the records' last day
    notes: BuildNotes

    def read(self) -> list[LoadedPart]:
        """Load each file, as its recipe says or else as its rows show."""
        if all(records.file.like for records in self.all_records):
            loaded_parts = list(map(self._load_by_recipe, self.all_records))
        else:
            loaded_parts = self._examine_all()
        for loaded in loaded_parts:
            if name := loaded.part.notice:
                loaded.records.notice = name, loaded.columns[name].numbers
        self.notes.notices += unknown_currencies(loaded_parts)
        return loaded_parts

    def _examine_all(self) -> list[LoadedPart]:
        """Without a recipe: decide what every file's rows and columns mean, and load them."""
        files = [Columns(r, self.all_records, self.cutoff, self.notes) for r in self.all_records]
        all_currencies = list(filter(None, map(find_currencies, files)))
        logs = [columns for columns in files if columns.file.role == "events"]
        totals = Totals(logs, self.cutoff, self.all_records)
        if "refunds" not in self.notes.options.as_is:
            pair_sales_with_refunds(logs)
        for columns in files:
            columns.fields["facts"] = self._examine(columns, totals)
        for columns in files:
            split_by_currency(columns, all_currencies)
        loaded_parts = list(map(self._load_examined, files))
        for loaded, columns in zip(loaded_parts, files, strict=True):
            if columns.refund_log:
                return with_logs_of_refunds(loaded_parts, loaded, self.notes)
        return loaded_parts

    def _load_by_recipe(self, records: Records) -> LoadedPart:
        """Load the columns that the recipe lists for this file.

        A missing column is an error if it is among `Part.required`, and otherwise gives a notice.
        """
        file, part, notices = records.file, records.file.like, self.notes.notices
        assert part
        absent = [name for name in part.inputs if not file.find(name)]
        if lost := [name for name in absent if name in part.required]:
            text = f"has no column {listed(lost)}, which says what its rows mean. Add it."
            raise TableError(f"{file.filename} {text}")
        if absent:
            text = f"There is no column {listed(absent)}, so its attributes are missing."
            notices.append(file.notice("absent-columns", text))
        inputs = {name: kind for name, kind in part.inputs.items() if name not in absent}
        plain = (name for name, kind in inputs.items() if kind in ("number", "category"))
        specs = [keys.column_spec(file, name, inputs[name]) for name in plain]
        values = dict(keys.typed_sheet(file, specs, notices).frame.items())
        records.notations |= {spec.name: spec.trained for spec in specs if spec.trained}
        for name in (name for name, kind in inputs.items() if kind == "date"):
            values[name] = pd.Series(keys.read_days(records, name, notices))
        columns = {n: self._input(records, n, kind, values.get(n)) for n, kind in inputs.items()}
        return LoadedPart(records, part, columns)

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
        is_log = file.role == "events"
        examiner = LogExaminer(columns) if is_log else SubscriptionExaminer(columns, self.last)
        examiner.examine()
        for rows in Part.model_construct(**columns.fields).rules:
            if rows.values:
                columns.as_category(rows.column)
        names = [name for name in columns.values if name not in columns.excluded]
        if names and columns.fields.get("has_only_leavers"):
            text = f"Left out {listed(names, 8)}: nearly everybody in this file has left."
            columns.notify("left-out", text)
            columns.excluded.update(names)
        return examiner.with_meanings(_facts(columns, totals))

    def _load_examined(self, columns: Columns) -> LoadedPart:
        """Make an examined file's part of the recipe, and load its inputs."""
        records, file = columns.records, columns.file
        part = file.as_part(
            **columns.fields,
            more_files=file.more_files,
            link=file.link,
            nobody=records.nobody,
            whole_months=records.whole_months,
            has_starts=_has_starts(records, columns.label_source),
        )
        used = {None, *(name for name, kind in part.inputs.items() if kind != "text")}
        self.notes.notices += [notice for notice in columns.typing_notices if notice.column in used]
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
            name: self._input(records, name, kind, columns.values.get(name))
            for name, kind in part.inputs.items()
        }
        # A link's key is read too, and is no input.
        headings = {n: text for n, text in file.grid.headings.items() if n not in columns.dropped}
        part = part.replace(notations=notations, zones=zones, headings=headings)
        return LoadedPart(records, part, values)

    def _input(self, records: Records, name: str, kind: InputKind, column: Any) -> InputColumn:
        """A typed column as numbers, with swapped dates resolved and no-value codes blank."""
        file, notation, notices = records.file, records.notations.get(name), self.notes.notices
        if kind == "text":
            codes = encode_names([file.grid.cells(file.find(name) or name)]).customers[0]
            return InputColumn(np.where(codes < 0, np.nan, codes))
        if kind == "category":
            codes = column.array.codes
            return InputColumn(np.where(codes < 0, np.nan, codes), column.array.categories)
        if kind == "date":
            days = keys.unswapped(records, name, column.to_numpy(), self.all_records, notices)
            return InputColumn(days)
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
        return InputColumn(column.to_numpy())


def _has_starts(records: Records, label_source: Records) -> bool:
    """Whether the customers' starting dates are to be taken from the file `records`.

    They are if it has dated customer facts for nearly everybody, and `label_source` has no starts.
    """
    if label_source.file.role == "customers" and label_source.day is not None:
        return False
    if records.file.role != "customers" or records.day is None:
        return False
    return bool(records.has_customer()[label_source.has_customer()].mean() >= NEARLY_ALL)


def _facts(columns: Columns, totals: Totals) -> list[Fact]:
    """A fact for each column that is to give attributes."""
    role, is_early, facts = columns.file.role, columns.is_early, []
    if role != "events":  # in a log, a column named like the leaving date is about the event
        left = columns.label_source.file.left or ""
        columns.excluded.update(matching(left, list(columns.values)))
    if role != "customers":
        for name in columns.of_kind("number"):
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
            by_customer = columns.values[name][is_early].groupby(
                columns.records.customers[is_early]
            )
            fact = fact.replace(varies=bool((by_customer.max() > by_customer.min()).any()))
        facts.append(fact)
    return facts


def _special_codes(columns: Columns, name: str) -> tuple[float, ...]:
    """The numbers in a column that stand for no value, such as -999.

    In a log, a recurring negative value that could be the refund of a flat price is not included.
    """
    file, sample = columns.file, columns.sampled(name)
    codes = find_odd_values(sample, file.reading.not_missing, is_money(name)).codes

    def is_a_refund(code: float) -> bool:
        if is_money(name):
            return code < -1 and (not is_shaped_like_a_code(code) or (sample == -code).any())
        return code <= -5 and not is_shaped_like_a_code(code)

    return tuple(code for code in codes if not (file.role == "events" and is_a_refund(code)))
