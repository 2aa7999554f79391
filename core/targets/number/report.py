"""The charts of a regression's errors, its key figures, and its HTML report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import number, percent
from churnsift.core.features.dataset import Sample
from churnsift.core.report.charts.spread import Spread, SpreadWords, histograms
from churnsift.core.report.charts.style import STAY, Chart
from churnsift.core.report.export.html import HEIGHT, render
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text import final_model, scores
from churnsift.core.schema.display import REAL, Names
from churnsift.core.study.result import Result
from churnsift.core.targets.number.charts import (
    MOST_POINTS,
    actual_figure,
    residual_figure,
    tier_figure,
)
from churnsift.core.targets.number.intervals import COVERAGE
from churnsift.core.targets.number.model import Regressor
from churnsift.core.targets.number.wording import accuracy_sentence

SPREAD_WORDS = SpreadWords(
    "by how far the model misses", [("", STAY)], ("Predicted too high", "Exact", "Too low")
)
REACH = 2.0  # of the picture's axis to each side, in standard deviations of the label


def spread(result: Result, rows: Sample) -> Spread:
    """The customers by their errors, with the tube within which an error costs nothing."""
    assert rows.units
    errors, epsilon = rows.y - result.model.fit.scores(rows.encoded), result.settings.epsilon
    heights = histograms(errors / REACH, rows.weights, [np.ones(len(errors), bool)])
    free = f"Errors within ±{number(epsilon * rows.units.spread)} are free"
    return Spread(
        heights, min(epsilon / REACH, 1.0), free if epsilon else "With ε at 0, every error counts"
    )


def error_charts(result: Result, test: bool, names: Names) -> dict[str, Chart]:
    """The predictions against the actual values, and the residuals."""
    name, rows, _ = result.held_out(test)
    assert rows.units
    predicted = rows.units.unstandardise(result.model.fit.scores(rows.encoded))
    table = pd.DataFrame(
        {"predicted": predicted, "actual": rows.units.unstandardise(rows.y), "weight": rows.weights}
    )
    which = scores.which_rows(name, rows)
    if len(table) > MOST_POINTS:
        which += ", some of them drawn"
    actual, residuals = actual_figure(table, names(result.table.target)), residual_figure(table)
    return {
        "actual": Chart("Predicted against actual", f"{which}; orange: averages", actual),
        "residuals": Chart("Residuals", "right of zero, the prediction was too low", residuals),
    }


def headline(model: Regressor, names: Names = REAL) -> str:
    """A sentence on a kept model's number of attributes and its mean absolute error on test rows.

    If the model shows no signal there, the sentence says that instead.
    """
    sizes, target = (len(model.attributes), model.origin.attributes), model.origin.target.column
    return accuracy_sentence(*sizes, names(target), model.test.errors, "test")


def key_figures(model: Regressor) -> list[tuple[str, str, str]]:
    """The errors and the intervals' coverage on test rows, each as label, value and context."""
    coverage = model.test.coverage
    span = f"{percent(coverage.low)} to {percent(coverage.high)}"
    covered = f"In their {COVERAGE:.0%} interval", percent(coverage.value), span
    return [*scores.key_figures(model.test.errors, "test"), covered]


def interval_sentence(model: Regressor) -> str:
    """A few sentences on how wide the prediction intervals are, and where they come from."""
    intervals = model.intervals
    widths = [low + high for low, high in zip(intervals.below, intervals.above, strict=True)]
    span = " to ".join(dict.fromkeys(map(number, (min(widths), max(widths)))))
    text = (
        f"Each prediction has an interval meant to hold {COVERAGE:.0%} of such customers, {span} "
        "wide. It comes from the misses of fits that left each row out."
    )
    if intervals.floor == 0:
        text += " The label was never negative, so no prediction or interval goes below 0."
    return text


def to_html(model: Regressor, result: Result | None, calls: Sequence[Section] = ()) -> str:
    """The report on a kept model."""
    subject = model.names(model.origin.target.column)
    return render(
        Path(__file__).with_name("report.html.j2"),
        model,
        result,
        (),
        subject=subject,
        tested_on=final_model.tested_on(model),
        headline=headline(model, model.names),
        figures=key_figures(model),
        intervals=interval_sentence(model),
        tiers=tier_figure(model.test.tiers, subject, HEIGHT),
        start=number(model.formula.intercept),
        scores=scores.score_table({"Test": model.test.errors}),
    )


def to_slides(model: Regressor, result: Result | None, calls: Sequence[Section] = ()) -> NoReturn:
    """Raise an OptionError, since slides plan calls."""
    raise OptionError(model.target_type.lacks["slides"], "out")
