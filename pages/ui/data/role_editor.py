"""The table of columns, in which roles and kinds can be changed."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.base.errors import InputError
from churnsift.core.session.uploads import Upload
from churnsift.core.table.table import Table
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit.state import Visit


def _undecided(upload: Upload, name: str) -> dict[str, Any]:
    """The options `keep` and `drop` without this column."""
    lists = {"keep": upload.options.keep, "drop": upload.options.drop}
    return {way: tuple(other for other in names if other != name) for way, names in lists.items()}


def with_role(upload: Upload, name: str, role: str) -> Upload:
    """The upload with options that give this column this role."""
    options, changes = upload.options, _undecided(upload, name)
    changes |= {job: None for job in ("identifier", "weight") if getattr(options, job) == name}
    if role in ("target", "identifier"):
        changes[role] = name
    else:
        changes["keep" if role == "attribute" else "drop"] += (name,)
    leaks = upload.leaks | {name} if role == "leak" else upload.leaks - {name}
    return replace(upload.replace(**changes), leaks=leaks)


def with_weight(upload: Upload, name: str) -> Upload:
    """The upload with this column as the rows' weight."""
    return upload.replace(weight=name, **_undecided(upload, name))


def roles(visit: Visit, table: Table) -> None:
    """Draw the editable table of the columns, with their roles and kinds."""
    names, target = tuple(column.name for column in table.columns), table.target

    def edit(cells: widgets.Edits) -> None:
        for (row, heading), value in cells.items():
            if (upload := visit.pending.latest) is None or not value:
                continue
            if heading == "Kind":
                visit.pending.amend(kinds=upload.options.kinds | {names[row]: value})
            elif names[row] == target:
                text = f"'{target}' is the label. Make another column the target first."
                visit.pending.refused = upload, InputError(text)
            else:
                visit.pending.propose(with_role(upload, names[row], value))

    rows = [(c.name, c.role, c.kind, c.missing, c.reason) for c in table.columns]
    pick = st.column_config.SelectboxColumn
    widgets.editor(
        "roles",
        pd.DataFrame(rows, columns=["Column", "Role", "Kind", "Blanks", "Why"]),
        edit,
        names,
        height=min(36 + 33 * len(rows), 760),
        disabled=["Column", "Blanks", "Why"],
        column_config={
            "Column": st.column_config.TextColumn(width=220),
            "Role": pick(
                options=["attribute", "ignored", "leak", "identifier", "target"],
                required=True,
                width=95,
            ),
            "Kind": pick(options=["number", "category", "date", "text"], required=True, width=90),
            "Blanks": st.column_config.NumberColumn(width=65),
            "Why": st.column_config.TextColumn(width=440),
        },
    )
