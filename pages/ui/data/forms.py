"""The Data page's forms. Each proposes a change, which is then tried."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Notice, Option
from churnsift.core.data.options import Kind, TableOptions
from churnsift.core.data.splits import names_parts
from churnsift.core.data.table import Table
from churnsift.pages.ui import help as helps
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.data.role_editor import with_role
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.visit.state import Visit

Amend = Callable[..., None]  # takes options as keywords
AUTOMATIC = "automatic"
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
FEWEST_GROUPS = 10
WAYS = ("By date", "By customer", "As a column says")
WARNINGS = ("leak", "suspect", "repeated-customers", "duplicate-rows", "encoding")  # notices' codes
_BUTTONS = {
    "keep": "Use it anyway",
    "drop": "Leave it out",
    "split_group": "Split by customer",
    "encoding": "Read it as Western European",
}
_ANSWERS = {
    "target": "Which column says who churned?",
    "positive": "Which value means churned?",
    "sheet": "Which sheet holds the customers?",
    "decimal": "Which is the decimal mark?",
    "date_order": "Which comes first in dates?",
}


class SplitBy(NamedTuple):
    split_date: str | None = None
    split_group: str | None = None
    split_column: str | None = None

    @property
    def title(self) -> str:
        ways = (f"{way}: {column}" for way, column in zip(WAYS, self, strict=True) if column)
        return "; ".join(ways) or "At random"


def _plain(values: Sequence[str]) -> dict[str, str]:
    return {value: value for value in values}


def _set(amend: Amend, name: str, value: Any) -> None:
    amend(**{name: None if value == "" else value})


def refusal(visit: Visit) -> None:
    """Why the last proposal was not loaded, with the means to mend it."""
    place = st.container()  # also when empty, so that what follows keeps its own place
    if visit.refused is None:
        return
    upload, error = visit.refused
    kept = f" '{visit.table.name}' is still loaded." if visit.table else ""
    asks = isinstance(error, Question) and error.option in _ANSWERS and error.choices

    def amend(**options: Any) -> None:
        visit.propose((visit.proposed or upload).replace(**options))

    with place:
        sheet = f", sheet '{upload.options.sheet}'" if upload.options.sheet else ""
        text = error.notice.text if asks else on_page(error.notice)
        show.note(f"{upload.name}{sheet}: {text}{kept}", "warning" if asks else "error")
        if asks and isinstance(error, Question):
            label, answer = _ANSWERS[error.option], partial(_set, amend, error.option)
            widgets.select(label, "reply", _plain(error.choices), None, answer, width=420)
        if visit.upload and upload.content is visit.upload.content:
            # The edit may have been made far down the page.
            toast = partial(st.toast, "That change was not made. The top of the page says why.")
            visit.remember("refusal", visit.refused, toast)
            widgets.button("Leave it as it was", "cancel", partial(setattr, visit, "refused", None))
        else:
            with st.expander("Read this file differently"):
                reading(upload.options, amend, (), "retry")
                target, change = upload.options.target or "", partial(_set, amend, "target")
                widgets.field(st.text_input, "Label column", "retry_target", target, change)


def warning(visit: Visit, notice: Notice) -> None:
    """With a button that applies its remedy, if that leaves nothing to choose."""
    (option, value), options = next(iter(notice.remedies), Option("")), visit.options
    if value is None or (option == "split_group" and (options.split_date or options.split_column)):
        show.note(notice, "warning")
        return

    def apply() -> None:
        if option not in ("keep", "drop"):
            visit.amend(**{option: value})
        elif upload := visit.proposed or visit.upload:
            visit.propose(with_role(upload, value, "attribute" if option == "keep" else "ignored"))

    with st.container(horizontal=True, vertical_alignment="center"):
        show.note(notice.text, "warning")
        widgets.button(_BUTTONS[option], f"remedy_{option}_{value}", apply)


def reading(
    options: TableOptions, amend: Amend, sheets: Sequence[str], prefix: str = "read"
) -> None:
    def option(name: str) -> tuple[Any, Callable[[Any], None]]:
        return getattr(options, name), partial(_set, amend, name)

    def optional(label: str, name: str, choices: Mapping[str, str]) -> None:
        value, change = option(name)
        listed: dict[str | None, str] = {None: AUTOMATIC}
        listed.update(choices.items())
        listed.setdefault(value, value)
        widgets.select(label, f"{prefix}_{name}", listed, value, change)

    with st.container(horizontal=True):
        if len(sheets) > 1:
            optional("Sheet", "sheet", _plain(sheets))
        optional("Separator", "separator", SEPARATORS)
        optional("Decimal mark", "decimal", {".": "point", ",": "comma"})
        optional("Dates", "date_order", _plain(["day-first", "month-first"]))
        name, (value, change) = f"{prefix}_encoding", option("encoding")
        widgets.field(st.text_input, "Encoding", name, value or "", change, placeholder=AUTOMATIC)
        name, rows = f"{prefix}_header_row", (0, 10_000)
        value, change = option("header_row")
        widgets.number("Header row", name, value, change, rows, True, placeholder=AUTOMATIC)
    with st.container(horizontal=True):
        look: dict[str, Any] = {"accept_new_options": True, "placeholder": "Type a value"}
        for name, label in (
            ("missing", "Also read as blank"),
            ("not_missing", "Never read as blank"),
        ):
            widgets.multiselect(label, f"{prefix}_{name}", (), *option(name), **look)
    for name, label in (
        ("keep_rows", "Keep rows that look like totals or notes"),
        ("keep_case", "Keep categories apart that differ only in case or spacing"),
    ):
        widgets.field(st.checkbox, label, f"{prefix}_{name}", *option(name))


def _splits(table: Table, kinds: Mapping[str, Kind]) -> list[SplitBy]:
    """Each way with each column that could serve it, the likeliest first."""
    names = [column.name for column in table.columns if column.role != "target"]
    identifiers = [column.name for column in table.columns if column.role == "identifier"]
    categories = table.frame[names].select_dtypes("category")
    distinct = table.frame[names].iloc[:: 1 + len(table.frame) // 5000].nunique()
    return [
        SplitBy(),
        *(SplitBy(split_date=name) for name in names if kinds[name] == "date"),
        *(SplitBy(split_group=name) for name in identifiers),
        *(
            SplitBy(split_column=name)
            for name, values in categories.items()
            if names_parts(values.cat.categories[:20])
        ),
        *(
            SplitBy(split_date=name)
            for name in names
            if kinds[name] == "number" and distinct[name] > 2
        ),
        *(SplitBy(split_group=name) for name in names if distinct[name] >= FEWEST_GROUPS),
    ]


def _values(label: pd.Series, positive: str) -> list[str]:
    common = label.value_counts().index[:30]
    return [positive, *(f"{v:g}" if isinstance(v, float) else str(v) for v in common)]


def label_and_split(visit: Visit, table: Table) -> None:
    options, target = table.options, table.target
    kinds = visit.loaded.sheet.kinds if visit.loaded else {}
    names = _plain([column.name for column in table.columns])
    widgets.select("Label column", "target", names, target, partial(_set, visit.amend, "target"))
    values = visit.remember(
        "label values", None, lambda: _plain(_values(table.frame[target], table.positive))
    )
    widgets.select(
        "Value that means churned",
        "positive",
        values,
        table.positive,
        lambda value: visit.amend(target=target, positive=value),
    )
    used = SplitBy(options.split_date, options.split_group, options.split_column)
    ways = visit.remember("splits", None, lambda: [*_splits(table, kinds), used])
    widgets.select(
        "Split",
        "split",
        {way.title: way.title for way in ways},
        used.title,
        lambda title: visit.amend(**next(way for way in ways if way.title == title)._asdict()),
        help=helps.SPLIT,
    )
    if not used.split_column:
        for name, label in (("validation_share", "Validation share"), ("test_share", "Test share")):
            share = getattr(options, name)
            limits = {"min_value": min(share, 0.05), "max_value": max(share, 0.4), "step": 0.05}
            change = partial(_set, visit.amend, name)
            widgets.field(st.slider, label, name, share, change, **limits, format="percent")
    if not (used.split_column or used.split_date):
        widgets.number("Seed", "seed", options.seed, partial(_set, visit.amend, "seed"), (0, 2**31))
