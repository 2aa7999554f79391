"""The table of columns, in which roles and kinds can be changed."""

from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.data.table import Table
from churnsift.pages.ui.proposals import propose
from churnsift.pages.ui.state import Upload


def roles(upload: Upload, table: Table) -> None:
    columns, key = table.columns, f"roles_{id(table)}_{id(st.session_state.get('refused'))}"

    def edit() -> None:
        options = upload.options
        changes: dict[str, Any] = {
            "keep": options.keep,
            "drop": options.drop,
            "kinds": options.kinds,
        }
        for row, cells in st.session_state[key]["edited_rows"].items():
            name = columns[int(row)].name
            if kind := cells.get("Kind"):
                changes["kinds"] = changes["kinds"] | {name: kind}
            if role := cells.get("Role"):
                changes |= {
                    way: tuple(n for n in changes[way] if n != name) for way in ("keep", "drop")
                }
                changes |= {"identifier": None} if options.identifier == name else {}
                if role in ("target", "identifier"):
                    changes[role] = name
                else:
                    changes["keep" if role == "attribute" else "drop"] += (name,)
        propose(upload, **changes)

    rows = [(c.name, c.role, c.kind, c.missing, c.reason) for c in columns]
    pick = st.column_config.SelectboxColumn
    st.data_editor(
        pd.DataFrame(rows, columns=["Column", "Role", "Kind", "Blanks", "Why"]),
        key=key,
        on_change=edit,
        hide_index=True,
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
