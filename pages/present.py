"""Present: one large picture with one control, for a projector."""

import streamlit as st

from churnsift.pages.ui import frame, show, state

table, visit = frame.need_table(), state.current()
frame.need_solver()

from churnsift.core.control import Control
from churnsift.core.report import story
from churnsift.core.report.palette import attribute_colours
from churnsift.core.selection.methods import Run
from churnsift.core.study import run_study

SEARCH_SECONDS = 4.0  # good sets come at once, and an audience will not wait for their proof
STYLE = """<style>
/* The theme's grey fades on a projector. */
.st-key-story text { fill: currentColor !important; fill-opacity: 1 !important; }
.cs-footnote { font-size: 1.15rem; }
</style>"""

kept = visit.kept if visit.kept and visit.kept.table is table else None
asked = kept.settings if kept else visit.settings
wanted = len(kept.attributes) if kept else asked.max_attributes
most = max(story.MOST_ATTRIBUTES, len(asked.require))
settings = asked.but(
    method="lp-svm", c2=None, max_attributes=most, costs={}, budget=None, time_limit=SEARCH_SECONDS
)


def prepare(control: Control) -> tuple[list[story.Scene], int]:
    """The best set of each count, with the kept model at its own, and the count to start at."""
    if kept and kept.task.rules.even and len(kept.selection.path) >= most:
        result = kept
    else:
        result = run_study(table, settings, Run(control, whole_path=True))
    path = result.selection.path
    models = [point.model for point in path if point.limit <= most]
    if kept and len(kept.attributes) <= most:
        models.append(kept.model)
    start = wanted or len(result.task.pick(path).model.attributes)
    return story.scenes(table, result.task, models), start


job = visit.jobs.ensure("present", (settings, kept, wanted), prepare)
if not job.wait(0.5) or job.value is None:
    show.headline("Nothing to present." if job.error else "Getting the picture ready…")
    show.watch(job, "present")
    if job.done and not job.error:
        st.rerun()
    st.stop()

scenes, start = job.value
if not scenes:
    show.headline("No attribute tells who will leave. Try other settings on the LP-SVM page.")
    st.stop()

colours = attribute_colours(table)
figure = story.story_figure(scenes, start, story.contacted_share(table), colours)
st.plotly_chart(figure, key="story", config={"displayModeBar": False})
footnote = (
    "An attribute is one thing that we know about a customer. Measured on "
    f"{len(table.split.validation):,} customers whom the model did not learn from."
)
if kept and kept.settings.method.startswith("bilevel") and len(kept.attributes) <= most:
    footnote += f" They did help to pick the set of {len(kept.attributes)}, which flatters it."
st.html(f'{STYLE}<p class="cs-footnote">{footnote}</p>')
shown = {name for scene in scenes for name in scene.names}
if suspects := [c.name for c in table.attributes if c.suspect and c.name in shown]:
    show.note(f"{' and '.join(suspects)} may be known only after a customer has left.", "warning")
