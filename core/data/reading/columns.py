"""Give each column its kind and convert it, noting every repair."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.names import identifier_rank, matching, words
from churnsift.core.data.options import Kind, TableOptions
from churnsift.core.data.reading import dates, numbers
from churnsift.core.data.reading.blanks import BLANK, BLANK_IN_NUMBERS, na_is_a_value
from churnsift.core.data.reading.cells import Cells, as_strings, as_text, look_alikes
from churnsift.core.data.reading.codes import FEW_LEVELS, are_codes, surely_text
from churnsift.core.data.reading.conventions import Conventions
from churnsift.core.data.reading.grid import Grid, Repair
from churnsift.core.data.reading.numbers import matches
from churnsift.core.data.reading.plain_numbers import plain_numbers
from churnsift.core.data.reading.threads import map_columns
from churnsift.core.data.spelling import category_key

Typed = tuple[Kind, Any]  # the values are an array that a DataFrame takes as a column

_VERSION_WORDS = {"version", "release", "build", "firmware"}  # 5.2.10 is no date
_HEAD = 100


@dataclass(frozen=True)
class ColumnSpec:
    """A column to convert: to `kind`, or else to the kind that fits."""

    name: str
    cells: pa.Array
    kind: Kind | None = None
    levels: Collection[str] | None = None  # categories known to be real


def type_columns(
    grid: Grid, specs: list[ColumnSpec], options: TableOptions
) -> tuple[list[Typed], list[Notice]]:
    """The converted columns, and the notices about them."""
    conventions = Conventions(grid, options)

    def convert(spec: ColumnSpec) -> tuple[Typed, _Reader]:
        reader = _Reader(conventions, options)
        try:
            return reader.read(spec.name, spec.cells, spec.kind, spec.levels), reader
        except Question:
            if spec.kind or not any(matching(name, [spec.name]) for name in options.drop):
                raise
            return reader.read(spec.name, spec.cells, "text", None), reader

    results = map_columns(convert, specs, len(specs[0].cells) if specs else 0)
    repaired = defaultdict(list)
    for spec, (_, reader) in zip(specs, results, strict=True):
        for repair in reader.repairs:
            repaired[repair].append(spec.name)
    notices = [
        Notice("repair", f"Read {listed(names)} {how}.", *filter(None, [option]))
        for (how, option), names in repaired.items()
    ]
    notices += [notice for _, reader in results for notice in reader.notices]
    return [typed for typed, _ in results], notices


class _Reader:
    """Converts one column."""

    def __init__(self, conventions: Conventions, options: TableOptions) -> None:
        self._options = options
        self._conventions = conventions
        self._extra = {text.strip().lower() for text in options.missing}
        self._real = {text.strip().lower() for text in options.not_missing}
        self._blank = (BLANK | self._extra) - self._real | {""}
        self._blank_in_numbers = (BLANK_IN_NUMBERS | self._extra) - self._real | {""}
        self.notices: list[Notice] = []
        self.repairs: list[Repair] = []

    def _note(self, code: str, text: str, *remedies: str | Option) -> None:
        self.notices.append(Notice(code, text, *remedies))

    def read(
        self, name: str, column: pa.Array, kind: Kind | None, levels: Collection[str] | None
    ) -> Typed:
        if pa.types.is_timestamp(column.type) and kind in (None, "date"):
            return "date", column.to_numpy(zero_copy_only=False)
        if pa.types.is_floating(column.type) and kind not in ("category", "text"):
            return self._from_numbers(name, column.to_numpy(zero_copy_only=False), kind)
        column = as_strings(column)
        if kind in (None, "number") and (values := self._plain(name, column, kind)) is not None:
            return self._from_numbers(name, values, kind)
        if kind == "text" or (kind is None and surely_text(name, column)):
            return "text", as_text(column, self._extra | {""} if kind else self._blank)
        cells = Cells.of(column)
        if kind != "category" and (typed := self._measures(name, cells, kind)):
            return typed
        return self._words(name, cells, kind, levels)

    def _plain(self, name: str, column: pa.Array, kind: Kind | None) -> Floats | None:
        if not (found := plain_numbers(column, self._conventions.usual_decimal)):
            return None
        values, mark = found
        if kind is None and identifier_rank(name) > 1 and (values > np.floor(values)).any():
            return None
        if mark == ",":
            self.repairs.append(numbers.DECIMAL_COMMAS)
        return values

    def _from_numbers(self, name: str, values: Floats, kind: Kind | None) -> Typed:
        if self._extra:
            markers = numbers.parse_numbers(pa.array(self._extra), lambda _: ".").values
            markers = np.append(markers, -markers[np.isinf(markers)])
            values = np.where(np.isin(values, markers), np.nan, values)
        if kind == "date" or (kind is None and dates.are_dates_in_figures(name, values)):
            converted = dates.dates_from_numbers(values)
            if lost := int(np.isnat(converted).sum() - np.isnan(values).sum()):
                self._note("blanked", f"'{name}': {counted(lost, 'number')} gave no date.")
            self.repairs.append(Repair("as dates, from numbers", "kinds"))
            return "date", converted
        return "number", values

    def _measures(self, name: str, cells: Cells, kind: Kind | None) -> Typed | None:
        """Numbers or dates, or None if the column holds neither."""
        filled = ~cells.among(self._blank_in_numbers)
        if not filled.any():
            if kind is None and not cells.among(self._blank | {"na"}).all():
                return None
            return self._from_numbers(name, np.full(len(cells.codes), np.nan), kind)
        values, counts = cells.values.filter(filled), cells.counts[filled]
        if kind != "date" and (plain := self._plain(name, values, kind)) is not None:
            self._note_blanks(name, cells, ~filled)
            return self._from_numbers(name, cells.spread(plain, filled), kind)
        sample = values.take(np.linspace(0, len(values) - 1, min(len(values), _HEAD)).astype(int))
        if kind is None and not matches(sample, r"\p{Nd}").any():
            return None
        undated = kind == "number" or (kind is None and _VERSION_WORDS & set(words(name)))
        if not undated and dates.share_of_dates(sample) >= (0.5 if kind is None else 0.01):
            parsed = dates.parse_dates(values, partial(self._conventions.date_order, name))
            if self._accept(name, cells, filled, np.isnat(parsed), "date", kind):
                return "date", cells.spread(parsed, filled)
            return None
        if kind != "date" and (spans := numbers.minutes(values)) is not None:
            self.repairs.append(Repair("as minutes (1:30:00 is 90)"))
            return "number", cells.spread(spans, filled)
        unit = ""
        if numbers.share_of_numbers(sample) < 0.3:
            if kind or (len(values) > FEW_LEVELS and not identifier_rank(name)):
                values, unit = numbers.without_unit(values)
            if not unit and kind is None:
                return None
        if kind is None:
            keep, repair = are_codes(name, values, counts)
            if repair:
                self.repairs.append(repair)
            if keep:
                return None
        read = numbers.parse_numbers(values, partial(self._conventions.decimal, name))
        if not self._accept(name, cells, filled, np.isnan(read.values), kind or "number", kind):
            return None
        self.repairs += [*read.repairs, *([Repair(f"without the unit '{unit}'")] if unit else [])]
        return self._from_numbers(name, cells.spread(read.values, filled), kind)

    def _accept(
        self, name: str, cells: Cells, filled: Flags, failed: Flags, noun: str, kind: Kind | None
    ) -> bool:
        """Whether the values that failed are few enough to be slips, and become blanks."""
        counts = cells.counts[filled]
        lost, strays = int(counts[failed].sum()), cells.values.filter(filled).filter(failed)
        if kind and lost > max(counts.sum() / 2, 3):
            raise TableError(
                f"'{name}' should hold {noun}s but has {listed(strays[:3].to_pylist())}. "
                "Correct the column, or check that it is the right one."
            )
        if lost and kind is None:
            varied = (~failed).sum() > FEW_LEVELS
            open_ended = matches(strays, r"^[<>≤≥]|\+$|^\d+ ?- ?\d+$|or more$").any()
            total = int(counts.sum())
            slips = lost <= max(total * (0.1 if varied else 0.05), total >= 8)
            stand_ins = varied and len(strays) <= 3 and not matches(strays, r"\d").any()
            if not (slips or stand_ins) or (open_ended and not varied):
                if varied and lost < counts.sum() / 2:
                    self._note(
                        "mixed-column",
                        f"'{name}' mixes {noun}s with text such as {listed(strays[:2].to_pylist())}"
                        f", so it was read as text. As {noun}s, the text would become blank.",
                        Option("kinds", {name: noun}),
                    )
                return False
        if lost:
            self._note(
                "blanked",
                f"'{name}' is a {noun}, so {counted(lost, 'cell')} with other text became blank: "
                f"{listed(strays[:3].to_pylist())}.",
                "kinds",
            )
        self._note_blanks(name, cells, ~filled)
        return True

    def _note_blanks(self, name: str, cells: Cells, blank: Flags) -> None:
        if not blank.any():
            return
        spelt = blank & (pc.binary_length(cells.typed).to_numpy() > 0)
        if spelt.any():
            spellings = sorted(set(cells.values.filter(spelt).to_pylist()))
            shown = " or ".join(f"'{text}'" if text else "spaces" for text in spellings[:4])
            remedies = ["not_missing"] if any(spellings) else []
            count = counted(int(cells.counts[spelt].sum()), "blank")
            self._note("blanks", f"'{name}' has {count} written as {shown}.", *remedies)

    def _words(
        self, name: str, cells: Cells, kind: Kind | None, levels: Collection[str] | None
    ) -> Typed:
        spellings = set(self._blank)
        if levels is not None:
            spellings = (spellings | {"na"} - self._real) - set(map(category_key, levels))
        elif "na" not in self._real and not na_is_a_value(name, cells.lowered[:300].to_pylist()):
            spellings.add("na")
        blank = cells.among(spellings)
        self._note_blanks(name, cells, blank)
        distinct, rows = int((~blank).sum()), int(cells.counts[~blank].sum())
        mostly_distinct = distinct > max(20, rows / 2) or distinct == rows >= 8
        if kind is None and mostly_distinct:
            return "text", as_text(cells.typed.take(cells.codes), spellings)
        fold = not self._options.keep_case and (identifier_rank(name) < 3 or kind is not None)
        values, merged = cells.as_category(blank, fold)
        if merged:
            self._note(
                "merged-spellings",
                f"'{name}': merged {counted(len(merged), 'spelling')} that differed in case or "
                f"spacing, such as '{merged[0][0]}' with '{merged[0][1]}'.",
                Option("keep_case", True),
            )
        if alike := look_alikes(values.categories):
            self._note(
                "similar-spellings",
                f"'{name}' has both '{alike[0]}' and '{alike[1]}'. They were kept apart: "
                "correct the file if they are the same.",
            )
        return "category", values
