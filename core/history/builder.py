"""Build the table: a row for each customer and as-of date, with attributes and a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from propcache import cached_property

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError, SizeError, StoppedError, TableError
from churnsift.core.base.notices import Notice, Wording, worded
from churnsift.core.base.wording import counted, listed
from churnsift.core.data import limits
from churnsift.core.data.recipe import AS_OF, CHURNED, Part, Recipe
from churnsift.core.history import checks
from churnsift.core.history.attributes import attributes_of
from churnsift.core.history.days import day_of
from churnsift.core.history.facts import FactReader, Values
from churnsift.core.history.files import ROLES, RecordFile
from churnsift.core.history.joins import NEVER, Joins, Made
from churnsift.core.history.keys import Records, read_keys
from churnsift.core.history.options import BuildOptions
from churnsift.core.history.period import Period, covered, date, month_ends, snapshot_days
from churnsift.core.history.proposals import wanted

# Rows to learn from, or only today's customers to score, or both.
Purpose = Literal["learn", "score", "both"]
NOTICE_SHARE = 0.1
_OWN = {"facts", "notations"}  # a part's other fields are its file's


@dataclass(frozen=True, eq=False)
class Built:
    frame: pd.DataFrame
    recipe: Recipe
    period: Period
    notices: tuple[Notice, ...]

    def labelled(self, wording: Wording) -> pd.DataFrame:
        """The frame, with what must travel with it."""
        frame = self.frame.copy(deep=False)
        recipe = self.recipe.model_dump(mode="json")
        frame.attrs = {"recipe": recipe, "notices": worded(self.notices, wording)}
        frame.attrs["codes"] = [notice.code for notice in self.notices]
        return frame

    @cached_property
    def by_date(self) -> pd.DataFrame:
        """`as_of`, `customers`, `churners` and `rate`, which is blank until the horizon is over."""
        labels = self.frame[CHURNED].astype(float).groupby(self.frame[AS_OF])
        found = {"customers": labels.size(), "churners": labels.sum(), "rate": labels.mean()}
        return pd.DataFrame(found).reset_index()

    @property
    def newest(self) -> str:
        return f"{self.by_date[AS_OF].iloc[-1]:%Y-%m-%d}"

    @cached_property
    def sentence(self) -> str:
        who = counted(self.frame[self.recipe.identifier].nunique(), "customer")
        text = f"{who} at {counted(len(self.by_date), 'date')}"
        text += f", with {counted(self.frame.shape[1] - 3, 'attribute')}."
        if pd.isna(rate := self.frame[CHURNED].mean()):
            return f"{text} No outcome is known yet."
        return f"{text} On average {rate:.1%} left within {counted(self.recipe.horizon, 'day')}."


def _check(files: Sequence[RecordFile], like: Recipe | None) -> None:
    if like and (absent := [p for p in like.parts if not any(f.like is p for f in files)]):
        raise OptionError(f"The recipe also needs {wanted(absent)}.", *{p.role for p in absent})
    for role in ("customers", "snapshots"):
        if len(own := [file.file for file in files if file.role == role]) > 1:
            raise OptionError(f"{listed(own)} are both {ROLES[role].lower()}. Give one such file.")
    for file in files:
        if file.customer is None:
            raise OptionError(
                f"{file.file}: say which column names the customers. If each row is a customer, "
                "with the date of their last activity, nothing needs building: load the file as a "
                "table, and give the inactive days that count as churn.",
                "customer",
            )
        if file.date is None and file.role != "customers":
            raise OptionError(f"{file.file}: say which column dates the records.", "date")
        if len(keys := [*filter(None, [file.customer, file.date, file.left])]) > len({*keys}):
            text = "the customer, the date and the leaving date need a column each."
            raise OptionError(f"{file.file}: {text}", "customer", "date", "left")
    if not any(file.left or file.role == "events" for file in files):
        raise OptionError(
            "Nothing says who churned. Name the column of leaving dates, or add a log of events, "
            "in which churned means no more events.",
            "left",
            "events",
        )
    if not any(file.date for file in files):
        raise OptionError("No record has a date. Name the column of starting dates.", "date")


def _recipe(
    everything: Sequence[Records], values: Sequence[list[Values]], options: BuildOptions
) -> Recipe:
    parts = [
        Part(
            **{key: getattr(records.file, key) for key in Part.model_fields.keys() - _OWN},
            facts=tuple(column.fact for column in own),
            notations={
                name: notation.model_dump(mode="json", exclude_defaults=True, exclude={"heading"})
                for name, notation in records.notations.items()
            },
        )
        for records, own in zip(everything, values, strict=True)
    ]
    identifier, made = attributes_of(parts, options.windows)
    reading = everything[0].file.reading.model_dump(mode="json", exclude_defaults=True)
    facts = made[0] if parts[0].role == "customers" else []
    return Recipe(
        horizon=options.horizon or 0,
        windows=options.windows,
        parts=tuple(parts),
        reading={name: value for name, value in reading.items() if name not in ("query", "kinds")},
        asked=options.model_dump(
            mode="json", exclude_defaults=True, include={"as_of", "until", "keep", "drop"}
        ),
        identifier=identifier,
        amounts=tuple(a.name for own in made for a in own if a.is_amount),
        undated=tuple(a.name for a in facts if a.fact is not None),
    )


def _made(recipe: Recipe, values: Sequence[list[Values]]) -> list[Made]:
    """Each attribute with its column, less those whose column these files lack."""
    found: list[Made] = []
    lists = attributes_of(recipe.parts, recipe.windows)[1]
    for part, attributes, own in zip(recipe.parts, lists, values, strict=True):
        by_name = {column.fact.name: column for column in own}
        columns = {j: by_name.get(fact.name) for j, fact in enumerate(part.facts)}
        pairs = [(a, None if a.fact is None else columns[a.fact]) for a in attributes]
        found.append([(a, column) for a, column in pairs if column or a.fact is None])
    return found


def _frame(rows: pa.Table, names: pa.Array, recipe: Recipe, made: Sequence[Made]) -> pd.DataFrame:
    columns = {
        recipe.identifier: pd.array(names.take(rows["c"]), dtype="str"),
        AS_OF: rows[AS_OF].to_numpy().astype("M8[D]").astype("M8[us]"),
    }
    for j, (attribute, source) in enumerate(pair for own in made for pair in own):
        values = rows[str(j)].to_numpy()
        if source and source.levels is not None and not attribute.is_amount:
            codes = np.nan_to_num(values, nan=-1).astype(np.int32)
            values = pd.Categorical.from_codes(codes, source.levels).remove_unused_categories()
        elif values.dtype.kind == "f":
            values = values + 0.0  # no -0
        columns[attribute.name] = values
    columns[CHURNED] = pd.array(rows["churned"].cast(pa.int8()).to_numpy(), dtype="Int8")
    return pd.DataFrame(columns, copy=False)


class _Build:
    def __init__(self, options: BuildOptions, purpose: Purpose, control: Control) -> None:
        self.options, self.purpose, self.control = options, purpose, control
        self.horizon, self.notices = options.horizon or 0, list[Notice]()

    def dates(self, everything: Sequence[Records], period: Period) -> tuple[list[int], int | None]:
        """Those to learn from, and the one whose customers are to be scored."""
        regular = snapshot_days(everything, period, self.notices)
        asked = list(map(day_of, self.options.as_of))
        if late := [date(day) for day in asked if day > period.last]:
            text = f"The records end on {date(period.last)}, so at {listed(late)} all look quiet."
            self.notices.append(Notice("late-as-of", text, "as_of"))
        if self.purpose == "learn" or (self.purpose == "score" and asked):
            return asked or regular or month_ends(period), None
        ends = (*regular[-1:], period.seen, period.last)
        now = next(day for day in ends if day + self.horizon > period.last)
        return [now] if self.purpose == "score" else asked or regular or month_ends(period), now

    def still_there(self, rows: pa.Table, day: int, period: Period) -> pa.Table:
        """Later leaving dates are notice given if few have one, and else the ends of contracts."""
        stops = rows["stop"].to_numpy()
        is_notice = ((stops > period.last) & (stops < NEVER)).sum() < NOTICE_SHARE * len(stops)
        if (gone := stops < NEVER if is_notice else stops <= period.last).any():
            text = f"Of the customers on {date(day)}, {gone.sum():,} have left since or given "
            self.notices.append(Notice("left-since", f"{text}notice, and are not to be scored."))
        return rows.filter(~gone)

    def rows(self, joins: Joins, days: list[int], period: Period, now: int | None) -> pa.Table:
        found: list[pa.Table] = []
        for done, day in enumerate(days[::-1]):
            if self.control.stopped:
                raise StoppedError("The build was stopped. Start it again.")
            self.control.report(f"Building {date(day)}", done / len(days))
            rows = joins.rows(day)
            if day == now:
                rows = self.still_there(rows, day, period)
            if day + self.horizon > period.last:
                rows = rows.set_column(1, "churned", pa.nulls(len(rows), pa.bool_()))
            most = min(limits.MAX_ROWS, limits.MAX_CELLS // rows.num_columns)
            if sum(map(len, found)) + len(rows) > most:
                text = f"A table of these attributes may have {most:,} rows"
                if self.options.as_of or not found:
                    raise SizeError(f"{text}. Use fewer dates or customers.", "as_of")
                text += f", so it has only the newest {counted(done, 'date')}."
                self.notices.append(Notice("as-of", text, "as_of"))
                break
            found.append(rows.append_column(AS_OF, pa.array(np.full(len(rows), day))))
        if not sum(map(len, found)):
            raise TableError(
                "Nobody is a customer at any as-of date. The records run from "
                f"{date(period.first)} to {date(period.last)}: choose dates between those.",
                "as_of",
            )
        return pa.concat_tables(found[::-1])

    def run(self, files: Sequence[RecordFile], like: Recipe | None) -> Built:
        import duckdb  # slow to import

        notices = self.notices
        self.control.report("Reading the customers and dates")
        everything, names = read_keys(files, self.options.month_end, notices)
        notices.insert(0, Notice("census", checks.census(everything, len(names))))
        notices += checks.orphans(everything, names)
        notices += [notice for records in everything for notice in checks.duplicates(records)]
        notices += checks.split_logs(everything)
        notices += checks.leavings(everything, len(names))
        period = covered(everything, self.options, notices)
        days, now = self.dates(everything, period)
        self.control.report("Reading the other columns")
        reader = FactReader(
            everything, len(names), days[(len(days) - 1) // 2], self.options, notices
        )
        values = list(map(reader.read, everything))
        recipe = like or _recipe(everything, values, self.options)
        days, made = sorted({*days, days[0] if now is None else now}), _made(recipe, values)
        notices += checks.short_logs(everything, days[-1], recipe.windows[-1])
        if recipe.undated and self.purpose != "score":
            notices.append(undated(recipe.undated))
        # Without a folder to spill into, no customer's rows are left on a disk.
        with duckdb.connect(config={"temp_directory": ""}) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            try:
                rows = self.rows(Joins(database, everything, made, self.horizon), days, period, now)
            except duckdb.OutOfMemoryException:
                raise SizeError("The records do not fit in memory. Export fewer.") from None
        return Built(_frame(rows, names, recipe, made), recipe, period, tuple(notices))


def undated(names: Sequence[str]) -> Notice:
    return Notice(
        "undated",
        f"Undated customer facts may have been recorded after the as-of date: {listed(names, 8)}. "
        "If one can change, its value today can give the outcome away. Leave it out, or give it "
        "in snapshots.",
        "drop",
    )


def build(
    files: Sequence[RecordFile],
    options: BuildOptions,
    like: Recipe | None = None,
    purpose: Purpose = "learn",
    control: Control | None = None,
) -> Built:
    """With `like`, the files have been placed in that recipe, which makes the attributes."""
    _check(files, like)
    options = options.replace(horizon=like.horizon) if like else options
    if options.horizon is None:
        raise OptionError("Say how many days ahead churn is to be predicted.", "horizon")
    files = sorted(files, key=lambda file: list(ROLES).index(file.role))
    return _Build(options, purpose, control or Control()).run(files, like)
