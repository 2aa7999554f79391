"""The findings as a short deck. Like the report, it names no customer."""

import numpy as np

from churnsift.core.base.wording import counted, in_words, percent
from churnsift.core.campaign.campaign import Plan
from churnsift.core.monitoring import check_words
from churnsift.core.monitoring.review import most_telling
from churnsift.core.report.charts import style
from churnsift.core.report.charts.palette import model_colours
from churnsift.core.report.export.deck import MARGIN, QUIET, RIGHT, WHOLE, Deck, Slide
from churnsift.core.report.text import campaign, final_model, review
from churnsift.core.report.text.findings import Findings

GROUPS_A_SLIDE, MOST_GROUPS, MOST_SEGMENTS = 5, 10, 8
PERCENT = "[<0.0995]0.0%;0%"  # as the sentences round
SHARES = np.arange(1, 11) / 20  # of the customers, that could be called


def _as_written(shares: list[float]) -> list[float]:
    """Rounded as the sentences round them, since PowerPoint takes a half upwards."""
    scales = (1000 if share < 0.0995 else 100 for share in shares)
    return [round(share * scale) / scale for share, scale in zip(shares, scales, strict=True)]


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
        lead = "What it is worth: " if found.plan.basis == "back-test" else "What we propose: "
        lines.append((lead, campaign.headline(found.plan, found.contacts)))
    lines += [("Take care: ", text) for text in (found.alarm, *model.cautions) if text]
    slide.text(lines, (MARGIN, 3.6, WHOLE[2], 3.0), 24)
    slide.footnote(f"{final_model.tested_on(model)} {final_model.provenance(model)}")


def _groups(deck: Deck, found: Findings) -> None:
    if (counts := found.model.counts) is None:
        return
    colours, told = model_colours(found.model, found.result), found.drivers[:MOST_GROUPS]
    overall = counts.everyone.rate
    slides = -(-len(told) // GROUPS_A_SLIDE)
    for k in range(slides):
        own = told[k * len(told) // slides : (k + 1) * len(told) // slides]
        rated = [driver for driver in own if driver.rate is not None]
        title = "Who leaves" + ", continued" * bool(k)
        if rated and not k:
            top = max(rated, key=lambda driver: driver.rate or 0.0)
            title = (
                f"Who leaves: {percent(top.rate or 0.0)} where {top.title}, against "
                f"{percent(overall)} overall"
            )
        slide = deck.slide(title)
        if rated:
            slide.bars(
                [*(driver.title for driver in rated), "Everyone"],
                {"Share who left": _as_written([*(d.rate or 0.0 for d in rated), overall])},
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
        [round(100 * share) / 100 for share in reached],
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


def _profit_chart(slide: Slide, plan: Plan, count: int, title: str) -> None:
    contacts, end = plan.contacts(count), plan.possible_contacts
    end = min(2 * contacts or end, plan.economics.capacity or end, end)
    steps = np.linspace(0, end, 9)[1:].round().astype(int)
    if contacts:
        steps[np.abs(steps - contacts).argmin()] = contacts
    steps = np.unique(np.append(steps, contacts))
    slide.columns(
        [f"{step:,}" for step in steps],
        title,
        plan.profit_at(steps).round().tolist(),
        int(np.searchsorted(steps, contacts)),
        (style.STAY, style.CHURN),
        "#,##0",
        "Customers contacted",
    )


def _calls(deck: Deck, found: Findings) -> None:
    plan, count = found.plan, found.contacts
    if plan is None or not len(plan.order):
        return
    worth, has_signal = campaign.headline(plan, count), found.model.test.scores.has_signal
    slide = deck.slide(worth if has_signal else "This list is not clearly better than a random one")
    if plan.basis:
        _profit_chart(slide, plan, count, campaign.profit_title(plan.basis, plan.economics))
    lines = [
        ("", "" if has_signal else worth),
        ("", campaign.listed(plan, count) or campaign.whose(plan.everyone, found.file)),
        ("The prices: ", campaign.assumptions(plan.economics, found.names)),
        ("", campaign.control_group(plan, count)),
        *(("Take care: ", text) for text in found.warnings),
    ]
    slide.text(lines, RIGHT if plan.basis else WHOLE)
    slide.footnote(campaign.evidence(plan, count))


def _losses(deck: Deck, found: Findings) -> None:
    if (losses := found.losses) is None:
        return
    key = "revenue" if losses.economics else "leavers"
    for column, table in found.losses_by[:2]:
        slide, what = deck.slide(losses.sentence), losses.titles[key]
        slide.text([(f"{what}, by {column}", "")], (MARGIN, WHOLE[1] - 0.15, 7.0, 0.45), 15)
        slide.bars(
            table["segment"].tolist(),
            {what: table[key].round().tolist()},
            [style.STAY] * len(table),
            "#,##0",
            (MARGIN, WHOLE[1] + 0.3, 7.0, WHOLE[3] - 0.3),
        )
        lines = [
            (
                f"{row.segment}: ",
                f"{row.leavers:,.0f} of {counted(round(row.customers), 'customer')}, or "
                f"{percent(row.leavers / (row.customers or 1))}.",
            )
            for row in table.itertuples()
        ]
        warnings = [] if found.plan else [("Take care: ", text) for text in found.warnings]
        remark = "", losses.remark
        slide.text([(losses.titles["leavers"], ""), *lines[:6], remark, *warnings], RIGHT)
        slide.footnote(found.whose_losses)


def _review_chart(slide: Slide, found: Findings) -> None:
    if not (found.reviews and found.reviewed):
        return
    every, names = found.reviews[0], found.names
    shown = most_telling(every, MOST_SEGMENTS)
    labels = [f"{own.bins.label([own.bin], names)} ({own.rows:,})" for own in shown]
    series = {
        "Expected churn": _as_written([own.expected for own in shown]),
        "Actual churn": _as_written([own.actual.value for own in shown]),
    }
    slide.bars(labels, series, [style.STAY, style.CHURN], PERCENT)
    gaps, rows = (
        review.review_sentence(every, names, ["churn"]),
        review.reviewed_rows(*found.reviewed),
    )
    slide.footnote(f"{gaps} Measured on {rows}. The chart's brackets hold each segment's rows.")


def _trust(deck: Deck, found: Findings) -> None:
    check, names = found.check, found.names
    if not found.model.test.scores.has_signal:
        title = "Can we trust it? No: it did not clearly beat chance"
    else:
        title = check_words.headline(check, found.file) if check else "Can we trust it?"
    slide = deck.slide(title)
    lines = [
        ("", notice.text) for notice in (check_words.findings(check, names) if check else [])[:3]
    ]
    if not lines:
        auc = check.auc if check else found.model.test.auc
        # Only of the test rows is it known that the model did not learn them.
        who = f"of {found.file}" if check else "from the test rows, whom it had not seen"
        text = (
            f"given a leaver and a stayer {who}, the model ranks the leaver higher "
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
    for add in (_answer, _groups, _reach, _losses, _calls, _trust):
        add(deck, found)
    return deck.to_bytes()
