"""The Qini curve, the uplift by rank, the groups' churn, and a call list's worth."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from churnsift.core.metrics.base import POINTS, Estimate
from churnsift.core.report.charts import style
from churnsift.core.targets.uplift.model import Tested
from churnsift.core.targets.uplift.plan import UpliftPlan
from churnsift.core.targets.uplift.qini import SHARES

PER, MOST_POINTS = 1_000, 200
KEPT = "%{x:.0%} called: %{y:.1f} kept (%{customdata[0]:.1f} to %{customdata[1]:.1f})"


def qini_figure(test: Tested, height: int = 300) -> go.Figure:
    """The customers kept by the share that is called: by uplift, by risk and at random."""
    effect = test.scores.effect
    at_random = [Estimate(*(q * x for x in vars(effect).values())) for q in SHARES]
    curves = (
        ("By uplift", test.by_uplift, style.ACCENT, "solid"),
        ("By risk", test.by_risk, style.CHURN, "solid"),
        ("At random", at_random, style.MUTED, "dash"),
    )
    bands, lines, shares = [], [], SHARES.tolist()
    for name, curve, colour, dash in curves:
        kept, low, high = PER * np.array([(e.value, e.low, e.high) for e in curve]).T
        fill = {"fill": "toself", "fillcolor": style.tint(colour, 0.13), "showlegend": False}
        edge = [*low.tolist(), *high[::-1].tolist()]
        bands.append(style.line([*shares, *shares[::-1]], edge, colour, width=0) | fill)
        hover = f"{name}, {KEPT}"
        ends = np.column_stack([low, high]).tolist()
        lines.append(
            style.line(shares, kept.tolist(), colour, hover, 2.5, dash, name=name, customdata=ends)
        )
    return style.figure(
        [*bands, *lines],
        height,
        xaxis=style.axis("Share of customers called", tickformat=".0%", range=[0, 1]),
        yaxis=style.axis(f"Kept, of {PER:,} customers"),
        **style.LEGEND,
    )


def fifths_figure(predicted: Sequence[float], measured: Sequence[Estimate]) -> go.Figure:
    """The measured uplift of each fifth of the ranking, with what the model predicted there."""
    titles = ["Top fifth", "Second", "Third", "Fourth", "Last fifth"]
    points = [Estimate(*(POINTS * x for x in vars(estimate).values())) for estimate in measured]
    bars = style.trace(range(5), (e.value for e in points), "%{y:.1f} measured", type="bar")
    bars |= {"name": "Measured", "marker": {"color": style.tint(style.ACCENT, 0.6)}}
    bars["error_y"] = style.error_bars(points, color=style.MUTED)
    expected = [POINTS * share for share in predicted]
    dots = style.dots(
        range(5), expected, style.STAY, "%{y:.1f} predicted", size=11, symbol="diamond"
    )
    return style.figure(
        [bars, dots | {"name": "Predicted"}],
        300,
        xaxis=style.named_axis(titles),
        yaxis=style.axis("Kept by 100 calls"),
        shapes=[style.rule(0)],
        **style.LEGEND,
    )


def groups_figure(titles: Sequence[str], rates: Mapping[str, Sequence[float]]) -> go.Figure:
    """Each group's churn, as a bar for those who were called and one for those held back."""
    longest = max(map(max, rates.values()))
    label = "%{x:.1%}" if longest < 0.1 else "%{x:.0%}"
    traces = [
        style.trace(shares, range(len(titles)), "%{x:.1%} left", type="bar", orientation="h")
        | {"name": name, "marker": {"color": colour}, "texttemplate": label}
        | {"textposition": "outside", "cliponaxis": False}
        for (name, shares), colour in zip(rates.items(), (style.ACCENT, style.MUTED), strict=True)
    ]
    labels = [
        ",<br>and ".join(style.literal(part, 44) for part in t.split(", and ")) for t in titles
    ]
    return style.figure(
        traces,
        110 + 46 * len(titles),
        xaxis=style.axis("Share who left", tickformat=".0%", range=[0, 1.15 * longest]),
        yaxis=style.named_axis(titles, autorange="reversed") | {"ticktext": labels},
        **style.LEGEND,
    )


def worth_figure(plan: UpliftPlan, height: int = 270) -> go.Figure:
    """The expected profit, or else the customers kept, by the number of calls."""
    calls = plan.control_group.split(plan.ranking, len(plan.ranking))[0]
    totals, count = np.append(0.0, np.cumsum(plan.merits[calls])), len(plan.groups[0])
    at = np.union1d(np.linspace(0, len(calls), MOST_POINTS).astype(int), [count])
    hover = "%{x:,} calls: %{y:,.0f}"
    traces = [
        style.line(part.tolist(), totals[part].tolist(), colour, hover, 3)
        for part, colour in ((at[at >= count], style.FAINT), (at[at <= count], style.STAY))
    ]
    traces.append(
        style.dots([count], [totals[count]], style.ACCENT, hover, size=14, symbol="diamond")
    )
    return style.figure(
        traces,
        height,
        xaxis=style.axis("Customers called, in the list's order", tickformat=","),
        yaxis=style.axis("Expected profit" if plan.economics else "Customers kept, expected"),
        shapes=[style.rule(0)],
        annotations=[
            style.label(f"The list: {count:,}", count, totals[count], style.ACCENT, yshift=17)
        ],
    )
