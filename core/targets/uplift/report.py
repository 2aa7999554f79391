"""The charts of a model of uplift, its key figures, its HTML report and its slides."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from churnsift.core.features.dataset import Sample
from churnsift.core.report.charts.spread import Spread, SpreadWords, histograms
from churnsift.core.report.charts.style import ACCENT, Chart
from churnsift.core.report.export.html import HEIGHT, render
from churnsift.core.report.sections.churn import warnings
from churnsift.core.report.sections.section import Section
from churnsift.core.report.text import final_model, scores
from churnsift.core.schema.display import REAL, Names
from churnsift.core.study.result import Result
from churnsift.core.targets.uplift import charts, sections
from churnsift.core.targets.uplift.fitting import tested
from churnsift.core.targets.uplift.metrics import as_shares
from churnsift.core.targets.uplift.model import UpliftModel
from churnsift.core.targets.uplift.qini import by_fifth
from churnsift.core.targets.uplift.wording import same_sentence, uplift_sentence

SPREAD_WORDS = SpreadWords(
    "by their predicted uplift", [("", ACCENT)], ("Driven away", "No effect", "Kept")
)
REACH = 2.5  # of the picture's axis to each side, in the uplifts' root mean square


def spread(result: Result, rows: Sample) -> Spread:
    """The customers by their predicted uplift, on either side of zero."""
    uplifts = as_shares(result.model.fit.scores(rows.encoded), rows)
    reach = max(REACH * np.average(uplifts**2, weights=rows.weights) ** 0.5, 1e-6)
    heights = histograms(uplifts / reach, rows.weights, [np.ones(len(uplifts), bool)])
    helped = np.average(uplifts > 0, weights=rows.weights)
    text = f"Above zero for {helped:.0%}" if np.ptp(uplifts) else "The same for everybody"
    return Spread(heights, 0.0, text)


def error_charts(result: Result, test: bool, names: Names) -> dict[str, Chart]:
    """The Qini curve, and the uplift of each fifth of the ranking."""
    (name, rows, _), split = result.held_out(test), result.table.split
    predicted = as_shares(result.model.fit.scores(rows.encoded), rows)
    curves = tested(result.table, split.test if test else split.validation, predicted)
    fifths = by_fifth(predicted, as_shares(rows.y, rows), rows.weights, rows.clusters)
    which = f"{scores.which_rows(name, rows)}, with 95% intervals"
    return {
        "qini": Chart("Qini curve", which, charts.qini_figure(curves)),
        "fifths": Chart("Uplift by rank", which, charts.fifths_figure(*fifths)),
    }


def headline(model: UpliftModel, names: Names = REAL) -> str:
    """A sentence on the uplift of a kept model's top fifth, or that the uplift does not vary."""
    if not model.varies:
        return same_sentence(model.effect, model.counts.everyone.churn)
    sizes = len(model.attributes), model.origin.attributes
    return uplift_sentence(*sizes, model.test.scores, "test", model.varies)


def _story(model: UpliftModel, calls: Sequence[Section]) -> list[Section]:
    tests = [sections.evidence(model, HEIGHT)] if model.varies else []
    return [sections.whom_it_keeps(model, model.names), *tests, *calls]


def to_html(model: UpliftModel, result: Result | None, calls: Sequence[Section] = ()) -> str:
    """The report on a kept model."""
    return render(
        Path(__file__).with_name("report.html.j2"),
        model,
        result,
        (),
        subject="the offer's effect",
        tested_on=final_model.tested_on(model),
        headline=headline(model),
        story=_story(model, calls),
        start=f"{model.formula.intercept:z.1f}",
        scores=scores.score_table({"Test": model.test.scores}),
    )


def to_slides(model: UpliftModel, result: Result | None, calls: Sequence[Section] = ()) -> bytes:
    """The same story as a short deck."""
    from churnsift.core.report.export.deck import Deck  # python-pptx is slow to import
    from churnsift.core.report.export.slides import title_slide

    deck = Deck(topic := f"Whom the offer keeps in {model.origin.name}")
    title_slide(deck, model, topic, headline(model), warnings(model.cautions))
    for section in _story(model, calls):
        deck.section(section)
    return deck.to_bytes()
