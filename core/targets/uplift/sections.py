"""What is said of a model of uplift, on the page, in the report and on the slides."""

import numpy as np

from churnsift.core.base.wording import counted, money
from churnsift.core.metrics.base import POINTS, Estimate
from churnsift.core.report.charts import style
from churnsift.core.report.sections.section import Bars, Line, Section
from churnsift.core.report.text import final_model
from churnsift.core.report.text.campaign import control_size, price_names, valuation
from churnsift.core.report.text.measurement import as_count, interval
from churnsift.core.schema.display import Names
from churnsift.core.targets.uplift.charts import groups_figure, qini_figure
from churnsift.core.targets.uplift.groups import TrialGroup
from churnsift.core.targets.uplift.model import Tested, UpliftModel
from churnsift.core.targets.uplift.plan import UpliftPlan
from churnsift.core.targets.uplift.qini import SHARES, TOP
from churnsift.core.targets.uplift.wording import in_100

PICKED = " These groups were picked for standing out, so expect somewhat smaller gaps next time."
MOST_GROUPS = 5  # that the offer keeps; all that it drives away are named


def whom_it_keeps(model: UpliftModel, names: Names) -> Section:
    """The groups in which the offer works best, and those that it drives away."""
    counts, everyone = model.counts, model.counts.everyone

    def line(group: TrialGroup, ending: str = "") -> Line:
        share = (group.called + group.held_back) / (everyone.called + everyone.held_back)
        size = f" ({share:.0%} of customers)" if group.bins else ""
        return Line(f"{size}: {group.count}.{ending}", counts.title(group, names))

    kept, never = counts.kept[:MOST_GROUPS], " A call drives them away, so they are never listed."
    groups = [*kept, everyone, *counts.driven_away]
    titles = [counts.title(group, names) for group in groups]
    rates = {
        "Called": [group.called_churn for group in groups],
        "Held back": [group.held_back_churn for group in groups],
    }
    weight = f", weighted by {model.table_options.weight}" if model.table_options.weight else ""
    return Section(
        "Whom the offer keeps" if kept else "What the offer did",
        lines=[*map(line, [*kept, everyone]), *(line(g, never) for g in counts.driven_away)],
        footnote=f"Counted among the {everyone.called:,.0f} called and {everyone.held_back:,.0f} "
        f"held back in {model.origin.name}{weight}.{PICKED if groups[1:] else ''}",
        figure=groups_figure(titles, rates),
        bars=Bars(titles, rates, [style.ACCENT, style.MUTED], "0%", "Share who left"),
    )


def top_fifths(test: Tested) -> dict[str, Estimate]:
    """The uplift of the first fifth to be called, by each way of choosing them."""
    at = test.by_risk[int(np.abs(SHARES - TOP).argmin())]
    by_risk = Estimate(*(x / TOP for x in (at.value, at.error, at.low, at.high)))
    return {
        "By uplift": test.scores.top_uplift,
        "By risk": by_risk,
        "At random": test.scores.effect,
    }


def evidence(model: UpliftModel, height: int = 300) -> Section:
    """How the ranking did on test rows, against calling by risk and at random."""
    fifths = top_fifths(model.test)
    lines = [
        Line(f"{in_100(e.value)} ({in_100(e.low)} to {in_100(e.high)})", f"{way}: ")
        for way, e in fifths.items()
    ]
    kept = {"Kept": [round(POINTS * estimate.value, 1) for estimate in fifths.values()]}
    colours = [style.ACCENT, style.CHURN, style.MUTED]
    return Section(
        "Calling by uplift, by risk and at random",
        lines=[Line("With a fifth of the test rows called, 100 calls kept this many:"), *lines],
        footnote=f"{final_model.tested_on(model)} Brackets and bands are 95% intervals.",
        figure=qini_figure(model.test, height),
        bars=Bars(list(fifths), kept, colours, "0.0", "Customers kept by 100 calls"),
    )


def _why_nobody(plan: UpliftPlan) -> str:
    if plan.is_worth_a_call.any():
        return "the list has no room"
    helps = plan.economics and (plan.scored.uplifts > 0).any()
    return f"the offer is not expected to {'pay for its costs' if helps else 'keep anybody'}"


def call_sentence(plan: UpliftPlan) -> str:
    """A sentence on how many to call, and what the model expects of that."""
    calls, prices = plan.groups[0], plan.economics
    examples = prices.example_amounts if prices else []
    at_examples = " at example prices" if "value" in examples else ""
    if not plan.scored.model.keeps_some:
        return "Call nobody: the trial does not show that the offer keeps anybody."
    if not len(calls):
        return f"Call nobody{at_examples}: {_why_nobody(plan)}."
    start = f"Call {counted(len(calls), 'customer')}{at_examples}"
    text = f"{start}, to keep about {as_count(plan.kept.value)} who would have left"
    if prices is None or at_examples:
        return f"{text}."
    unset = ""
    if any(getattr(prices, name) for name in examples):
        unset = f", with an example {price_names(examples)}"
    elif examples:
        unset = f", before the {price_names(examples)}"
    return f"{text}, for an expected profit of {money(plan.profit.value)}{unset}."


def call_lines(plan: UpliftPlan, names: Names) -> list[Line]:
    """The forecast's interval, the control group, those who are never listed, and the prices."""
    (calls, controls), scored, prices = plan.groups, plan.scored, plan.economics
    lines = []
    if len(calls):
        text = f"{interval(plan.kept, as_count)} customers"
        if prices and "value" not in prices.example_amounts:
            text += f", for a profit of {interval(plan.profit, money)}"
        lines.append(Line(f"{text}, if they resemble the trial's.", "Kept, with 95% confidence: "))
        held = f"{counted(len(controls), 'customer')}, drawn with seed {plan.control_group.seed}"
        held = f"{held}. Do not contact them." if len(controls) else "none."
        uplift = float(scored.uplifts[calls].mean())
        risk = min(scored.model.called_churn + uplift, 1.0)
        risks = np.full(int(plan.is_worth_a_call.sum()), risk)[: plan.longest]
        size = control_size(risks, len(calls), len(controls), uplift / risk, "this effect")
        lines.append(Line(f"{held} {size}".strip(), "Control group: "))
    for group in scored.model.counts.driven_away:
        inside = scored.model.counts.members(group, scored.frame)
        who = (
            f"{scored.model.counts.title(group, names)} ({counted(int(inside.sum()), 'customer')})"
        )
        lines.append(Line(f"{who}. In the trial, {group.count}.", "Never listed: "))
    if prices:
        value = valuation(prices, names) or f"Keeping a customer is worth {prices.value:,.12g}."
        costs = (
            f"A contact costs {prices.contact_cost:,.12g}, and the offer {prices.offer_cost:,.12g} "
            "for each of the called who stays."
        )
        lead = "Example prices: " if "value" in prices.example_amounts else "Prices: "
        lines.append(Line(f"{value} {costs}", lead))
    return lines


def whom_to_call(plan: UpliftPlan, names: Names) -> Section:
    """The call list's size and worth. It names no customer."""
    return Section("Whom to call", call_sentence(plan), call_lines(plan, names))
