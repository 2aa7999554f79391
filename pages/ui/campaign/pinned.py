"""The kept, pinned and loaded models, side by side."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from churnsift.core.base.wording import number
from churnsift.core.metrics import METRICS, Measure
from churnsift.core.report import sentences
from churnsift.core.workflow.models import LONGEST_NAME, NamedModel
from churnsift.pages.ui import show, widgets
from churnsift.pages.ui.visit.state import Visit

IN_A_ROW = 4


def _measures(model: NamedModel) -> Sequence[Measure]:
    return ("mae", "r2") if model.is_regression else METRICS


def _facts(model: NamedModel, names: dict[str, str], measures: list[Measure]) -> dict[str, str]:
    c1: float | None
    if result := model.result:
        table, c1 = result.table.name, result.task.svm.c1
        settings, certificate = result.settings, result.selection.certificate
    else:
        final = model.final
        assert final
        table, c1 = f"{final.origin.name} (from a model file)", final.settings.c1
        settings, certificate = final.settings, final.certificate
    facts = {
        "Table": table,
        "Label": model.target,
        "Method": f"{settings.method}, {'not ' * (not certificate.proven)}proven",
        "Model": f"{settings.loss}, {settings.shape}",
        "C1": number(c1) if c1 else "the default",
    }
    for metric in measures:
        text = "not in a model file" if metric in _measures(model) else ""
        if result and text:
            estimate = result.model.validation.of(metric)
            interval = sentences.interval(estimate, metric).replace(" ", "\N{NO-BREAK SPACE}")
            text = f"{sentences.score(estimate.value, metric)} ({interval})"
        facts[f"{sentences.title(metric)}, validation rows"] = text
    facts["Attributes"] = str(len(model.attributes))
    # The space keeps an attribute named "Table" apart from the row above.
    return facts | {f"{shown} ": "●" * (name in model.attributes) for name, shown in names.items()}


def _card(visit: Visit, model: NamedModel) -> None:
    models, is_kept, key = visit.models, model is visit.models.kept, model.key
    look = {"max_chars": LONGEST_NAME, "label_visibility": "collapsed"}
    rename = partial(models.rename, model)
    widgets.field(st.text_input, "Name", f"name_{key}", model.name, rename, **look)
    with st.container(horizontal=True):
        widgets.button(
            "Kept" if is_kept else "Keep", f"keep_{key}", partial(models.keep, model), is_kept
        )
        with st.popover("Remove", type="tertiary", key=f"removing_{key}"):
            remove = partial(models.remove, model)
            widgets.button("Remove this model for good", f"remove_{key}", remove)


def pinned(visit: Visit) -> None:
    models = list(visit.models)
    st.caption("Type over a name to change it. The kept model is the one in use.")
    for start in range(0, len(models), IN_A_ROW):
        for place, model in zip(st.columns(IN_A_ROW), models[start:], strict=False):
            with place:
                _card(visit, model)
    names = {name: visit.names(name) for model in models for name in model.attributes}
    measures = list(dict.fromkeys(own for model in models for own in _measures(model)))
    table = pd.DataFrame([_facts(model, names, measures) for model in models]).T.reset_index()
    table.columns = ["", *(f"{m.name}{' (kept)' * (m is visit.models.kept)}" for m in models)]
    show.small_table(table)
    st.caption(
        "Press Pin on the LP-SVM or Bilevel page to add one. Where the intervals overlap widely, "
        "prefer the model with fewer attributes. A bilevel model was chosen on validation rows, so "
        "its scores here are optimistic."
    )
