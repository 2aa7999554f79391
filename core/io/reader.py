"""Give one column its kind and convert it, noting every repair and how it was written."""

from collections.abc import Collection, Set
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import listed
from churnsift.core.io import centuries, dates, numbers
from churnsift.core.io.blanks import BLANK, BLANK_IN_NUMBERS, na_is_a_value
from churnsift.core.io.cells import DistinctCells, as_strings
from churnsift.core.io.codes import FEW_LEVELS, are_codes, surely_text
from churnsift.core.io.conventions import Conventions
from churnsift.core.io.grid import Repair
from churnsift.core.io.numbers import matches
from churnsift.core.io.plain_numbers import plain_numbers
from churnsift.core.io.remarks import Remarks
from churnsift.core.schema.label_words import label_key, yes_or_no
from churnsift.core.schema.names import category_key, identifier_rank, words
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind
from churnsift.core.schema.respelling import respellings

# A kind, and an array that a DataFrame takes as a column. For text, the second item is instead the
# set of spellings that are blank.
Typed = tuple[Kind, Any]

_VERSION_WORDS = {"version", "release", "build", "firmware"}  # 5.2.10 is no date
_HEAD = 100


def _typical_size(values: Floats) -> float:
    """The median magnitude of the values other than zero, to two digits, from a sample."""
    sample = np.abs(values[:: 1 + len(values) // 5000])
    sample = sample[np.isfinite(sample) & (sample > 0)]
    return float(f"{np.median(sample):.2g}") if len(sample) else 0.0


def _sample(values: pa.Array) -> pa.Array:
    return values.take(np.linspace(0, len(values) - 1, min(len(values), _HEAD)).astype(int))


class Reader:
    """Reads one column, and records in `notation` how it was written.

    With `trained`, the rows are new to a model and are read as its training rows were. With
    `is_test`, they are the same file's test rows, and no value is an error or a question.
    """

    def __init__(
        self,
        remarks: Remarks,
        conventions: Conventions,
        trained: Notation | None,
        is_test: bool = False,
    ) -> None:
        options = conventions.options
        self._remarks, self._name = remarks, remarks.name
        self._conventions, self._keep_case = conventions, options.keep_case
        self._trained, self._is_test = trained, is_test
        self._missing = {text.strip().lower() for text in options.missing}
        self._not_missing = {text.strip().lower() for text in options.not_missing}
        self._blank = (BLANK | self._missing) - self._not_missing | {""}
        self._blank_in_numbers = (BLANK_IN_NUMBERS | self._missing) - self._not_missing | {""}
        self.notation = Notation()

    def _note(self, **facts: Any) -> None:
        self.notation = self.notation.replace(**facts)

    def read(self, column: pa.Array, kind: Kind | None, levels: Collection[str] | None) -> Typed:
        """Convert the column to `kind`, or else to the kind that fits.

        `levels` are the categories known to be real.
        """
        if pa.types.is_timestamp(column.type) and kind in (None, "date"):
            return "date", column.to_numpy(zero_copy_only=False)
        if pa.types.is_floating(column.type) and kind not in ("category", "text"):
            return self._from_numbers(column.to_numpy(zero_copy_only=False), kind)
        column = as_strings(column)
        if kind in (None, "number") and (values := self._plain(column, kind)) is not None:
            return self._from_numbers(values, kind)
        if kind == "text" or (kind is None and surely_text(self._name, column)):
            return "text", self._missing | {""} if kind else self._blank
        cells = DistinctCells.of(column)
        if kind == "number" and self._trained and self._trained.flag:
            cells = self._with_yes_no_as_bits(cells)
        if kind != "category" and (typed := self._numbers_or_dates(cells, kind)):
            return typed
        return self._category_or_text(cells, kind, levels)

    def _with_yes_no_as_bits(self, cells: DistinctCells) -> DistinctCells:
        texts = cells.values.filter(matches(cells.values, r"^\pL+$"))[:_HEAD].to_pylist()
        answers = {category_key(text): yes_or_no(label_key(text)) for text in texts}
        if bits := {text: str(int(yes)) for text, yes in answers.items() if yes is not None}:
            self._remarks.repairs.append(Repair("with yes as 1 and no as 0, as in training"))
        return cells.respelt(bits)

    def _plain(self, column: pa.Array, kind: Kind | None) -> Floats | None:
        """The column's numbers by the quick way, or None if it needs a closer look."""
        # In new rows, a value that can be read both ways always gets the closer look.
        trusted = (lambda: None) if self._trained else self._conventions.usual_decimal
        if not (parsed := plain_numbers(column, trusted)):
            return None
        values, mark = parsed
        has_fractions = any((v > np.floor(v)).any() for v in (values[:_HEAD], values))
        if kind is None and identifier_rank(self._name) > 1 and has_fractions:
            return None
        if mark == ",":
            self._remarks.repairs.append(numbers.DECIMAL_COMMAS)
        self._note(decimal=mark if has_fractions or mark == "," else None, worded=mark == ",")
        return values

    def _from_numbers(self, values: Floats, kind: Kind | None) -> Typed:
        """Finish a column of numbers: blank the user's missing values, and convert any dates."""
        if self._missing:
            markers = numbers.parse_numbers(pa.array(self._missing), ".").values
            markers = np.append(markers, -markers[np.isinf(markers)])
            values = np.where(np.isin(values, markers), np.nan, values)
        if kind == "date" or (kind is None and dates.are_dates_in_figures(self._name, values)):
            converted, figures = dates.dates_from_numbers(values)
            self._remarks.undated += int(np.isnat(converted).sum() - np.isnan(values).sum())
            if not np.isnan(values).all():
                self._remarks.repairs.append(Repair("as dates, from numbers", "kinds"))
                self._note(figures=figures)
            return "date", converted
        if self._trained:
            return "number", self._as_in_training(values, self._trained)
        head = values[:_HEAD]
        is_flag = all(((v == 0) | (v == 1) | np.isnan(v)).all() for v in (head, values))
        self._note(size=_typical_size(values), flag=is_flag and not np.isnan(values).all())
        return "number", values

    def _as_in_training(self, values: Floats, trained: Notation) -> Floats:
        """The values with infinities made blank, and converted to the units that training had.

        That is between 5 and 5%, if their typical size shows it, and from minutes to days.
        """
        if (infinite := np.isinf(values)).any():
            self._remarks.infinite += int(infinite.sum())
            values = np.where(infinite, np.nan, values)
        current, size = self.notation, _typical_size(values)
        if ("%" in current.signs) != ("%" in trained.signs) and size and trained.size:
            # 10 and 0.1 can each mean 10%, and are far enough apart for the size to tell.
            factor = 100 if "%" in current.signs else 0.01
            if abs(np.log(size * factor / trained.size)) < abs(np.log(size / trained.size)):
                how = "5% as 5" if factor > 1 else "5 as 5%"
                repairs = [r for r in self._remarks.repairs if r != numbers.AS_FRACTIONS]
                self._remarks.repairs = [*repairs, Repair(f"with {how}, to match training")]
                values = values * 100 if factor > 1 else values / 100
        if current.duration == "minutes" and trained.duration == "days":
            self._remarks.repairs[-1] = Repair("as days, as in training")
            values = values / 1440
        self._remarks.compare(current, trained)
        return values

    def _numbers_or_dates(self, cells: DistinctCells, kind: Kind | None) -> Typed | None:
        """The column as numbers or dates, or None if it holds neither."""
        name, filled = self._name, ~cells.among(self._blank_in_numbers)
        if not filled.any():
            if kind is None and not cells.among(self._blank | {"na"}).all():
                return None
            return self._from_numbers(np.full(len(cells.codes), np.nan), kind)
        values = cells.values.filter(filled)
        if kind != "date" and (plain := self._plain(values, kind)) is not None:
            if self._remarks.add_blanks(cells, ~filled):
                self._note(worded=True)
            return self._from_numbers(cells.spread(plain, filled), kind)
        sample = _sample(values)
        if kind is None and not matches(sample, r"\p{Nd}").any():
            return None
        undated = kind == "number" or (kind is None and _VERSION_WORDS & set(words(name)))
        if not undated and dates.share_of_dates(sample) >= (0.5 if kind is None else 0.01):
            settle = partial(self._conventions.date_order, name, self._trained, self._is_test)
            parsed, order = dates.parse_dates(values, settle)
            if not self._accept(cells, filled, np.isnat(parsed), "date", kind):
                return None
            self._note(date_order=order, worded=bool(dates.have_words(sample).mean() > 0.5))
            self._remarks.compare(self.notation, self._trained)
            return "date", cells.spread(self._with_centuries(values, parsed), filled)
        if kind != "date" and (spans := numbers.minutes(values)) is not None:
            self._remarks.repairs.append(Repair("as minutes (1:30:00 is 90)"))
            self._note(duration="minutes", worded=True)
            return self._from_numbers(cells.spread(spans, filled), "number")
        return self._numbers(cells, filled, values, kind)

    def _with_centuries(self, texts: pa.Array, parsed: np.ndarray) -> np.ndarray:
        """The parsed dates, with years of two digits moved into their century."""
        if pc.all(pc.match_like(texts, "____-__-%")).as_py():
            return parsed
        if not (short := centuries.have_short_years(texts)).any():
            return parsed
        last_year = self._trained.last_year if self._trained else None
        last_year = last_year or centuries.last_year_of(self._name, parsed[short])
        self._note(last_year=last_year)
        return centuries.in_century(parsed, short, last_year)

    def _numbers(
        self, cells: DistinctCells, filled: Flags, values: pa.Array, kind: Kind | None
    ) -> Typed | None:
        """The column as numbers that may need repair, or None if it holds codes or text."""
        name, unit, repairs = self._name, "", self._remarks.repairs
        if numbers.share_of_numbers(_sample(values)) < 0.3:
            if kind or (len(values) > FEW_LEVELS and not identifier_rank(name)):
                values, unit = numbers.without_unit(values)
            if not unit and kind is None:
                return None
        if kind is None:
            is_code, repair = are_codes(name, values, cells.counts[filled])
            if repair:
                repairs.append(repair)
            if is_code:
                return None
        settle = partial(self._conventions.decimal, name, self._trained, self._is_test)
        parsed = numbers.parse_numbers(values, settle)
        if not self._accept(cells, filled, np.isnan(parsed.values), kind or "number", kind):
            return None
        repairs += parsed.repairs
        signs = parsed.signs
        if unit:
            repairs.append(Repair(f"without the unit '{unit}'"))
            signs += (numbers.unit_stem(unit),)
        self._note(decimal=parsed.mark, signs=signs, worded=True)
        return self._from_numbers(cells.spread(parsed.values, filled), kind)

    def _accept(
        self, cells: DistinctCells, filled: Flags, failed: Flags, noun: str, kind: Kind | None
    ) -> bool:
        """Whether to read the column as numbers or dates, although some cells `failed` to parse.

        If so, those cells are recorded as having become blank. `filled` marks the distinct cells
        that were parsed, and `noun` is "number" or "date". If the column must be of a given `kind`
        and most cells fail, this raises a TableError.
        """
        name, counts = self._name, cells.counts[filled]
        lost, strays = int(counts[failed].sum()), cells.values.filter(filled).filter(failed)
        if kind and lost > max(counts.sum() / 2, 3) and not self._is_test:
            raise TableError(
                f"'{name}' should hold {noun}s but has {listed(strays[:3].to_pylist())}. "
                "Correct the column, or check that it is the right one."
            )
        if lost and kind is None:
            varied = (~failed).sum() > FEW_LEVELS
            open_ended = matches(strays, r"^[<>≤≥]|\+$|^\d+ ?- ?\d+$|or more$").any()
            total = int(counts.sum())
            are_few = lost <= max(total * (0.1 if varied else 0.05), total >= 8)
            are_placeholders = varied and len(strays) <= 3 and not matches(strays, r"\d").any()
            if not (are_few or are_placeholders) or (open_ended and not varied):
                if varied and lost < counts.sum() / 2:
                    self._remarks.add(
                        "mixed-column",
                        f"'{name}' mixes {noun}s with text such as {listed(strays[:2].to_pylist())}"
                        f", so it was read as text. As {noun}s, the text would become blank.",
                        Option("kinds", {name: noun}),
                    )
                return False
        self._remarks.blanked += lost
        self._remarks.strays += strays[:3].to_pylist()
        self._remarks.add_blanks(cells, ~filled)
        return True

    def _blank_spellings(self, cells: DistinctCells, levels: Collection[str] | None) -> Set[str]:
        if levels is not None:
            return (self._blank | ({"na"} - self._not_missing)) - set(map(category_key, levels))
        if "na" in self._not_missing or na_is_a_value(self._name, cells.lowered[:300].to_pylist()):
            return self._blank
        return self._blank | {"na"}

    def _category_or_text(
        self, cells: DistinctCells, kind: Kind | None, levels: Collection[str] | None
    ) -> Typed:
        spellings = self._blank_spellings(cells, levels)
        blank = cells.among(spellings)
        self._remarks.add_blanks(cells, blank)
        distinct, rows = int((~blank).sum()), int(cells.counts[~blank].sum())
        if kind is None and (distinct > max(20, rows / 2) or distinct == rows >= 8):
            return "text", spellings
        level_of = respellings(levels) if levels else {}
        if level_of and (is_respelt := cells.among(set(level_of)) & ~blank).any():
            first = int(is_respelt.argmax())
            spelt, level = cells.values[first].as_py(), level_of[cells.lowered[first].as_py()]
            self._remarks.repairs.append(Repair(f"as in training: '{spelt}' is '{level}'"))
            cells = cells.respelt(level_of)
        fold = not self._keep_case and (identifier_rank(self._name) < 3 or kind is not None)
        values, merged = cells.as_category(blank, fold)
        self._remarks.merged |= merged
        return "category", values
