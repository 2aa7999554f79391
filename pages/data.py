"""Data: load a table, and check how it was understood."""

from functools import partial

import streamlit as st

from churnsift.core.base.wording import counted
from churnsift.core.report.charts import style
from churnsift.core.report.charts.effect_charts import average_figure, distribution_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.schema import limits
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.uploads import Upload
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.profile import profile
from churnsift.core.table.table import Table
from churnsift.pages.ui import arrival, frame, renaming, show, widgets
from churnsift.pages.ui.data import databases, fixes, forms, role_editor, sidebar, work
from churnsift.pages.ui.records import form as records
from churnsift.pages.ui.visit import link, state, visitors

PREVIEW_ROWS = 200
STEPS = {
    "1. Check the table": (
        "The label, identifiers and leaks are found for you. Change what is wrong."
    ),
    "2. Choose attributes": "Move two sliders on LP-SVM, or let Bilevel search on held-out rows.",
    "3. Weigh the evidence": "Compare runs other methods on the same rows, with intervals.",
    "4. Put it to work": "Campaign gives a call list and slides. Present is for the room.",
}
visit = state.current()


def demo_button(key: str, primary: bool = False) -> None:
    """Draw a button that loads a demo and goes to LP-SVM."""

    def open_demo() -> None:
        link.open_demo(visit, key)
        visit.navigation.go_to("lp_svm")

    look = "primary" if primary else "secondary"
    widgets.button(DEMOS[key].title, f"demo_{key}", open_demo, type=look)


def profiles(table: Table) -> None:
    """Draw one column's distribution, and the label's average across its values."""
    columns = {column.name: column for column in table.columns if column.role != "target"}
    ordered = sorted(columns, key=lambda name: columns[name].role != "attribute")
    name = widgets.stored_select("Column", "profile_column", forms.plain(ordered), width=420)
    column, summary = columns[name], profile(table, name)
    show.heading(
        name,
        f"{column.kind}, {counted(column.missing, 'blank')}; charts show training and validation "
        "rows",
    )
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(distribution_figure(summary), "distribution")
    with right:
        colour = attribute_colours(table).get(name, style.MUTED)
        show.chart(average_figure(summary, colour), "profile")


def columns_tab(table: Table) -> None:
    """Draw the editor of the columns' roles and kinds."""
    st.caption("Double-click a role or a kind to change it.")
    role_editor.roles(visit, table)


def reading_tab(upload: Upload, table: Table) -> None:
    """List how the file was read, with the controls to read it differently."""
    show.lines(table.typed_notices)
    if isinstance(upload.content, bytes) and not (upload.demo or table.recipe) and visit.loaded:
        forms.reading(upload.options, visit.pending.amend, visit.loaded.grid.sheets)


def preview_tab(table: Table) -> None:
    """Draw the table's first rows."""
    st.dataframe(table.frame.iloc[:PREVIEW_ROWS, :200], hide_index=True, placeholder="")


if visit.is_building:
    records.page(visit)
    frame.end_page()

table, upload = visit.table, visit.upload
with st.container():
    databases.deliver(
        visit, lambda name, file: visit.pending.propose(Upload(name, file, TableOptions()))
    )

if table is None or upload is None:
    show.headline("Which few columns of your customer table predict churn?")
    st.write(
        "Give churnsift one row a customer, with a column that says who left, or a number such as "
        "their value. It finds the best few attributes, proves that no others fit better, and says "
        "how far to trust them. Your table goes nowhere else."
    )
    forms.refusal(visit)
    left, right = st.columns([3, 2], gap="large")
    with left:
        show.heading("Upload your table")
        label = f"CSV, Excel or Parquet, as exported; up to {limits.MAX_ROWS:,} rows"
        work.table_uploader(visit, label)
        with st.container(horizontal=True):
            records.open_button(visit, "No churn column? Build from dated records")
            databases.button(visit)
            work.open_button(visit)
            work.earlier_work(visit)
            if visit.models or visit.draft:
                work.save_button(visit)
            if visit.pending.refused or visitors.register.of(arrival.owner()):
                work.forget_button(visit)
            work.sign_out_button()
        st.caption(work.holding())
    with right:
        show.heading("Or try a demo")
        for position, (key, demo) in enumerate(DEMOS.items()):
            demo_button(key, primary=position == 0)
            st.caption(demo.description)
        records.demo_button(visit)
        st.caption("Three made-up files of accounts, monthly usage and complaints.")
    st.divider()
    show.cards(STEPS)
    frame.end_page()

with st.sidebar:
    for draw in (sidebar.label, sidebar.treatment, sidebar.split, sidebar.meanings):
        with st.container():  # so that a control that comes or goes moves no later one's place
            draw(visit, table)

rows, split, wording = len(table.frame), table.split, table.target_type.wording
who = f"{rows:,} customers"
if (people := table.people()) < rows:
    who = f"{rows:,} rows of {counted(people, 'customer')}"
if table.weights is not None and table.weights.sum() < rows:  # the weights are shares
    who = f"{rows:,} weighted rows"
elif table.weights is not None:
    who = f"{rows:,} rows for {table.weights.sum():,.0f} customers"
show.headline(wording.table_headline(table, who, visit.names))
forms.refusal(visit)
left_out = counted(len(table.columns) - len(table.attributes) - 1, "column")
figures = [show.Figure("Attributes", f"{len(table.attributes):,}", f"{left_out} left out")]
parts = {"Training": split.train, "Validation": split.validation, "Test": split.test}
for name, part in parts.items():
    figures.append(
        show.Figure(f"{name} rows", f"{len(part):,}", wording.describe_rows(table, part))
    )
show.figures(figures)
with st.container():  # one place, however many notes: the role table must keep its own
    fixes.table_notices(visit, table)
    if omission := link.omission(visit):
        show.note(omission)
with st.container(horizontal=True):
    widgets.page_button("Find the attributes", "lp_svm", type="primary")
    with st.popover("Load another table", key=f"another_{hash(upload.name)}"):  # then closes
        st.caption("Models stay. This table's roles, rules and searches go to Earlier work.")
        work.table_uploader(visit, "CSV, Excel or Parquet")
        records.open_button(visit)
        for key in DEMOS:
            demo_button(key)
    databases.button(visit)
    work.save_button(visit)
    work.open_button(visit)
    work.earlier_work(visit)
    work.forget_button(visit)
    work.sign_out_button()
show.aside(f"{work.holding()} {work.contents(visit)}")


widgets.tabs(
    {
        "Columns": partial(columns_tab, table),
        "How it was read": partial(reading_tab, upload, table),
        "Names": partial(renaming.of_table, visit, table),
        "Profile": partial(profiles, table),
        "Preview": partial(preview_tab, table),
    },
    "data_tab",
)
