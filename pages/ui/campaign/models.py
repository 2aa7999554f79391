"""The kept model's own scores and charts, and the pinned models beside it."""

from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import number
from churnsift.core.charts.model_charts import gains_figure, lift_figure, reliability_figure
from churnsift.core.metrics import METRICS
from churnsift.core.model.scoring import Scored
from churnsift.core.report import effects, final_model, scores, sentences
from churnsift.core.workflow.result import Result
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.campaign.inputs import Kept
from churnsift.pages.ui.model_views import identity
from churnsift.pages.ui.visit.state import Visit


def quality(chosen: Kept, new: Scored | None) -> None:
    """`new` holds the customers of another file, if one is open."""
    model, calibration = chosen.model, chosen.model.calibration
    parts = final_model.evidence_of(model)
    if new and new.realised:
        parts = {final_model.TEST: model.test, "This file": new.realised}
    show.heading(final_model.headline(model))
    figures = {
        "Gains": gains_figure(parts, calibration.base_rate),
        "Lift": lift_figure(parts, calibration.base_rate),
        "Reliability": reliability_figure(parts, calibration.shift),
    }
    for column, (title, figure) in zip(st.columns(3), figures.items(), strict=True):
        with column:
            show.heading(title)
            show.chart(figure, title.lower())
    show.small_table(scores.score_table({"Test": model.test.scores}))
    st.caption(
        f"Refitted on {model.origin.rows:,} training and validation rows, so these scores differ a "
        "little from the selector's. Risks and the cut-off come from out-of-fold scores: each of "
        f"those rows scored by a fit that left it out. {final_model.cut_off_sentence(model)} "
        "Brackets and bars are 95% intervals."
    )
    show.note(sentences.proof(model.certificate), "good" if model.certificate.proven else "info")
    rows = [
        (term.name, effects.describe(term, final_model.value_range(model, term)))
        for term in model.formula.terms
    ]
    table = pd.DataFrame(rows, columns=["Attribute", "Effect"])
    if new:
        table["Drift in this file (0.1 is notable)"] = [
            f"{index:.2f}: {change or 'none beyond chance' if index >= 0.1 else 'stable'}"
            for _, index, change in new.drift.itertuples(index=False)
        ]
    show.small_table(table)


def _facts(result: Result, names: list[str]) -> dict[str, str]:
    settings, found = result.settings, result.model.validation
    facts = {
        "Table": result.table.name,
        "Method": f"{settings.method}, {'not ' * (not result.selection.certificate.proven)}proven",
        "Model": f"{settings.loss}, {settings.shape}, C1 {number(result.task.svm.c1)}",
    }
    for metric in METRICS:
        estimate = found.of(metric)
        facts[f"{sentences.title(metric)}, validation rows"] = (
            f"{sentences.score(estimate.value, metric)} ({sentences.interval(estimate, metric)})"
        )
    facts["Attributes"] = str(len(result.attributes))
    # The space keeps an attribute named "Table" apart from the row above.
    return facts | {f"{name} ": "●" * (name in result.attributes) for name in names}


def pinned(visit: Visit) -> None:
    results = list({identity(r): r for r in [*visit.pinned, *filter(None, [visit.kept])]}.values())
    if not visit.pinned:
        show.note("Press Pin on the LP-SVM or Bilevel page to compare a few models here.")
        return
    names = list(dict.fromkeys(name for result in results for name in result.attributes))
    letters = dict(zip("ABCDEFGHIJ", results, strict=False))
    columns = {
        f"{letter}{' (kept)' * (result is visit.kept)}": _facts(result, names)
        for letter, result in letters.items()
    }

    def keep(result: Result) -> None:
        before, visit.kept = visit.kept, result
        if before and all(identity(before) != identity(other) for other in visit.pinned):
            visit.pin(before)

    def unpin(result: Result) -> None:
        visit.pinned = [other for other in visit.pinned if identity(other) != identity(result)]

    with st.container(horizontal=True):
        for letter, result in letters.items():
            if result is not visit.kept:
                # Named after the model, since the letters shift when one is unpinned.
                widgets.button(f"Keep {letter}", f"keep_{id(result)}", partial(keep, result))
                widgets.button(
                    f"Unpin {letter}",
                    f"unpin_{id(result)}",
                    partial(unpin, result),
                    type="tertiary",
                )
    show.small_table(pd.DataFrame(columns).reset_index(names=""))
    st.caption(
        "Where the intervals overlap widely, prefer the model with fewer attributes. A bilevel "
        "model was chosen on validation rows, so its scores here are optimistic."
    )
