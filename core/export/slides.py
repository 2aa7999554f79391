"""The findings as a short deck. Like the report, it names no customer."""

import numpy as np

from churnsift.core.base.wording import counted, in_words, percent
from churnsift.core.charts import style
from churnsift.core.charts.palette import model_colours
from churnsift.core.export.deck import MARGIN, QUIET, RIGHT, WHOLE, Deck, Slide
from churnsift.core.model import check_words
from churnsift.core.model.review import most_telling
from churnsift.core.report import campaign, final_model, review
from churnsift.core.report.findings import Findings

GROUPS_A_SLIDE, MOST_GROUPS, MOST_SEGMENTS = 5, 10, 8
PERCENT = "[<0.0995]0.0%;0%"  # as the sentences round
SHARES = np.arange(1, 11) / 20  # of the customers, that could be called


def _answer(deck: Deck, found: Findings) -> None:
    model = found.model
    slide = deck.slide(final_model.headline(model), (MARGIN, 1.2, WHOLE[2], 2.2), 40)
    slide.text(
        [("", f"What predicts churn in {model.origin.name}")],
        (MARGIN, 0.6, WHOLE[2], 0.6),
        20,
        QUIET,
    )
    names = [found.names(name) for name in model.attributes]
    more = f", and {len(names) - MOST_GROUPS} more" * (len(names) > MOST_GROUPS)
    lines = [("What we look at: ", f"{', '.join(names[:MOST_GROUPS])}{more}.")]
    if found.plan and model.test.scores.has_signal:
        lines.append(("What we propose: ", found.plan.sentence(found.contacts)))
    lines += [("Take care: ", text) for text in (found.alarm, *model.cautions) if text]
    slide.text(lines, (MARGIN, 3.6, WHOLE[2], 3.0), 24)
    slide.footnote(f"{final_model.tested_on(model)} {final_model.provenance(model)}")


