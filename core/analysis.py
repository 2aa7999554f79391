"""The workflow for a notebook: read a table, fit it, look at it, keep the model."""

import os
from typing import Any

import plotly.graph_objects as go

from churnsift.core.base.errors import InputError
from churnsift.core.charts import path_charts
from churnsift.core.charts.effect_charts import effect_figure
from churnsift.core.charts.palette import attribute_colours
from churnsift.core.charts.score_charts import confusion_figure, roc_figure
from churnsift.core.data.load import load_table
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.source import Source
from churnsift.core.data.table import Table
from churnsift.core.model.saved import SavedModel
from churnsift.core.report import scores, sentences
from churnsift.core.report.path import PathTables
from churnsift.core.report.summary import summary
from churnsift.core.selection.methods import Run
from churnsift.core.settings import Settings
from churnsift.core.workflow.final_model import fit_final_model
from churnsift.core.workflow.study import Result, run_study
from churnsift.core.workflow.workers import open_pool


class Analysis:
    """What `fit` returns."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def __repr__(self) -> str:
        proof = sentences.proof(self._result.selection.certificate)
        return f"{sentences.headline(self._result, test=True)} {proof}"

    @property
    def attributes(self) -> list[str]:
        return self._result.attributes

    def summary(self) -> dict[str, Any]:
        """What `churnsift fit --json --path` prints."""
        return summary(self._result, path=True)

    def figures(self) -> dict[str, go.Figure]:
        """The dashboard's Plotly figures, by name. Confusion and ROC are of the test rows."""
        result = self._result
        model, table, colours = result.model, result.table, attribute_colours(result.table)
        roc = scores.roc_table(model.fit.scores(result.test_rows.x), result.test_rows.y)
        figures = {
            "confusion": confusion_figure(result.test),
            "roc": roc_figure(roc, result.test),
        }
        if result.selection.path:
            path = PathTables(result.task, result.selection.path)
            figures["accuracy"] = path_charts.accuracy_figure(path, model)
            figures["membership"] = path_charts.membership_figure(path, model, colours)
            if result.settings.method == "lp-svm":
                c2 = result.settings.c2 or path.c2_for(model)
                figures["weights"] = path_charts.weights_figure(path, model, c2, colours)
        for term in result.formula.terms:
            values = table.frame[term.name].iloc[table.split.train]
            figures[f"effect: {term.name}"] = effect_figure(term, values, colours[term.name])
        return {name: go.Figure(figure.to_dict()) for name, figure in figures.items()}

    def keep(self, base_rate: float | None = None) -> SavedModel:
        """The model to put to work: refitted on training and validation rows, and calibrated."""
        return fit_final_model(self._result, base_rate)


def read_table(source: Source, **options: Any) -> Table:
    """Read a path, bytes or a data frame. The options are those of `churnsift inspect`."""
    return load_table(source, TableOptions.checked(**options))


def fit(
    source: Source | Table,
    *,
    auto: bool = False,
    stability: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Analysis:
    """Do what `churnsift fit` does, with its options as keywords."""
    reading = {key: options.pop(key) for key in TableOptions.model_fields if key in options}
    settings = Settings.checked(**options)
    if not isinstance(source, Table):
        source = load_table(source, TableOptions.checked(**reading), require=settings.require)
    elif reading:
        raise InputError(f"The table is read already. Give {', '.join(reading)} to read_table.")
    with open_pool(jobs, scheduler) as pool:
        run = Run(pool=pool, whole_path=True)
        return Analysis(
            run_study(source, settings.replace(seed=source.options.seed), run, auto, stability)
        )


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    return SavedModel.load(path)
