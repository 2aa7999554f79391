"""Collect what the user must be told about how one column was read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.cells import DistinctCells, look_alikes
from churnsift.core.io.grid import Repair
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind


@dataclass
class Remarks:
    """One column's repairs and lost values, gathered over its training and its test rows."""

    name: str
    repairs: list[Repair] = field(default_factory=list)
    blanked: int = 0  # cells of other text among numbers or dates
    strays: list[str] = field(default_factory=list)  # examples of that text
    undated: int = 0  # numbers in a date column that gave no date
    infinite: int = 0
    merged: dict[str, str] = field(default_factory=dict)  # the level of each merged spelling
    _blanks: int = 0
    _spellings: set[str] = field(default_factory=set)
    _others: list[Notice] = field(default_factory=list)

    def add(self, code: str, text: str, *remedies: str | Option) -> None:
        """Add a notice about this column."""
        self._others.append(Notice(code, text, *remedies, column=self.name))

    def add_blanks(self, cells: DistinctCells, blank: Flags) -> bool:
        """Count the blanks that are spelt out, such as "N/A", and return whether there are any."""
        if not blank.any():
            return False
        spelt = blank & (pc.binary_length(cells.typed).to_numpy() > 0)
        self._blanks += int(cells.counts[spelt].sum())
        self._spellings.update(cells.values.filter(spelt).to_pylist())
        return bool(spelt.any())

    def compare(self, current: Notation, trained: Notation | None) -> None:
        """Note where new rows differ from the training rows in date order or decimal mark."""
        if trained is None:
            return
        if current.date_order and trained.date_order not in (None, current.date_order):
            self.repairs.append(Repair(f"{current.date_order}, unlike in training"))
        if current.decimal == "." and trained.decimal == ",":
            self.repairs.append(Repair("with decimal points, unlike in training"))

    def notices(self, kind: Kind, levels: list[str]) -> Iterator[Notice]:
        """The column's notices, without its repairs, which `type_columns` reports by kind."""
        name, notice = f"'{self.name}'", partial(Notice, column=self.name)
        yield from self._others
        if self.blanked:
            text = f"{counted(self.blanked, 'cell')} with other text became blank"
            shown = listed(list(dict.fromkeys(self.strays))[:3])
            yield notice("blanked", f"{name} is a {kind}, so {text}: {shown}.", "kinds")
        if self._blanks:
            shown = " or ".join(f"'{t}'" if t else "spaces" for t in sorted(self._spellings)[:4])
            text = f"{name} has {counted(self._blanks, 'blank')} written as {shown}."
            remedies = ["not_missing"] if any(self._spellings) else []
            yield notice("blanks", text, *remedies)
        if self.undated:
            yield notice("blanked", f"{name}: {counted(self.undated, 'number')} gave no date.")
        if self.infinite:
            text = f"{name}: {counted(self.infinite, 'infinite value')} became blank."
            yield notice("blanked", text)
        if self.merged:
            spelt, level = next(iter(self.merged.items()))
            yield notice(
                "merged-spellings",
                f"{name}: merged {counted(len(self.merged), 'spelling')} that differed in case or "
                f"spacing, such as '{spelt}' with '{level}'.",
                Option("keep_case", True),
            )
        if alike := look_alikes(levels):
            yield notice(
                "similar-spellings",
                f"{name} has both '{alike[0]}' and '{alike[1]}'. They were kept apart: "
                "correct the file if they are the same.",
            )
