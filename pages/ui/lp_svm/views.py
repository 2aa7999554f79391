"""What the LP-SVM page has around the explorer."""

from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.control import Control
from churnsift.core.base.wording import number
from churnsift.core.metrics.base import MEASURES, formatted
from churnsift.core.report.explorer.lp_svm import PlaneExplorer
from churnsift.core.report.export.explorer import to_html
from churnsift.core.report.export.spreadsheets import to_csv
from churnsift.core.report.text.path import MOST_POINTS
from churnsift.core.study.cross_checks import solve_concave
from churnsift.core.study.plane import BEFORE_PROOFS
from churnsift.core.study.result import Result
from churnsift.pages.ui import downloads, progress, show, widgets
from churnsift.pages.ui.lp_svm.answers import View
from churnsift.pages.ui.visit.state import Visit

DOWNLOAD_HELP = (
    "The sliders and pictures as one page that works offline. It holds no customer rows."
)


def offer(visit: Visit) -> None:
    """Offer the C1 and C2 of an address that named no table."""
    if prices := visit.config.offered:
        named = " and ".join(f"{name.upper()} = {number(price)}" for name, price in prices.items())
        with show.row():
            show.note(f"The address had {named}, perhaps for another table. That is not in force.")
            widgets.button("Use that here", "take_offer", lambda: visit.config.change(**prices))
            widgets.button("Dismiss", "drop_offer", prices.clear, type="tertiary")


def download_explorer(visit: Visit, view: View, model: Result, explorer: PlaneExplorer) -> None:
    """Draw the button that gives the explorer, at its present position, as one HTML file."""
    at = explorer.position(visit.config)

    def make() -> str:
        explorer.complete(view.asked, Control().within(view.asked.time_limit), BEFORE_PROOFS)
        return to_html(explorer, at, model, Control())

    look = {"disabled": view.stale, "help": DOWNLOAD_HELP, "width": "stretch"}
    downloads.button("Download the explorer", "explorer.html", make, **look)


def all_sets(visit: Visit, view: View) -> None:
    """Draw the best set of each size as a table, and offer the paper's other method."""
    path = view.path.within(visit.config.cap)
    table, metric = path.table, path.problem.settings.metric
    ranges = [
        "none" if pd.isna(low) else f"{number(low)} to {number(high)}"
        for low, high in zip(table["c2_from"], table["c2_to"], strict=True)
    ]
    is_shown = pd.Series([p.model.attributes == view.result.model.attributes for p in path.points])
    readable = {
        path.limit_title: table["limit"].map("{:g}".format) + is_shown.map({True: " ●", False: ""}),
        # A set that is the best at some C2 is the best of its size, before the path shows that.
        "Proven": table["proven"].mask(is_shown & view.result.selection.certificate.proven, "yes"),
        "Objective": table["objective"].map("{:.6g}".format),
        "Best for C2": ranges,
        "Validation": [formatted(value, metric) for value in table["validation"]],
        "Attributes": [
            visit.names.joined(path.problem.names(p.model.attributes)) for p in path.points
        ],
    }
    with show.row():
        detail = "● is on view; proven means that no set of that size fits the training rows better"
        show.heading("The best set at each size", detail)
        downloads.button(
            "Download the path", "path.csv", lambda: to_csv(table), disabled=view.stale
        )
    show.small_table(pd.DataFrame(readable).head(MOST_POINTS))
    concave = partial(_concave_beside_exact, visit, view)
    widgets.fold("The paper's concave method", "concave_open", concave)


def _concave_beside_exact(visit: Visit, view: View) -> None:
    """Draw the paper's concave approximation beside the exact answer."""
    if view.result.settings.shape == "pairs":
        show.note("The paper's approximation has no pairs. Choose Lines or Curves to compare it.")
        return
    exact, c2, seconds = view.result, visit.settings.c2, visit.settings.time_limit
    if c2 is None:  # take one that gives the model on view, if any does
        c2 = view.path.within(view.asked.max_attributes).c2_for(exact.model) or 0.0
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
