"""The Data page's forms. Each proposes a change, which the page then tries to load."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnsift.core.data.table import Table
from churnsift.core.errors import Question
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import show, state
from churnsift.pages.ui.controls import bound
from churnsift.pages.ui.flags import as_controls
from churnsift.pages.ui.proposals import propose
from churnsift.pages.ui.state import Upload

AUTOMATIC = "automatic"
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_ANSWERS = {
    "target": "Which column says who churned?",
    "positive": "Which value means churned?",
    "sheet": "Which sheet holds the customers?",
    "decimal": "Which is the decimal mark?",
    "date_order": "Which comes first in dates?",
}


def refusal() -> None:
    """Why the last proposal was not loaded, with the means to mend it."""
    if not st.session_state.get("refused"):
        return
    upload, error = st.session_state["refused"]
    visit = state.current()
    kept = f" '{visit.table.name}' is still loaded." if visit.table else ""
    asks = isinstance(error, Question) and error.option in _ANSWERS and error.choices
    show.note(f"{upload.name}: {as_controls(str(error))}{kept}", "warning" if asks else "error")
    if asks:
        key = f"answer_{error.option}"
        st.selectbox(
            _ANSWERS[error.option],
            error.choices,
            index=None,
            width=420,
            **bound(key, None, lambda value: propose(upload, **{error.option: value})),
        )
    if visit.upload is None or upload.content is not visit.upload.content:
        with st.expander("Read this file differently"):
            reading(upload, (), "retry")
            st.text_input(
                "Label column",
                **bound(
                    "retry_target",
                    upload.options.target or "",
                    lambda name: propose(upload, target=name or None),
                ),
            )


def _optional(
    label: str,
    upload: Upload,
    name: str,
    options: Sequence[Any],
    prefix: str,
    shown: Callable[[Any], str] = str,
) -> None:
    value = getattr(upload.options, name)
    st.selectbox(
        label,
        list(dict.fromkeys([AUTOMATIC, *options, value or AUTOMATIC])),
        format_func=lambda option: option if option == AUTOMATIC else shown(option),
        **bound(
            f"{prefix}_{name}",
            value or AUTOMATIC,
            lambda new: propose(upload, **{name: None if new == AUTOMATIC else new}),
        ),
    )


def reading(upload: Upload, sheets: Sequence[str], prefix: str = "read") -> None:
    options = upload.options

    def field(
        name: str, value: Any, convert: Callable[[Any], Any] = lambda new: new
    ) -> dict[str, Any]:
        return bound(f"{prefix}_{name}", value, lambda new: propose(upload, **{name: convert(new)}))

    with st.container(horizontal=True):
        if len(sheets) > 1:
            _optional("Sheet", upload, "sheet", sheets, prefix)
        _optional(
            "Separator",
            upload,
            "separator",
            list(SEPARATORS),
            prefix,
            lambda s: SEPARATORS.get(s, s),
        )
        _optional(
            "Decimal mark",
            upload,
            "decimal",
            [".", ","],
            prefix,
            {".": "point", ",": "comma"}.__getitem__,
        )
        _optional("Dates", upload, "date_order", ["day-first", "month-first"], prefix)
        st.text_input(
            "Encoding",
            placeholder=AUTOMATIC,
            **field("encoding", options.encoding or "", lambda new: new or None),
        )
        st.number_input(
            "Header row",
            0,
            10_000,
            None,
            placeholder=AUTOMATIC,
            **field("header_row", options.header_row),
        )
    with st.container(horizontal=True):
        for name, label in (
            ("missing", "Also read as blank"),
            ("not_missing", "Never read as blank"),
        ):
            values = list(getattr(options, name))
            st.multiselect(
                label,
                values,
                accept_new_options=True,
                placeholder="Type a value",
                **field(name, values, tuple),
            )
    st.checkbox("Keep rows that look like totals or notes", **field("keep_rows", options.keep_rows))
    st.checkbox(
        "Keep categories apart that differ only in case or spacing",
        **field("keep_case", options.keep_case),
    )


def label_and_split(upload: Upload, table: Table) -> None:
    options, frame = upload.options, table.frame
    names = [column.name for column in table.columns]
    st.selectbox(
        "Label column",
        names,
        **bound("target", table.target, lambda name: propose(upload, target=name)),
    )
    values = state.current().remember(
        "label values", None, lambda: _values(frame[table.target], table.positive)
    )
    st.selectbox(
        "Value that means churned",
        values,
        **bound("positive", table.positive, lambda value: propose(upload, positive=value)),
    )
    ways = {
        "random": "At random",
        "split_date": "By date",
        "split_group": "By customer",
        "split_column": "As a column says",
    }
    cleared = dict.fromkeys(list(ways)[1:])
    used = next((way for way in cleared if getattr(options, way)), "random")

    def choose(way: str) -> None:
        if way == "random":
            propose(upload, **cleared)

    st.session_state.setdefault(f"way_{id(upload.content)}", used)
    key = f"way_{id(upload.content)}"
    way = st.selectbox(
        "Split",
        list(ways),
        format_func=ways.__getitem__,
        help=helps.SPLIT,
        key=key,
        on_change=lambda: choose(st.session_state[key]),
    )
    if way != "random":
        st.selectbox(
            "Column",
            names,
            index=None,
            placeholder="Choose the column",
            **bound(
                "split_by",
                getattr(options, way),
                lambda name: propose(upload, **cleared | {way: name}),
            ),
        )
    if way != "split_column":
        for name, label in (("validation_share", "Validation share"), ("test_share", "Test share")):
            st.slider(
                label,
                0.05,
                0.4,
                step=0.05,
                format="percent",
                **bound(
                    name,
                    getattr(options, name),
                    partial(_propose_one, upload, name),
                ),
            )
    if way in ("random", "split_group"):
        st.number_input(
            "Seed", 0, 2**31, **bound("seed", options.seed, lambda seed: propose(upload, seed=seed))
        )


def _propose_one(upload: Upload, name: str, value: Any) -> None:
    propose(upload, **{name: value})


def _values(label: pd.Series, positive: str) -> list[str]:
    common = label.value_counts().index[:30]
    return list(
        dict.fromkeys([positive, *(f"{v:g}" if isinstance(v, float) else str(v) for v in common)])
    )
