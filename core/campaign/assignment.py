"""Read whom a campaign assigned to which group, from its lists or from one table, and find those
customers in a later file by their identifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnsift.core.base.errors import FileError, InputError, OptionError, Question, TableError
from churnsift.core.io.source import Source, name_of
from churnsift.core.model.scoring.predictions import ROW
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.names import find_column, matching
from churnsift.core.schema.options import DEFAULTS, Kind, TreatmentOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.load import open_to_score
from churnsift.core.table.roles.roles import RoleDecision, guess_role
from churnsift.core.table.treatment import (
    CALL,
    CALLED,
    HELD_BACK,
    names_a_control_group,
    treated_rows,
    treatment_column,
)

Lists = Sequence[Source] | Mapping[str, Source]  # call lists and control groups, perhaps by name
_KINDS: dict[str, Kind] = {"f": "number", "M": "date"}


@dataclass(frozen=True, eq=False)
class Assignment:
    """The rows of a table, or of all the lists, that say who got the offer."""

    marks: pd.Series  # the treatment column
    identifiers: pd.Series | None
    columns: pd.DataFrame  # the others
    files: pd.Series | None = None  # of lists: the name of the one that each row is in


def _role(cells: pd.Series, first: bool) -> RoleDecision:
    kind = "category" if cells.dtype == "category" else _KINDS.get(cells.dtype.kind, "text")
    return guess_role(str(cells.name), cells, kind, first, 1.0)


def _repeats(file: FileColumns, name: str, treatment: str) -> bool:
    """Whether a column only gives the treatment's groups again, or splits or joins them."""
    if not names_a_control_group(file, name):
        return False
    pairs = pd.concat([file.text(name), file.text(treatment)], axis=1).drop_duplicates()
    return len(pairs) == pairs.nunique(dropna=False).max()


def read_assignment(
    file: FileColumns, treatment: str, identifier: str | None, later: Sequence[str] = ()
) -> Assignment:
    """Read a file's columns. One that only repeats the treatment is left out, and one that is no
    attribute, such as a phone number, becomes text, of which only the blanks are compared. Of
    several identifiers, the finest that is among the `later` file's columns is preferred."""
    names = (n for n in file.grid.names if n != treatment and not _repeats(file, n, treatment))
    typed = file.readable(names)
    roles = {name: _role(cells, name == file.grid.names[0]) for name, cells in typed.items()}
    merits = {
        name: (typed[name].nunique() if matching(name, later) else 0, role.merit)
        for name, role in roles.items()
        if role.role == "identifier"
    }
    identifier = identifier or max(merits, key=merits.__getitem__, default=None)
    columns = {
        name: cells if roles[name].role == "attribute" or cells.nunique() < 2 else file.text(name)
        for name, cells in typed.items()
    }
    marks = file.text(treatment)
    identifiers = file.text(identifier) if identifier else None
    return Assignment(marks, identifiers, pd.DataFrame(columns, marks.index))


def _read_list(
    name: str, source: Source, options: TreatmentOptions, later: Sequence[str]
) -> Assignment:
    """Read a call list or a control group. Its first column names the customers, unless the list
    was made elsewhere and another column plainly does."""
    try:
        file = FileColumns(open_to_score(source, [options.treatment or CALL], DEFAULTS), DEFAULTS)
    except InputError as error:  # the reading options are those of the later file
        raise FileError(f"{name} cannot be read as a list. {error.notice.text}") from None
    try:
        calls = [] if options.treatment else matching(CALL, file.grid.names)
        treatment = calls[0] if calls else treatment_column(file, options)
    except (Question, TableError):
        raise TableError(
            f"{name} does not say who was called. Give it a column '{CALL}', with '{CALLED}' for "
            f"those who were, and '{HELD_BACK}' for the control group."
        ) from None
    first = None if file.grid.names[0] in (ROW, treatment) else file.grid.names[0]
    read = read_assignment(
        file, treatment, first if "probability" in file.grid.names else None, later
    )
    if read.identifiers is not None and read.identifiers.name != ROW:
        return read
    if first is None:
        raise TableError(
            f"{name} has no customers' identifiers, so they cannot be found in a later file. Put "
            "the list and its control group in one table, add their outcomes, and give only that."
        )
    return read_assignment(file, treatment, first)


