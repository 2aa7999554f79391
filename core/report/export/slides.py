"""The findings as a short deck. Like the report, it names no customer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from churnsift.core.base.wording import in_words
from churnsift.core.model.base import Model
from churnsift.core.monitoring import check_words
from churnsift.core.report.charts import style
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.report.export.deck import MARGIN, QUIET, WHOLE, Deck
from churnsift.core.report.sections import churn as sections
from churnsift.core.report.sections.section import Bars, Line, Section
from churnsift.core.report.text import campaign, drivers, final_model, review
from churnsift.core.report.text.findings import Findings
from churnsift.core.report.text.trust import Verdict

GROUPS_PER_SLIDE, MOST_GROUPS = 5, 10
SHARES = np.arange(1, 11) / 20  # of the customers, that could be called


def title_slide(deck: Deck, model: Model, topic: str, headline: str, lines: Sequence[Line]) -> None:
    """Add the first slide: a model's headline, its attributes, and further `lines`."""
    slide = deck.slide(headline, (MARGIN, 1.2, WHOLE[2], 2.2), 40)
    slide.text([Line(topic)], (MARGIN, 0.6, WHOLE[2], 0.6), 20, QUIET)
    names = [model.names(name) for name in model.attributes]
    if len(names) > MOST_GROUPS:
        names[MOST_GROUPS:] = [f"and {len(names) - MOST_GROUPS} more"]
    attributes = [Line(f"{', '.join(names)}.", "What we look at: ")] if names else []
    slide.text([*attributes, *lines], (MARGIN, 3.6, WHOLE[2], 3.0), 24)
    slide.footnote(f"{final_model.tested_on(model)} {final_model.provenance(model)}")


def _opening(findings: Findings) -> Iterator[Line]:
    """The title slide's lines on the campaign, and its warnings."""
    if findings.plan and findings.model.test.scores.has_signal:
        text, lead = campaign.headline(findings.plan, findings.contacts), "What we propose: "
        if findings.plan.basis == "back-test":
            text, lead = f"{text} That is no forecast for today's list.", "Looking back: "
        yield Line(text, lead)
    yield from sections.warnings([findings.alarm, *findings.model.cautions])


def _who_leaves(findings: Findings) -> Iterator[Section]:
    colours = model_colours(findings.model, findings.result)
    groups = drivers.describe(findings.model.counts, findings.names, MOST_GROUPS)
    groups.sort(key=lambda group: -(group.rate or 0))  # so that the first slide has the finding
    slides = math.ceil(len(groups) / GROUPS_PER_SLIDE)
    for k in range(slides):
        shown = groups[k * len(groups) // slides : (k + 1) * len(groups) // slides]
        section = sections.who_leaves(findings.model, findings.names, colours, shown)
        yield replace(section, heading="Who leaves, continued", finding="") if k else section


def _reach(findings: Findings) -> Iterator[Section]:
    """The slide on how many leavers a list of each length reaches, if the model beats chance."""
    model = findings.model
    if not model.test.scores.has_signal:
        return
    reached = [model.test.reached(share, model.base_rate) for share in SHARES]
    marked = int(np.abs(SHARES - final_model.CALLED).argmin())
    labels = [f"{share:.0%}" for share in SHARES]
    bars = Bars(
        labels,
        {"Leavers reached": [round(100 * share) / 100 for share in reached]},
        [style.CHURN if k == marked else style.STAY for k in range(len(SHARES))],
        "0%",
        "Leavers reached",
        "Customers called, riskiest first",
    )
    lines = [
        Line(
            f"reach {reached[k]:.0%} of leavers, {reached[k] / SHARES[k]:.1f} times as many as at "
            "random.",
            f"Call {labels[k]}: ",
        )
        for k in (1, marked, len(SHARES) - 1)
    ]
    yield Section("How many can we call?", "", lines, final_model.tested_on(model), bars=bars)


def _losses_and_calls(findings: Findings) -> Iterator[Section]:
    """The slides on losses and on whom to call. The warnings about the customers' file go with the
    call list, or else with the losses."""
    warnings = sections.warnings(findings.warnings)
    if findings.losses:
        for column in findings.loss_columns[:2]:
            section = sections.losses(findings.losses, [column], findings.whose_losses)
            yield section if findings.plan else replace(section, lines=[*section.lines, *warnings])
    if findings.plan and len(findings.plan.order):
        section = sections.whom_to_call(findings, findings.plan)
        yield replace(section, lines=[*section.lines, *warnings])


def _evidence(findings: Findings) -> Iterator[Line]:
    """Paragraphs on how well the model ranks, and how evenly across segments."""
    check, names = findings.check, findings.names
    auc = check.auc if check else findings.model.test.auc
    # Only of the test rows is it known that the model was not fitted on them.
    who = "from the test rows, whom it had not seen"
    if check:
        who = f"of {check_words.checked_part(check, findings.file)}"
    yield Line(
        f"given a leaver and a stayer {who}, the model ranks the leaver higher "
        f"{auc.value:.0%} of the time ({auc.low:.0%} to {auc.high:.0%}). Guessing gets 50%.",
        "Tested: ",
    )
    if findings.reviews:
        yield Line(review.review_sentence(findings.reviews[0], names, ["churn"]))
    uneven = (c for c in findings.reviews if any(segment.gaps.keys() - {"churn"} for segment in c))
    if columns := [names(segments[0].bins.name) for segments in uneven]:
        yield Line(
            f"by {in_words(columns)}, it finds or wrongly flags some segments more often than "
            "others. The report has the figures.",
            "Fairness: ",
        )


def _trust(findings: Findings) -> Iterator[Section]:
    """The slide on whether the model holds, with the first review by segment."""
    check, names = findings.check, findings.names
    finding = check_words.headline(check, findings.file) if check else ""
    if not findings.model.test.scores.has_signal:
        finding = "We cannot trust it: it did not clearly beat chance."
    changes = [Line(notice.text) for notice in check_words.findings(check, names)] if check else []
    lines = changes[:3] or list(_evidence(findings))
    if (result := findings.result) and findings.model.test.scores.has_signal:
        verdict = Verdict(result, result.find_alternatives(quick=True), names)
        lines.insert(0, Line(verdict.sentences, "The attributes: "))
    section = Section("Can we trust it?", finding, lines)
    if findings.reviews and findings.reviewed:
        footnote = (
            f"{review.review_sentence(findings.reviews[0], names, ['churn'])} Measured on "
            f"{review.reviewed_rows(*findings.reviewed)}. The chart's brackets hold each "
            "segment's rows."
        )
        bars = sections.segment_review(findings.reviews[0], names).bars
        section = replace(section, bars=bars, footnote=footnote)
    yield section


def to_slides(findings: Findings, measured: Sequence[Section] = ()) -> bytes:
    """The content of the PowerPoint file. Any `measured` campaign follows the title."""
    deck = Deck(topic := f"What predicts churn in {findings.model.origin.name}")
    headline = final_model.headline(findings.model)
    title_slide(deck, findings.model, topic, headline, list(_opening(findings)))
    for section in chain(
        measured,
        _who_leaves(findings),
        _reach(findings),
        _losses_and_calls(findings),
        _trust(findings),
    ):
        deck.section(section)
    return deck.to_bytes()
