"""What is to be said of one column, gathered over its training and its test rows."""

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
    name: str
    repairs: list[Repair] = field(default_factory=list)
    lost: int = 0  # cells of other text among numbers or dates
    strays: list[str] = field(default_factory=list)
    undated: int = 0
    infinite: int = 0
    merged: dict[str, str] = field(default_factory=dict)
    _blanks: int = 0
    _spellings: set[str] = field(default_factory=set)
    _others: list[Notice] = field(default_factory=list)

    def add(self, code: str, text: str, *remedies: str | Option) -> None:
        self._others.append(Notice(code, text, *remedies, column=self.name))

    def add_blanks(self, cells: DistinctCells, blank: Flags) -> bool:
        """Tell whether any of them is more than an empty cell."""
        if not blank.any():
            return False
        spelt = blank & (pc.binary_length(cells.typed).to_numpy() > 0)
        self._blanks += int(cells.counts[spelt].sum())
        self._spellings.update(cells.values.filter(spelt).to_pylist())
        return bool(spelt.any())

    def compare(self, own: Notation, learnt: Notation | None) -> None:
        """Say where new rows are plainly written otherwise than the training rows were."""
        if learnt is None:
            return
        if own.date_order and learnt.date_order not in (None, own.date_order):
            self.repairs.append(Repair(f"{own.date_order}, unlike in training"))
        if own.decimal == "." and learnt.decimal == ",":
            self.repairs.append(Repair("with decimal points, unlike in training"))

    def notices(self, kind: Kind, levels: list[str]) -> Iterator[Notice]:
        name, notice = f"'{self.name}'", partial(Notice, column=self.name)
        yield from self._others
        if self.lost:
            text = f"{counted(self.lost, 'cell')} with other text became blank"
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