def _decimals(numbers: pd.Series) -> int:
    """The most decimals that any of these numbers has. Of a few numbers, that says nothing."""
    numbers, most = numbers.dropna(), 12
    exact = (k for k in range(most) if np.allclose(numbers, numbers.round(k), 0, 1e-12))
    return next(exact, most) if numbers.nunique() > 5 else most


def _stacked(lists: Sequence[Assignment], names: Sequence[str]) -> Assignment:
    """Several lists as one, with the columns that all of them have."""

    def stack(parts: Sequence[pd.Series]) -> pd.Series:
        is_category = any(part.dtype == "category" for part in parts)
        whole = pd.concat(parts, ignore_index=True).rename(parts[0].name)
        if whole.dtype.kind == "f":  # a spreadsheet may have rounded one of the lists
            return whole.round(min(map(_decimals, parts)))
        return whole.astype("category") if is_category else whole

    shared = [name for name in lists[0].columns if all(name in one.columns for one in lists)]
    marks = stack([one.marks for one in lists])
    columns = {name: stack([one.columns[name] for one in lists]) for name in shared}
    identifiers = stack([one.identifiers for one in lists])
    files = pd.Series(np.repeat(names, [len(one.marks) for one in lists]))
    return Assignment(marks, identifiers, pd.DataFrame(columns, marks.index), files)


def read_lists(lists: Lists, options: TreatmentOptions, later: Sequence[str]) -> Assignment:
    """Read call lists and control groups as one, to be found in a file with the columns `later`.

    It always has identifiers.
    """
    if not isinstance(lists, list | tuple | Mapping):
        raise OptionError("Give the lists as a list, even if there is only one.", "lists")
    sources = list(lists.values() if isinstance(lists, Mapping) else lists)
    names = list(lists) if isinstance(lists, Mapping) else [name_of(one) for one in lists]
    if len(set(names)) < len(names):  # as with DataFrames, or files in different folders
        names = [f"{name} (list {k})" for k, name in enumerate(names, 1)]
    read = [_read_list(*one, options, later) for one in zip(names, sources, strict=True)]
    return _stacked(read, names)


def comparable_keys(*columns: pd.Series) -> list[pd.Series]:
    """Identifiers without what an export may change: their case, an apostrophe, leading zeros and
    ".0". They stay as written if that would confuse two customers."""
    exact = [column.str.strip().str.removeprefix("'") for column in columns]
    loose = [
        column.str.lower().str.replace(r"^0*(\d+?)(\.0)?$", r"\1", regex=True) for column in exact
    ]
    is_safe = all(a.nunique() == b.nunique() for a, b in zip(exact, loose, strict=True))
    return loose if is_safe else exact


def later_identifiers(later: FileColumns, listed_as: str) -> pd.Series:
    """The later file's column with the name of the lists' identifiers, or else its own."""
    names, given = later.grid.names, later.options.identifier
    alike = matching(listed_as, names) or matching(listed_as.removesuffix("_id"), names)
    if given or alike:
        return later.text(find_column(given or alike[0], names, "identifier"))
    if (identifiers := read_assignment(later, names[-1], None).identifiers) is None:
        raise TableError(
            f"The later file has no column '{listed_as}', which names the list's customers. Add "
            "it, or name the column that does.",
            "identifier",
        )
    return identifiers


def with_lists(scored: RiskScores, lists: Lists, treatment: TreatmentOptions) -> RiskScores:
    """A later file's customers, with those marked whom these call lists gave an offer."""
    if not len(lists) or scored.file is None:
        return scored
    assigned = read_lists(lists, treatment, scored.file.grid.names)
    assert assigned.identifiers is not None
    identifiers = later_identifiers(scored.file, str(assigned.identifiers.name))
    wanted, keys = comparable_keys(
        assigned.identifiers[treated_rows(assigned.marks, treatment)], identifiers
    )
    return replace(scored, on_call_list=(keys.notna() & keys.isin(wanted)).to_numpy())
