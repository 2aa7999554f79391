"""The options that say how a table is read, what its columns are for, and how it is split."""

from collections.abc import Iterable
from datetime import date
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from churnsift.core.base.errors import OptionError
from churnsift.core.base.notices import Option
from churnsift.core.base.options import Options, option
from churnsift.core.schema.names import DIGEST, matching, name_digest
from churnsift.core.targets import TARGET_TYPES
from churnsift.core.targets.base import TargetType

Kind = Literal["number", "category", "date", "text"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal[".", ","]
TaskName = Literal["classification", "regression", "uplift"]
_SPLITS = ("split_column", "split_date", "split_group")
_OPPOSITES = {"keep": "drop", "drop": "keep", "age": "calendar", "calendar": "age"}


class ReadingOptions(Options):
    """The options for reading any file, including one to score. `None` means "work it out"."""

    wanted: ClassVar[dict[str, str]] = {"as_of": "a date with the year first, such as 2025-06-30"}

    query: str | None = option(None, "With a database's URL: a SELECT, or a table's name.")
    sheet: str | None = option(None, "The sheet, or the file in a zip archive.")
    separator: str | None = option(None, "What stands between cells.")
    encoding: str | None = option(None, "Such as utf-8 or cp1252.")
    header_row: int | None = option(None, "The row of names, from 1; 0 for none.")
    kinds: dict[str, Kind] = option({}, "By column: number, category, date or text.")
    date_order: DateOrder | None = option(None, "How to read 01/02/2024.")
    decimal: DecimalMark | None = option(None, "The decimal mark.")
    missing: tuple[str, ...] = option((), "More spellings of a blank.")
    not_missing: tuple[str, ...] = option((), "Spellings that are real values.")
    keep_rows: bool = option(False, "Keep rows that look like totals, units or notes.")
    keep_case: bool = option(False, "Keep 'Yes' and 'yes' apart.")
    as_of: str | None = option(None, "The file's own date, for ages and inactive days.")

    @field_validator("as_of", mode="before")
    @classmethod
    def _is_a_date(cls, value: Any) -> str | None:
        return None if value is None else str(date.fromisoformat(str(value).strip()[:10]))


class ScoringOptions(ReadingOptions):
    """The options for a file to score. `TableOptions` has each of these too."""

    positive: tuple[str, ...] = option((), "A value of this file's label that means churned.")
    keep: tuple[str, ...] = option((), "An attribute to score although it is unlike in training.")


class TreatmentOptions(Options):
    """The options that say who got a campaign's offer, and who was held back."""

    treatment: str | None = option(None, "The column that says who got the offer.")
    treated: str | None = option(None, "Its value for those who got it.")
    untreated: str | None = option(None, "Its value for those who were held back.")

    @field_validator("treated", "untreated", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, bool) else value


class TableOptions(TreatmentOptions, ReadingOptions):
    """The options for a table to fit. Column names match whatever their case and spacing."""

    target: str | None = option(None, "The label column. Guessed if not given.")
    task: TaskName = option(
        "classification", "Regression predicts a number, such as spend. A treatment implies uplift."
    )
    positive: tuple[str, ...] | str | None = option(None, "The label's value that means churned.")
    inactive_days: int | None = option(
        None, "For a date as the label: churned is more than so many days old.", ge=0
    )
    weight: str | None = option(None, "Holds how many customers each row stands for.")
    age: tuple[str, ...] = option((), "Dates to count as ages in any case, such as births.")
    calendar: tuple[str, ...] = option((), "Dates to use as they are, and not as ages.")
    identifier: str | None = option(None, "The column that names customers.")
    keep: tuple[str, ...] = option((), "Columns to use although they would be left out.")
    drop: tuple[str, ...] = option((), "Columns to leave out.")

    split_column: str | None = option(None, "Holds train, validation and test.")
    split_date: str | None = option(None, "Train on the oldest rows by this date.")
    split_group: str | None = option(None, "Keep rows with one value together.")
    split_rows: bool = option(False, "Treat every row as another customer, although some repeat.")
    horizon: int | None = option(None, "The days that the label looks ahead.", ge=0, le=100_000)
    seed: int = option(0, "The random seed of the split and the folds.")
    validation_share: float = option(0.2, "The share of rows that guide choices.")
    test_share: float = option(0.2, "The share of rows that only judge the result.")

    @model_validator(mode="before")
    @classmethod
    def _with_implied_task(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Take the task that another option implies, as a treatment does uplift."""
        for kind in TARGET_TYPES.values():
            if given := [name for name in kind.implied_by if values.get(name) is not None]:
                if values.get("task", kind.task) not in (
                    kind.task,
                    cls.model_fields["task"].default,
                ):
                    text = f"That is for {kind.task}, and not for {values['task']}. Leave one out."
                    raise OptionError(text, given[0], "task")
                return values | {"task": kind.task}
        return values

    @field_validator("positive")
    @classmethod
    def _unwrap_single(cls, value: Any) -> Any:
        """Store a single value as a string, and no values as None."""
        return next(iter(value), None) if isinstance(value, tuple) and len(value) < 2 else value

    @property
    def target_type(self) -> TargetType:
        """The kind of label that `task` asks for."""
        return TARGET_TYPES[self.task]

    @property
    def positives(self) -> tuple[str, ...]:
        """`positive` as a tuple."""
        return (self.positive,) if isinstance(self.positive, str) else self.positive or ()

    def changes_for(self, remedy: Option) -> dict[str, Any]:
        """The new value of each field that applying a remedy changes.

        A remedy for a list, such as `keep`, adds to that list, and removes its columns from the
        opposite one, such as `drop`.
        """
        name, value = remedy
        before = getattr(self, name)
        if isinstance(before, dict):
            return {name: before | value}
        if type(self).model_fields[name].default != ():
            return {name: value}
        added = value if isinstance(value, tuple) else (value,)
        changes: dict[str, Any] = {name: tuple(dict.fromkeys([*before, *added]))}
        if opposite := _OPPOSITES.get(name):
            changes[opposite] = tuple(item for item in getattr(self, opposite) if item not in added)
        if name in ("keep", "drop"):
            changes |= {
                job: None for job in ("identifier", "weight") if getattr(self, job) in added
            }
        return changes

    def dropped_among(self, names: Iterable[str]) -> list[str]:
        """The columns in `names` that `drop` lists, by name or by digest."""
        digests = set(map(name_digest, self.drop))
        return [name for name in names if name_digest(name) in digests] if digests else []

    def naming_dropped(self, names: Iterable[str]) -> Self:
        """Undo `hiding_dropped`: turn the digests in `drop` back into the matching `names`.

        A digest is discarded if it matches no column, or a column that is kept or is the label, the
        weight or the identifier.
        """
        if not (digests := [name for name in self.drop if name.startswith(DIGEST)]):
            return self
        wanted = [*self.keep, *filter(None, [self.target, self.weight, self.identifier])]
        by_digest = {
            name_digest(name): name
            for name in names
            if name_digest(name) in digests and not matching(name, wanted)
        }
        splits = {way: by_digest.get(n, n) for way in _SPLITS if (n := getattr(self, way))}
        plain = [name for name in self.drop if name not in digests]
        return self.replace(drop=(*plain, *by_digest.values()), **splits)

    def hiding_dropped(self) -> Self:
        """Replace the names of dropped columns by digests, so that the options can be shared."""

        def stays(name: str) -> bool:
            return not matching(name, self.drop)

        kinds = {name: kind for name, kind in self.kinds.items() if stays(name)}
        dates = {way: tuple(filter(stays, getattr(self, way))) for way in ("age", "calendar")}
        splits = {w: name_digest(n) for w in _SPLITS if (n := getattr(self, w)) and not stays(n)}
        return self.replace(drop=tuple(map(name_digest, self.drop)), kinds=kinds, **dates, **splits)

    def applying(self, remedy: Option) -> Self:
        """These options with a remedy applied."""
        return self.replace(**self.changes_for(remedy))


READING_OPTIONS = tuple(ReadingOptions.model_fields)
# The options that decide how a file is cut into cells.
LAYOUT = ("sheet", "separator", "encoding", "header_row", "keep_rows")
# The options that only a table to fit has, and not one that measures a campaign.
NOT_OF_A_TRIAL = (
    *("task", "age", "calendar", *_SPLITS, "split_rows"),
    *("horizon", "seed", "validation_share", "test_share"),
)
GROUP_OPTIONS = tuple(TreatmentOptions.model_fields)
DEFAULTS = TableOptions()