def _groups(deck: Deck, found: Findings) -> None:
    if (counts := found.model.counts) is None:
        return
    colours, told = model_colours(found.model, found.result), found.drivers[:MOST_GROUPS]
    slides = -(-len(told) // GROUPS_A_SLIDE)
    for k in range(slides):
        own = told[k * len(told) // slides : (k + 1) * len(told) // slides]
        rated = [driver for driver in own if driver.rate is not None]
        title = "Who leaves" + ", continued" * bool(k)
        if rated and not k:
            top = max(rated, key=lambda driver: driver.rate or 0.0)
            title = (
                f"Who leaves: {percent(top.rate or 0.0)} where {top.title}, against "
                f"{percent(counts.everyone.rate)} overall"
            )
        slide = deck.slide(title)
        if rated:
            slide.bars(
                [*(driver.title for driver in rated), "Everyone"],
                {
                    "Share who left": [
                        *(driver.rate or 0.0 for driver in rated),
                        counts.everyone.rate,
                    ]
                },
                [*(colours[driver.attribute] for driver in rated), style.MUTED],
                PERCENT,
            )
        slide.text(
            [(f"{d.title}: ", f"{d.count}. {d.note}".strip()) for d in own],
            RIGHT if rated else WHOLE,
        )
        slide.footnote(f"{found.counted} These go with leaving; they need not cause it.")


def _reach(deck: Deck, found: Findings) -> None:
    model = found.model
    if not model.test.scores.has_signal:
        return
    reached = [model.test.reached(share, model.calibration.base_rate) for share in SHARES]
    marked = int(np.abs(SHARES - final_model.CALLED).argmin())
    slide = deck.slide("How many can we call?")
    labels = [f"{share:.0%}" for share in SHARES]
    slide.columns(
        labels,
        "Leavers reached",
        reached,
        marked,
        (style.STAY, style.CHURN),
        "0%",
        "Customers called, riskiest first",
    )
    lines = [
        (
            f"Call {labels[k]}: ",
            f"reach {reached[k]:.0%} of leavers, {reached[k] / SHARES[k]:.1f} times as many as at "
            "random.",
        )
        for k in (1, marked, len(SHARES) - 1)
    ]
    slide.text(lines, RIGHT, 20)
    slide.footnote(final_model.tested_on(model))


def _calls(deck: Deck, found: Findings) -> None:
    plan, customers, count = found.plan, found.customers, found.contacts
    if plan is None or customers is None or not len(plan.order):
        return
    slide, end = (
        deck.slide(plan.sentence(count)),
        min(2 * count or len(plan.order), plan.most or len(plan.order)),
    )
    steps = np.linspace(0, end, 9)[1:].round().astype(int)
    if count:
        steps[np.abs(steps - count).argmin()] = count
    steps = np.unique(np.append(steps, count))
    slide.columns(
        [f"{step:,}" for step in steps],
        "Expected profit",
        plan.totals[steps].tolist(),
        int(np.searchsorted(steps, count)),
        (style.STAY, style.CHURN),
        "#,##0",
        "Customers contacted",
    )
    lines = [
        ("", campaign.whose(customers, found.file)),
        ("We assume: ", campaign.assumptions(plan.economics, found.names)),
        ("", campaign.control_group(plan, count)),
        *(("Take care: ", text) for text in found.warnings),
    ]
    slide.text(lines, RIGHT)
    slide.footnote(campaign.rehearsal(customers, plan, count))


def _at_risk(deck: Deck, found: Findings) -> None:
    if found.customers is None or not found.model.test.scores.has_signal:
        return
    for column, table in found.at_risk[:2]:
        slide = deck.slide(campaign.at_risk_sentence(found.customers.remaining, found.plan))
        what, key = (
            ("Revenue at risk", "revenue") if found.plan else ("Expected leavers", "leavers")
        )
        slide.text([(f"{what}, by {column}", "")], (MARGIN, WHOLE[1] - 0.15, 7.0, 0.45), 15)
        slide.bars(
            table["segment"].tolist(),
            {what: table[key].tolist()},
            [style.STAY] * len(table),
            "#,##0",
            (MARGIN, WHOLE[1] + 0.3, 7.0, WHOLE[3] - 0.3),
        )
        lines = [
            (
                f"{row.segment}: ",
                f"{row.leavers:,.0f} of {counted(int(row.customers), 'customer')}, or "
                f"{percent(row.leavers / row.customers)}.",
            )
            for row in table.itertuples()
        ]
        warnings = [] if found.plan else [("Take care: ", text) for text in found.warnings]
        low = "", campaign.survivors(found.customers)
        slide.text([("Expected leavers", ""), *lines[:6], low, *warnings], RIGHT)
        slide.footnote(campaign.whose(found.customers, found.file, "These are"))


def _review_chart(slide: Slide, found: Findings) -> None:
    if not (found.reviews and found.reviewed):
        return
    every, names = found.reviews[0], found.names
    shown = most_telling(every, MOST_SEGMENTS)
    labels = [f"{own.bins.label([own.bin], names)} ({own.rows:,})" for own in shown]
    series = {
        "Expected churn": [own.expected for own in shown],
        "Actual churn": [own.actual.value for own in shown],
    }
    slide.bars(labels, series, [style.STAY, style.CHURN], PERCENT)
    gaps, rows = (
        review.review_sentence(every, names, ["churn"]),
        review.reviewed_rows(*found.reviewed),
    )
    slide.footnote(f"{gaps} Measured on {rows}. Brackets hold each segment's rows.")


def _trust(deck: Deck, found: Findings) -> None:
    check, names = found.check, found.names
    slide = deck.slide(check_words.headline(check, found.file) if check else "Can we trust it?")
    lines = [
        ("", notice.text) for notice in (check_words.findings(check, names) if check else [])[:3]
    ]
    if not lines:
        auc = check.auc if check else found.model.test.auc
        text = (
            "given a leaver and a stayer whom it had not seen, the model ranks the leaver higher "
            f"{auc.value:.0%} of the time ({auc.low:.0%} to {auc.high:.0%}). Guessing gets 50%."
        )
        lines.append(("Tested: ", text))
        lines += [("", review.review_sentence(own, names, ["churn"])) for own in found.reviews[:1]]
        if uneven := [
            names(own[0].bins.name)
            for own in found.reviews
            if any(s.gaps.keys() - {"churn"} for s in own)
        ]:
            text = (
                f"by {in_words(uneven)}, it finds or wrongly flags some segments more often than "
                "others. The report has the figures."
            )
            lines.append(("Fairness: ", text))
    slide.text(lines, RIGHT if found.reviews else WHOLE)
    _review_chart(slide, found)


def to_slides(found: Findings) -> bytes:
    deck = Deck(f"What predicts churn in {found.model.origin.name}")
    for add in (_answer, _groups, _reach, _at_risk, _calls, _trust):
        add(deck, found)
    return deck.to_bytes()
