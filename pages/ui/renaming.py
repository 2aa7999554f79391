"""The tables in which the user gives columns and values their display names."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import exact
from churnsift.core.model.base import Model
from churnsift.core.model.bins import MOST_LEVELS, MOST_VALUES, Bins
from churnsift.core.model.formula import Levels
from churnsift.core.schema.display import LONGEST
from churnsift.core.table.table import Table
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.state import Visit


def _editor(visit: Visit, name: str, column: str | None, shown: dict[str, str]) -> None:
    """Draw the editor of the columns' display names or, given a `column`, of its values'."""
    real, heading = tuple(shown), "Column" if column is None else "Value"

    def edit(cells: widgets.Edits) -> None:
        for (row, _), text in cells.items():
            renamed, value = (real[row], None) if column is None else (column, real[row])
            visit.display_names = visit.display_names.naming(renamed, value, text or "")

    widgets.editor(
        name,
        pd.DataFrame({heading: real, "Shown as": list(shown.values())}, dtype=object),
        edit,
        (column, real),
        disabled=[heading],
        height=min(38 + 33 * len(real), 500),
        column_config={"Shown as": st.column_config.TextColumn(max_chars=LONGEST)},
    )


def _rename(visit: Visit, columns: Sequence[str], values_of: Callable[[str], list[str]]) -> None:
    names = visit.names
    st.caption(
        "Double-click a name to change it, or empty it for the tidied one. Pages, the report and "
        "the slides use these names. SQL, JSON and messages about the file keep the real ones."
    )
    left, right = st.columns(2, gap="large")
    with left:
        _editor(visit, "column_names", None, {column: names(column) for column in columns})
    with right:
        column = widgets.stored_select("Values of", "named_column", {c: c for c in columns})
        if values := values_of(column):
            _editor(visit, "value_names", column, {v: names.value(column, v) for v in values})
        else:
            st.caption("This column has too many values to name.")


def of_table(visit: Visit, table: Table) -> None:
    """Draw the editors of display names for a table's columns and values."""

    def values_of(name: str) -> list[str]:
        counts = table.frame[name].value_counts()
        if table.frame[name].dtype.kind == "f":
            return [exact(v) for v in sorted(counts.index)] if len(counts) <= MOST_VALUES else []
        is_category = table.frame[name].dtype == "category"
        return sorted(map(str, counts.index[:MOST_LEVELS])) if is_category else []

    ordered = sorted(table.columns, key=lambda c: (c.role != "attribute", c.kind != "category"))
    names = [c.name for c in ordered if c.role != "target"]
    if table.target_type.wording.NAMES_LABEL:
        names.append(table.target)
    _rename(visit, names, values_of)


def of_model(visit: Visit, model: Model, bins: Mapping[str, Bins]) -> None:
    """Draw the editors of display names for a model's attributes and values."""

    def values_of(name: str) -> list[str]:
        if isinstance(term := model.formula.terms[model.attributes.index(name)], Levels):
            return sorted(level for level in term.levels if level not in term.rare)
        only = bins[name].only if name in bins and term.kind == "number" else ()
        return [exact(value) for value in only if value is not None]

    _rename(visit, model.attributes, values_of)
