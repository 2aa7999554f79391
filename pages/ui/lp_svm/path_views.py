"""The LP-SVM page's own controls, and its tables."""

from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import number
from churnsift.core.metrics.base import MEASURES, formatted
from churnsift.core.report.export.spreadsheets import to_csv
from churnsift.core.report.text.path import C2_TITLE, MOST_POINTS, exactly
from churnsift.core.study.cross_checks import solve_concave
from churnsift.pages.ui import downloads, progress, show, widgets
from churnsift.pages.ui.lp_svm.answers import View
from churnsift.pages.ui.visit.state import Visit

C2_HELP = (
    "The price of using one more attribute. Higher keeps fewer, and each step changes the set."
)


def shown_c2(visit: Visit, view: View) -> float | None:
    """The visitor's C2 or, until they set one, a C2 that gives the model on view, if any does."""
    c2 = visit.settings.c2
    return (
        view.path.within(view.asked.max_attributes).c2_for(view.result.model) if c2 is None else c2
    )


def c2_slider(visit: Visit, view: View) -> None:
    """Draw the slider for C2, on which each step gives another model.

    A C2 that was set on another path takes the place of the step that gives the same model.
    """
    path, c2 = view.path.within(view.asked.max_attributes), shown_c2(visit, view)
    standing = visit.cache.remember("c2_steps", path, lambda: dict(path.c2_steps))
    if c2 is not None and c2 not in standing:
        for step, stretch in list(standing.items()):
            if stretch.low <= c2 < stretch.high:
                standing[c2] = standing.pop(step)
    # Without a C2, the thumb waits between the values that give more and fewer attributes.
    value = (path.skipped_at(view.result.model), "none") if c2 is None else (c2, exactly(c2))
    widgets.steps(
        C2_TITLE,
        "c2",
        {step: exactly(step) for step in sorted(standing)},
        value,
        lambda new: visit.config.change(c2=new),
        unset="none",
        help=C2_HELP,
    )


def size_note(visit: Visit) -> str:
    """A sentence on what decides the count. A C2 that the user has not set decides nothing."""
    if visit.config.picked_cost is not None:
        return f"Your click caps the cost at {visit.config.picked_cost:g}."
    names = {"c2": "C2", "max_attributes": "the limit", "budget": "the budget"}
    given = [text for name, text in names.items() if getattr(visit.settings, name) is not None]
    return f"Count set by {' and '.join(given)}." if given else "C2 follows the suggested count."


def path_table(visit: Visit, view: View) -> None:
    """Draw the best set of each size as a table, with its download."""
    path = view.path
    table, metric = path.table, path.problem.settings.metric
    ranges = [
        "none" if pd.isna(low) else f"{number(low)} to {number(high)}"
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
        "Validation": [formatted(value, metric) for value in table["validation"]],
        "Attributes": [
            visit.names.joined(path.problem.names(p.model.attributes)) for p in path.points
        ],
    }
    downloads.button("Download the path", "path.csv", lambda: to_csv(table), disabled=view.stale)
    show.small_table(pd.DataFrame(readable).head(MOST_POINTS))


def concave_beside_exact(visit: Visit, view: View) -> None:
    """Draw the paper's concave approximation beside the exact answer."""
    if view.result.settings.shape == "pairs":
        show.note("The paper's approximation has no pairs. Choose Lines or Curves to compare it.")
        return
    exact, c2, seconds = view.result, shown_c2(visit, view) or 0.0, visit.settings.time_limit
    key = view.study, c2, exact.problem.rules, exact.model, seconds
    concave = progress.outcome("concave", key, partial(solve_concave, exact, c2, seconds), 0.5)
    if concave is None:
        return
    pair = {"Exact (equation 1)": exact, "Concave (equation 2)": concave}
    totals = [result.objective_at(c2) for result in pair.values()]
    scores, cap = [r.model.validation for r in pair.values()], concave.settings.max_attributes
    excess = totals[1] / totals[0] - 1
    verdict = (
        "reaches the same objective"
        if abs(excess) < 5e-5
        else f"ends {abs(excess):.2%} {'above' if excess > 0 else 'below'} this model's objective"
    )
    at = f"At C2 = {number(c2)}" if c2 else f"With at most {cap} attributes"
    show.heading(f"{at}, the paper's approximation {verdict}.")
    rows = {
        "Method": list(pair),
        "Objective": [f"{total:.6g}" for total in totals],
        **{
            f"Validation {MEASURES[measure]}": [
                formatted(s.of(measure).value, measure) for s in scores
            ]
            for measure in scores[0].shown
        },
        "Count": [len(result.attributes) for result in pair.values()],
        "Attributes": [
            visit.names.joined(r.problem.names(r.model.attributes)) for r in pair.values()
        ],
    }
    show.small_table(pd.DataFrame(rows))
    st.caption(
        "The paper replaces the count of attributes by a smooth stand-in, and stops at a local "
        "optimum. Both answers are measured here by the true objective, where lower is better."
    )
