"""The findings as a short deck. Like the report, it names no customer."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from churnsift.core.base.wording import in_words
from churnsift.core.monitoring import check_words
from churnsift.core.report.charts import style
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.report.export.deck import MARGIN, QUIET, WHOLE, Deck
from churnsift.core.report.sections import churn as sections
from churnsift.core.report.sections.section import Bars, Line, Section
from churnsift.core.report.text import campaign, final_model, review
from churnsift.core.report.text.findings import Findings

GROUPS_A_SLIDE, MOST_GROUPS = 5, 10
SHARES = np.arange(1, 11) / 20  # of the customers, that could be called


def _title_slide(deck: Deck, found: Findings, topic: str) -> None:
    model = found.model
    slide = deck.slide(final_model.headline(model), (MARGIN, 1.2, WHOLE[2], 2.2), 40)
    slide.text([Line(topic)], (MARGIN, 0.6, WHOLE[2], 0.6), 20, QUIET)
    names = [found.names(name) for name in model.attributes]
    if len(names) > MOST_GROUPS:
        names[MOST_GROUPS:] = [f"and {len(names) - MOST_GROUPS} more"]
    lines = [Line(f"{', '.join(names)}.", "What we look at: ")]
    if found.plan and model.test.scores.has_signal:
        lead = "What it is worth: " if found.plan.basis == "back-test" else "What we propose: "
        lines.append(Line(campaign.headline(found.plan, found.contacts), lead))
    lines += sections.warnings([found.alarm, *model.cautions])
    slide.text(lines, (MARGIN, 3.6, WHOLE[2], 3.0), 24)
    slide.footnote(f"{final_model.tested_on(model)} {final_model.provenance(model)}")


def _who_leaves(found: Findings) -> Iterator[Section]:
    colours, count = model_colours(found.model, found.result), min(len(found.drivers), MOST_GROUPS)
    slides = math.ceil(count / GROUPS_A_SLIDE)
    for k in range(slides):
        which = slice(k * count // slides, (k + 1) * count // slides)
        section = sections.who_leaves(found.model, found.names, colours, which)
        yield replace(section, heading="Who leaves, continued", finding="") if k else section


def _reach(found: Findings) -> Iterator[Section]:
    model = found.model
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


def _money(found: Findings) -> Iterator[Section]:
    """The warnings about the customers' file go with the call list, or else with the losses."""
    warnings = sections.warnings(found.warnings)
    if found.losses:
        for column in found.loss_columns[:2]:
            section = sections.losses(found.losses, [column], found.whose_losses)
            yield section if found.plan else replace(section, lines=[*section.lines, *warnings])
    if found.plan and len(found.plan.order):
        section = sections.whom_to_call(found, found.plan)
        yield replace(section, lines=[*section.lines, *warnings])


def _evidence(found: Findings) -> Iterator[Line]:
    check, names = found.check, found.names
    auc = check.auc if check else found.model.test.auc
    # Only of the test rows is it known that the model was not fitted on them.
    who = f"of {found.file}" if check else "from the test rows, whom it had not seen"
    yield Line(
        f"given a leaver and a stayer {who}, the model ranks the leaver higher "
        f"{auc.value:.0%} of the time ({auc.low:.0%} to {auc.high:.0%}). Guessing gets 50%.",
        "Tested: ",
    )
    if found.reviews:
        yield Line(review.review_sentence(found.reviews[0], names, ["churn"]))
    uneven = (c for c in found.reviews if any(segment.gaps.keys() - {"churn"} for segment in c))
    if columns := [names(segments[0].bins.name) for segments in uneven]:
        yield Line(
            f"by {in_words(columns)}, it finds or wrongly flags some segments more often than "
            "others. The report has the figures.",
            "Fairness: ",
        )


def _trust(found: Findings) -> Iterator[Section]:
    check, names = found.check, found.names
    finding = check_words.headline(check, found.file) if check else ""
    if not found.model.test.scores.has_signal:
        finding = "We cannot trust it: it did not clearly beat chance."
    changes = [Line(notice.text) for notice in check_words.findings(check, names)] if check else []
    section = Section("Can we trust it?", finding, changes[:3] or list(_evidence(found)))
    if found.reviews and found.reviewed:
        footnote = (
            f"{review.review_sentence(found.reviews[0], names, ['churn'])} Measured on "
            f"{review.reviewed_rows(*found.reviewed)}. The chart's brackets hold each "
            "segment's rows."
        )
        bars = sections.segment_review(found.reviews[0], names).bars
        section = replace(section, bars=bars, footnote=footnote)
    yield section


def to_slides(found: Findings) -> bytes:
    """The content of the PowerPoint file."""
    deck = Deck(topic := f"What predicts churn in {found.model.origin.name}")
    _title_slide(deck, found, topic)
    for section in chain(_who_leaves(found), _reach(found), _money(found), _trust(found)):
        deck.section(section)
    return deck.to_bytes()
