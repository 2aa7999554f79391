"""The Path tab: the feature path, the score by count, and which attributes are in."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from itertools import islice

import plotly.graph_objects as go
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.wording import number
from churnsift.core.report.charts import path_charts
from churnsift.core.report.charts.feature_path_chart import drawn, feature_path_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.text import sentences
from churnsift.core.report.text.influence import FeaturePath
from churnsift.core.schema.display import Names
from churnsift.core.session.tuning import c1_setting
from churnsift.core.study.side_by_side import AtC1, across_c1
from churnsift.pages.ui import progress, show, widgets
from churnsift.pages.ui.lp_svm import marks
from churnsift.pages.ui.lp_svm.answers import View, answers_of
from churnsift.pages.ui.lp_svm.marks import Still
from churnsift.pages.ui.lp_svm.path_views import shown_c2
from churnsift.pages.ui.visit.state import Visit

HEIGHT, LOWEST = 350, 270  # so that the feature path ends where a screen of 1280 by 720 does
WIDTH, LETTER = 940, 6.2  # of the page there, and of its text
HEADLINE = 98  # letters in a line of the headline
OVERLAY_HELP = "When C1 moves, the last curve stays as a ghost. This keeps the last five."
AXES = {"count": "Count", "c2": "C2", "c1": "C1"}


def _chooser(visit: Visit, view: View) -> Callable[[int], None]:
    """Make the action for a click on the path: it changes the settings to give the clicked point.

    The action keeps only each point's limit and C2, since it may outlive the path.
    """
    path, drawn_for = view.path, view.asked
    even, cap = path.problem.rules.even, view.study.settings.max_attributes
    points = [(p.limit, path.c2_for(p.model)) for p in path.points[: path.reach(view.result.model)]]

    def choose(position: int) -> None:
        limit, c2 = points[position]
        # A C2 gives this point only on this path, and C1 may have moved just before the click.
        now = visit.config.asked
        same_path = drawn_for.replace(
            c2=now.c2, max_attributes=now.max_attributes, budget=now.budget
        )
        if c2 is not None and same_path == now:
            visit.config.change(c2=c2, max_attributes=cap)
        elif even:
            visit.config.change(c2=None, max_attributes=max(int(limit), 1))
        else:
            visit.config.change(c2=None)
            visit.config.picked_cost = limit

    return choose


def _height(view: View, names: Names) -> int:
    """The charts' height in pixels. It shrinks as the headline, attributes and notes above grow."""
    result = view.result
    chips = sum(LETTER * len(names(name)) + 28 for name in result.attributes)
    notes = [n.text for n in result.cautions(test=False) if n.code != "no-signal"]
    lines = [math.ceil(LETTER * len(text) / WIDTH) for text in (*notes, result.rules_note) if text]
    wraps = len(sentences.headline(result, False, names)) // HEADLINE
    return max(
        HEIGHT - 31 * int(chips // WIDTH) - 28 * wraps - sum(14 + 22 * n for n in lines), LOWEST
    )


def _still(visit: Visit, name: str, key: Hashable, draw: Callable[[], go.Figure]) -> Still:
    """A figure that is made again only when `key` or the display names change."""
    return visit.cache.remember(f"{name} figure", (key, visit.names.key), lambda: Still(draw()))


def _draw(
    visit: Visit, view: View, steps: FeaturePath, place: int | None, choose: Callable[[int], None]
) -> None:
    colours, height = attribute_colours(view.result.table), _height(view, visit.names)
    draw = partial(feature_path_figure, steps, colours, height=height, shown=visit.names)
    widgets.chart(figure := _still(visit, "weights", (steps, height), draw), "weights", choose)
    dimming = marks.dimming("weights", drawn(steps), view.result.attributes)
    marks.show("weights", marks.band("weights", figure, place), dimming)


def _against_c2(visit: Visit, view: View) -> None:
    path, model = view.path.within(view.asked.max_attributes), view.result.model
    reach, values = path.reach(model), list(path.c2_steps)[::-1]
    steps = visit.cache.remember("by_c2", (path, reach), partial(path.by_c2, reach))
    _draw(visit, view, steps, steps.place_of(model), lambda k: visit.config.change(c2=values[k]))


def _against_c1(visit: Visit, view: View) -> None:
    result = view.result
    key = result.settings.replace(c1=None, time_limit=1).model_dump_json()
    by_c1: dict[float, AtC1] = visit.cache.remember("by_c1", key, dict)

    def work(control: Control) -> None:
        for point in across_c1(result, control):
            by_c1[point.c1] = point

    job = visit.jobs.ensure("by_c1", (key, id(by_c1)), work)
    progress.wait(job, 0.5)
    running, known = not job.done, sorted(by_c1.copy().values(), key=lambda point: point.c1)
    values, models = [point.c1 for point in known], [point.model for point in known]
    c1 = result.problem.svm.c1
    with st.container():
        if known:
            ticks, proven = list(map(number, values)), [point.proven for point in known]
            steps = FeaturePath("C1", ticks, models, proven, view.path.influences.table(models))
            _draw(
                visit,
                view,
                steps,
                values.index(c1) if c1 in values else None,
                lambda k: visit.config.change(c1=c1_setting(values[k], result.table)),
            )
    progress.follow(job, changed=lambda: len(by_c1) > len(known), was_running=running)


def _feature_path(visit: Visit, view: View) -> None:
    name, axis, change = visit.choices.preference("path_axis", "count", AXES)
    with show.row(wrap=False, key="path_title"):
        is_off = axis == "c2" and shown_c2(visit, view) is None
        detail = "no C2 here gives this set" if is_off else "names stand where they enter"
        show.heading("Feature path", detail)
        with st.container(width=190):
            look = {"label_visibility": "collapsed"}
            widgets.segments("Feature path against", name, AXES, axis, change, **look)
    if axis != "c1":
        visit.jobs.clear("by_c1")
    if axis == "count":
        path, model = view.path, view.result.model
        reach = path.reach(model)
        steps = visit.cache.remember("by_count", (path, reach), partial(path.by_count, reach))
        _draw(visit, view, steps, steps.place_of(model), _chooser(visit, view))
    else:
        (_against_c2 if axis == "c2" else _against_c1)(visit, view)


def _scores(visit: Visit, view: View) -> None:
    with show.row(wrap=False, key="score_title"):
        show.heading("Score by count")
        with st.container(width=165):
            keeps = widgets.stored_field(
                st.toggle, "Overlay C1s", "keep_curves", False, help=OVERLAY_HELP
            )
    path, model, earlier_paths = (
        view.path,
        view.result.model,
        answers_of(visit, view.result.table).earlier_paths,
    )
    earlier_paths, suggests = (
        earlier_paths if keeps else earlier_paths[-1:],
        not view.asked.fixes_size,
    )
    how = _height(view, visit.names), tuple(earlier_paths), path.reach(model), suggests
    draw = partial(path_charts.accuracy_figure, path, None, *how)
    figure = _still(visit, "accuracy", (path, how), draw)
    widgets.chart(figure, "accuracy", _chooser(visit, view))
    score = model.validation.of(view.asked.metric).value
    marks.show("accuracy", marks.ring("accuracy", figure, path.position(model), score))


def charts(visit: Visit, view: View) -> None:
    """Draw the Path tab."""
    left, right = st.columns([1.65, 1], gap="small")
    with left:
        _feature_path(visit, view)
    with right:
        _scores(visit, view)
    st.caption(
        "Influence is the standard deviation of an attribute's part of "
        f"{view.result.formula.scale.noun}, for numbers, categories and curves alike. Click a "
        "point to choose its model. Hollow points are not proven yet. The blue band is the 95% "
        f"interval. {view.asked.target_type.wording.PATH_NOTE}".strip()
    )
    show.heading("Which attributes are in", "the best set can swap attributes as it grows")
    path, colours = view.path, attribute_colours(view.result.table)
    sets = dict(islice(path.sets.items(), reach := path.reach(view.result.model)))
    draw = partial(
        path_charts.membership_figure, sets, path.limit_title, colours, shown=visit.names
    )
    figure = _still(visit, "membership", (path, reach), draw)
    widgets.chart(figure, "membership", _chooser(visit, view))
    marks.show("membership", marks.band("membership", figure, path.position(view.result.model)))
