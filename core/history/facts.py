"""Which of a file's other columns attributes are made of, and their values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, in_words, listed
from churnsift.core.data import leaks
from churnsift.core.data.label_words import name_rank
from churnsift.core.data.names import identifier_rank, is_money, is_row_number, matching
from churnsift.core.data.odd_values import coded_rows, find_oddities
from churnsift.core.data.reading.columns import specs_of
from churnsift.core.data.recipe import Fact
from churnsift.core.data.roles import guess_role
from churnsift.core.data.spelling import category_key
from churnsift.core.history import days, keys
from churnsift.core.history.files import naming
from churnsift.core.history.keys import Records
from churnsift.core.history.options import BuildOptions

SAMPLE = 50_000
MOST_LEVELS, RAREST_LEVEL, FEWEST_EVENTS = 6, 0.02, 5  # of a log's category, to be counted
_GIVES_AWAY = "it tells who has left by now, which was not known at the as-of dates"
_LATER = "it has dates after the customer's first record, so it was kept up to date since"
_SECOND_DATE = (
    "an event has one date. If this one is when it ended, other columns may have been filled in "
    "only then"
)
_NO_LEVELS = "none of its values is common enough to count"


@dataclass(frozen=True, eq=False)
class Values:
    """A number, a date as its day, or a category as its position in `levels`. A blank is NaN."""

    fact: Fact
    numbers: Floats
    levels: pd.Index | None = None

    def code_of(self, level: str) -> int:
        own = [] if self.levels is None else list(self.levels)
        loose = (k for k, name in enumerate(own) if category_key(name) == category_key(level))
        return own.index(level) if level in own else next(loose, -1)


class FactReader:
    """Only the records up to the day `judged` have a say in what a column is."""

    def __init__(
        self,
        everything: Sequence[Records],
        count: int,
        judged: int,
        options: BuildOptions,
        notices: list[Notice],
    ) -> None:
        self._everything, self._count, self._judged = everything, count, judged
        self._options, self._notices = options, notices

    def read(self, records: Records) -> list[Values]:
        return self._as_before(records) if records.file.like else self._afresh(records)

    def _as_before(self, records: Records) -> list[Values]:
        file = records.file
        facts = file.like.facts if file.like else ()
        if absent := [fact.name for fact in facts if not file.find(fact.name)]:
            text = f"There is no column {listed(absent)}, so its attributes are missing."
            self._notices.append(file.notice("absent-columns", text))
        specs = {f: keys.spec(file, f.name, f.kind) for f in facts if f.name not in absent}
        frame = keys.typed(file, list(specs.values()), self._notices).frame
        for fact, spec in specs.items():
            if spec.learnt:
                records.notations[fact.name] = spec.learnt
        return [self._values(records, fact, frame[fact.name]) for fact in specs]

    def _afresh(self, records: Records) -> list[Values]:
        file = records.file
        leaving = [r.file.left for r in self._everything if r.file.left]
        taken = [file.customer or "", file.date or "", *leaving, *self._options.drop]
        taken = [own for name in taken for own in matching(name, file.grid.names)]
        specs = [spec for spec in specs_of(file.grid, file.reading) if spec.name not in taken]
        known = records.usable if records.day is None else records.day <= self._judged
        known = known if known.any() else np.ones_like(known)
        sheet = keys.typed(file, specs, self._notices, None if known.all() else known)
        rows, found, left_out = np.flatnonzero(known)[:SAMPLE], [], dict[str, list[str]]()
        for name, column in sheet.frame.items():
            kind, sample = sheet.kinds[name], column.iloc[rows]
            is_kept = bool(matching(name, self._options.keep))
            if not is_kept and (why := self._objection(records, name, kind, column, known, rows)):
                left_out.setdefault(why, []).append(name)
                continue
            if kind == "text":
                kind, column = "category", column.astype("category")
            codes = (
                find_oddities(sample, file.reading.not_missing, is_money(name)).codes
                if kind == "number"
                else ()
            )
            records.notations[name] = sheet.notations[name].replace(codes=codes)
            levels = _levels(sample) if file.role == "events" and kind == "category" else ()
            varies = file.role == "snapshots" and _varies(column[known], records.people[known])
            fact = Fact(name=name, kind=kind, levels=levels, varies=varies and kind == "number")
            found.append(self._values(records, fact, column))
        for why, names in left_out.items():
            text = f"Left out {'each of ' * (len(names) > 1)}{listed(names, 8)}: {why}."
            code = "leak" if why in (_GIVES_AWAY, _LATER) else "left-out"
            remedies = ["keep"] * (why not in (_SECOND_DATE, _NO_LEVELS))
            self._notices.append(file.notice(code, text, *remedies))
        return found

    def _objection(
        self, records: Records, name: str, kind: str, column: pd.Series, known: Flags, rows: Ints
    ) -> str | None:
        role, sample = records.file.role, column.iloc[rows]
        if role == "customers" and self._gives_away(records, name, column):
            return _GIVES_AWAY
        if kind == "number" and (identifier_rank(name) > 1 or is_row_number(name)):
            return "it is an identifier"
        guess = guess_role(name, sample, kind, False, 1.0)  # type: ignore[arg-type]
        # A sample of a long file can miss what is rare.
        is_rare = len(rows) == SAMPLE and sample.nunique() < 2 and column[known].nunique() > 1
        if guess.role != "attribute" and not is_rare:
            return guess.reason
        if kind == "date" and role == "events":
            return _SECOND_DATE
        if kind == "date" and role == "customers" and self._is_later(records, days.as_days(column)):
            return _LATER
        return (
            _NO_LEVELS if role == "events" and kind == "category" and not _levels(sample) else None
        )

    def _gives_away(self, records: Records, name: str, column: pd.Series) -> bool:
        """Such as a status, or a reason for cancelling. In a table of several dates it would pass
        for a good attribute, since it also marks those who leave after the horizon."""
        if name_rank(name) > 2:
            return True
        holder = next((r for r in self._everything if r.left is not None), None)
        if holder is None or holder.left is None:
            return False
        own = holder.ends(holder.left, self._count)[0][records.people]
        left = ~np.isnan(holder.left if holder is records else own)
        rows = np.concatenate([np.flatnonzero(side)[:SAMPLE] for side in (left, ~left)])
        finding = left.any() and not left.all() and leaks.screen(name, column, rows, left)
        return bool(finding and finding.leak)

    def _is_later(self, records: Records, own: Floats) -> bool:
        """Than the customer's first record, as a last visit is and a birthday is not."""
        firsts = [r.ends(r.day, self._count)[0] for r in self._everything if r.day is not None]
        first = np.fmin.reduce(firsts)[records.people]
        return bool((own > first + 31).sum() > 0.02 * np.isfinite(own).sum())

    def _values(self, records: Records, fact: Fact, column: pd.Series) -> Values:
        file, notation = records.file, records.notations.get(fact.name)
        if fact.kind == "category":
            codes = column.array.codes
            return Values(fact, np.where(codes < 0, np.nan, codes), column.array.categories)
        if fact.kind == "date":
            own = days.as_days(column)
            if notation and notation.date_order:
                others = keys.anchors(self._everything, self._count)
                with naming(file.file):
                    own = days.settled(
                        file, fact.name, own, notation, records.people, others, self._notices
                    )
            return Values(fact, own)
        codes = (*(notation.codes if notation else ()), np.inf, -np.inf)
        if (coded := coded_rows(column, codes)).any():
            which = in_words([f"{code:g}" for code in column[coded].unique()[:4]])
            text = (
                f"'{fact.name}' has {which} in {counted(int(coded.sum()), 'row')}. That looks like "
                "a code for no value, so those cells became blank."
            )
            self._notices.append(file.notice("special-codes", text, "not_missing"))
            column = column.mask(coded)
        return Values(fact, column.to_numpy())


def _levels(sample: pd.Series) -> tuple[str, ...]:
    counts = sample.value_counts()
    common = counts[counts >= max(FEWEST_EVENTS, RAREST_LEVEL * len(sample))]
    ranked = sorted(common.items(), key=lambda item: (-item[1], item[0]))
    return tuple(sorted(str(level) for level, _ in ranked[:MOST_LEVELS]))


def _varies(column: pd.Series, people: Ints) -> bool:
    if column.dtype.kind != "f":
        return False
    by_customer = column.groupby(people)
    return bool((by_customer.max() > by_customer.min()).any())
