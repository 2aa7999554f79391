"""Present: one large picture with one control, for a projector."""

import streamlit as st

from churnsift.pages.ui import frame, progress, show
from churnsift.pages.ui.visit import state

table, visit = frame.need_table(), state.current()
frame.need_solver()

from churnsift.core.base.control import Control
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.charts.presentation_chart import presentation_figure
from churnsift.core.report import presentation
from churnsift.core.workflow.counts import by_count, models_by_count
from churnsift.pages.ui.lp_svm import answers
from churnsift.pages.ui.present import count_slider

STYLE = """<style>
/* The theme's grey fades on a projector. */
.st-key-picture text { fill: currentColor !important; fill-opacity: 1 !important; }
.cs-footnote { font-size: 1.15rem; }
</style>"""

if named := visit.models.kept:
    named.catch_up()
# The kept model comes with its own roles and split, also if those have changed since.
kept = named.result if named and named.is_of(visit.upload) else None
view = answers.last_view(visit, table)
table, asked = (kept.table, kept.settings) if kept else (table, visit.asked)
known = kept or (view.result if view and view.asked == asked and view.path.is_proven else None)


def prepare(control: Control) -> tuple[list[presentation.Scene], int]:
    """The best set of each count, with the visitor's model at its own, and that count."""
    own, models = models_by_count(table, asked, known, control)
    return presentation.scenes(own, models), len(own.attributes)


job = visit.jobs.ensure("present", (asked, known), prepare)
top = st.container()
if not progress.follow(job, "present", 0.5) or job.value is None:
    with top:
        show.headline("Nothing to present." if job.error else "Getting the picture ready…")
    frame.end_page()

scenes, own_count = job.value
if not scenes:
    show.headline("No attribute tells who will leave. Try other settings on the LP-SVM page.")
    frame.end_page()

counts = [len(scene.names) for scene in scenes]
opening = max((count for count in counts if count <= own_count), default=counts[0])
subject = asked.model_dump_json(), named and kept and named.key
start, count = count_slider.follow(visit, subject, counts, opening)
if kept or count != own_count:
    visit.linked = by_count(asked).replace(max_attributes=count)

colours = attribute_colours(table)
figure = presentation_figure(scenes, start, presentation.contacted_share(table), colours)
st.plotly_chart(figure, key="picture", config={"displayModeBar": False})
is_later = table.dated_by and table.split.dates is not None
learnt = "learnt" if is_later else "did not learn"
footnote = (
    "An attribute is one thing that we know about a customer. Measured on "
    f"{table.describe(table.split.validation)}"
    f"{', later than those that' if is_later else ' whom'} the model {learnt} from."
)
if kept and kept.settings.is_bilevel and own_count in counts:
    footnote += f" They did help to pick the set of {own_count}, which flatters it."
if asked.costs or asked.budget is not None:
    footnote += " Other counts ignore costs."
st.html(f'{STYLE}<p class="cs-footnote">{footnote}</p>')
if named and not kept:
    why = "is of another table" if named.result else "comes from a model file, without its table"
    show.note(f"These are the LP-SVM page's models, since the kept one, {named.name}, {why}.")
shown = {name for scene in scenes for name in scene.names}
if suspects := [c.name for c in table.attributes if c.suspect and c.name in shown]:
    show.note(f"{' and '.join(suspects)} may be known only after a customer has left.", "warning")
