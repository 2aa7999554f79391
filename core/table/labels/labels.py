"""Find the label's column and read it. The target type knows how its kind of label is written."""

from dataclasses import dataclass, replace

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.io.columns import WholeColumns
from churnsift.core.schema.names import find_column, identifier_rank
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.labels.target import Target

MOST_CLASSES = 20  # a column with more values is no churn label


@dataclass(frozen=True, eq=False)
class Label:
    """A label as read, with an entry for every row of the file."""

    target: Target
    outcomes: Flags | Floats
    labelled: Flags  # the rows that have an outcome
    notices: tuple[Notice, ...] = ()
    treated: Flags | None = None  # in a trial; the other labelled rows are its control group


def find_label(columns: WholeColumns, options: TableOptions, taken: set[str]) -> Label:
    """Read the label that the options name, or else guess one that is not among the `taken`."""
    labels = options.target_type.labels
    if options.target is None:
        name = labels.guess_column(columns, [n for n in columns.names if n not in taken], options)
    else:
        name = find_column(options.target, columns.names, "target")
    if name in columns.uncalculated and columns[name].nunique() < 2:
        raise TableError(
            f"The label '{name}' has formulas that were never calculated. Open the file in a "
            "spreadsheet, and save it again."
        )
    label = labels.read(columns[name], options)
    if label.labelled.all():
        return label
    text = f"Set aside {counted(int((~label.labelled).sum()), 'row')} with no value in '{name}'."
    return replace(label, notices=(*label.notices, Notice("unlabelled-rows", text)))


def number_columns(columns: WholeColumns, names: list[str]) -> tuple[str, ...]:
    """The columns that could be a number to predict, the last column first."""
    typed = (columns.get(name) for name in reversed(names) if not identifier_rank(name))
    numbers = (cells for cells in typed if cells is not None and cells.dtype.kind == "f")
    return tuple(str(cells.name) for cells in numbers if cells.nunique() > MOST_CLASSES)
