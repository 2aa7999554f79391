"""The LP-SVM page's own controls and charts."""

import pandas as pd
import streamlit as st

from churnsift.core.report import path_figures, sentences
from churnsift.core.report.downloads import to_csv
from churnsift.core.report.palette import attribute_colours
from churnsift.core.selection import concave
from churnsift.pages.ui import controls, show
from churnsift.pages.ui import help as helps
from churnsift.pages.ui.paths import View
from churnsift.pages.ui.state import Visit


def shown_c2(visit: Visit, view: View) -> float:
    """The visitor's C2 or, until they set one, a C2 that gives the model on view or its like."""
    if visit.settings.c2 is not None:
        return visit.settings.c2
    path, model = view.path, view.result.model
    if visit.settings.fixes_size:
        return path.c2_for(model) or 0.0
    nearest = min(path.stretches, key=lambda s: abs(path.position(s.model) - path.position(model)))
    return path.c2_for(nearest.model) or 0.0


def c2_slider(visit: Visit, view: View) -> None:
    grid, value = [0.0, *view.path.c2_grid], shown_c2(visit, view)
    label = "C2, the price of an attribute"
    controls.log_slider(label, "c2", grid, value, lambda c2: visit.change(c2=c2), helps.C2)


def charts(visit: Visit, view: View) -> None:
    path, model, colours = view.path, view.result.model, attribute_colours(view.result.table)

    def select(position: int) -> None:
        point = path.points[min(position, len(path.points) - 1)]
        if (c2 := path.c2_for(point.model)) is not None:
            visit.change(c2=c2, max_attributes=path.task.settings.max_attributes)
        elif path.task.rules.even:
            visit.change(c2=None, max_attributes=max(int(point.limit), 1))
        else:
            visit.change(c2=None, budget=point.limit)

    left, right = st.columns(2, gap="medium")
    with left:
        show.heading("Score by count", "click a point to choose it; the band is the 95% interval")
        show.chart(path_figures.accuracy_figure(path, model, 290), "accuracy", select)
    with right:
        show.heading("Weights as C2 rises", "score per standard deviation")
        show.chart(
            path_figures.weights_figure(path, model, shown_c2(visit, view), colours, 290), "weights"
        )
    show.heading("Which attributes are in", "the best set can swap attributes as it grows")
    show.chart(path_figures.membership_figure(path, model, colours), "membership", select)


def path_table(view: View) -> None:
    path = view.path
    table, metric = path.table, path.task.settings.metric
    ranges = [
        "none" if pd.isna(low) else f"{sentences.number(low)} to {sentences.number(high)}"
        for low, high in zip(table["c2_from"], table["c2_to"], strict=True)
    ]
    show.heading(
        "The best set at each size", "proven means that no set fits the training rows better"
    )
    readable = {
        path.limit_title: table["limit"].map("{:g}".format),
        "Proven": table["proven"],
        "Objective": table["objective"].map("{:.6g}".format),
        "Best for C2": ranges,
        "Validation": [sentences.score(value, metric) for value in table["validation"]],
        "Attributes": table["attributes"],
    }
    st.download_button(
        "Download the path", lambda: to_csv(table), "path.csv", "text/csv", on_click="ignore"
    )
    show.small_table(pd.DataFrame(readable).head(path_figures.MOST_POINTS))


def concave_beside_exact(visit: Visit, view: View) -> None:
    exact, c2 = view.result, shown_c2(visit, view)
    task = view.path.task.asking(method="lp-svm-concave", c2=c2 or None)
    rules, cap = task.rules, max(len(exact.attributes), 1)
    if not c2 or visit.settings.max_attributes:
        task = task.capped(cap if not c2 else visit.settings.max_attributes or cap)
    job = visit.jobs.ensure(
        "concave",
        (view.run, c2, task.rules),
        lambda control: concave.solve(task, control.within(visit.settings.time_limit)).model,
    )
    job.wait(0.5)
    show.watch(job, "concave")
    if (model := job.value) is None:
        return
    pair = {"Exact (equation 1)": exact.model, "Concave (equation 2)": model}
    totals = [m.fit.objective + c2 * rules.cost_of(m.attributes) for m in pair.values()]
    excess = totals[1] / totals[0] - 1
    verdict = (
        "reaches the same objective"
        if abs(excess) < 5e-5
        else f"ends {abs(excess):.2%} {'above' if excess > 0 else 'below'} this model's objective"
    )
    at = f"At C2 = {sentences.number(c2)}" if c2 else f"With at most {cap} attributes"
    show.heading(f"{at}, the paper's approximation {verdict}.")
    rows = {
        "Method": list(pair),
        "Objective": [f"{total:.6g}" for total in totals],
        "Validation balanced accuracy": [
            f"{m.validation.balanced_accuracy.value:.1%}" for m in pair.values()
        ],
        "Validation AUC": [f"{m.validation.auc.value:.3f}" for m in pair.values()],
        "Count": [len(m.attributes) for m in pair.values()],
        "Attributes": [", ".join(task.names(m.attributes)) for m in pair.values()],
    }
    show.small_table(pd.DataFrame(rows))
    st.caption(
        "The paper replaces the count of attributes by a smooth stand-in, and stops at a local "
        "optimum. Both answers are measured here by the true objective, where lower is better."
    )
