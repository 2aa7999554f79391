"""Who leaves, what is lost, whom to call, and the review by segment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from churnsift.core.base.wording import counted, percent
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.model.classifier import Classifier
from churnsift.core.monitoring.review import Segment, SegmentedColumn, segments_to_show
from churnsift.core.report.charts import style
from churnsift.core.report.charts.campaign_charts import profit_figure
from churnsift.core.report.sections.section import Bars, Groups, Line, Section
from churnsift.core.report.text import campaign, drivers, review
from churnsift.core.report.text.findings import Findings
from churnsift.core.report.text.losses import Losses
from churnsift.core.schema.display import Names

MOST_SEGMENTS, MOST_LISTED = 8, 6  # in a slide's chart, and in its text
PERCENT, WHOLE_NUMBER = "[<0.0995]0.0%;0%", "#,##0"  # as the sentences round


def _rounded_as_in_text(shares: list[float]) -> list[float]:
    """Round shares as the sentences do: to a whole percent, or to a tenth of one below 10%.

    PowerPoint would round a half upwards, and a chart could then disagree with its text.
    """
    scales = (1000 if share < 0.0995 else 100 for share in shares)
    return [round(share * scale) / scale for share, scale in zip(shares, scales, strict=True)]


def warnings(texts: Iterable[str]) -> list[Line]:
    """A paragraph for each caution that is not empty."""
    return [Line(text, "Take care: ") for text in texts if text]


def who_leaves(
    model: Classifier,
    names: Names,
    colours: Mapping[str, str],
    shown: list[drivers.DriverText] | None = None,
) -> Section:
    """The section on the riskiest group of each attribute, or on the groups `shown`.

    The model must have `counts`.
    """
    assert model.counts
    shown, overall = shown or drivers.describe(model.counts, names), model.counts.everyone.rate
    rated = [(driver.rate, driver) for driver in shown if driver.rate is not None]
    source = drivers.source(model.counts, model.origin.name, model.table_options.weight)
    section = Section(
        "Who leaves",
        footnote=f"{source} These groups go with leaving; they need not cause it.",
        groups=Groups(shown, colours, overall),
        beside_bars=[Line(f"{d.count}. {d.note}".strip(), f"{d.title}: ") for d in shown],
    )
    if not rated:
        return section
    rate, top = max(rated, key=lambda pair: pair[0])
    bars = Bars(
        [*(driver.title for _, driver in rated), "Everyone"],
        {"Share who left": _rounded_as_in_text([*(rate for rate, _ in rated), overall])},
        [*(colours[driver.attribute] for _, driver in rated), style.MUTED],
        PERCENT,
    )
    finding = f"{percent(rate)} left where {top.title}, against {percent(overall)} overall."
    return replace(section, finding=finding, bars=bars)


def losses(lost: Losses, columns: Sequence[SegmentedColumn], footnote: str = "") -> Section:
    """The leavers and their value, by the segments of each column. A slide shows the first."""
    section = Section(lost.heading, lost.sentence, [Line(lost.remark)], footnote)
    if not columns:
        return section
    tables = {lost.names(column.bins.name): lost.table(column) for column in columns}
    name, table = next(iter(tables.items()))
    key = "revenue" if lost.economics else "leavers"
    what = lost.titles[key]
    segments = [
        Line(
            f"{row.leavers:,.0f} of {counted(round(row.customers), 'customer')}, or "
            f"{percent(row.leavers / (row.customers or 1))}.",
            f"{row.segment}: ",
        )
        for row in table[:MOST_LISTED].itertuples()
    ]
    values, colours = {what: table[key].round().tolist()}, [style.STAY] * len(table)
    return replace(
        section,
        tables=[lost.for_reading(table, column) for column, table in tables.items()],
        bars=Bars(table["segment"].tolist(), values, colours, WHOLE_NUMBER, f"{what}, by {name}"),
        beside_bars=[Line("", lost.titles["leavers"]), *segments],
    )


def _profit_bars(plan: CampaignPlan, count: int, title: str) -> Bars:
    """The profit at about eight numbers of contacts, with that of a list of `count` marked."""
    contacts, end = plan.contacts(count), plan.possible_contacts
    end = min(2 * contacts or end, plan.economics.capacity or end, end)
    steps = np.linspace(0, end, 9)[1:].round().astype(int)
    if contacts:
        steps[np.abs(steps - contacts).argmin()] = contacts
    steps = np.unique(np.append(steps, contacts))
    return Bars(
        [f"{step:,}" for step in steps],
        {title: plan.profit_at(steps).round().tolist()},
        [style.CHURN if step == contacts else style.STAY for step in steps],
        WHOLE_NUMBER,
        title,
        "Customers contacted",
    )


def whom_to_call(findings: Findings, plan: CampaignPlan) -> Section:
    """What the call list earns, who is on it, and the prices that it rests on."""
    count, prices = findings.contacts, campaign.assumptions(plan.economics, findings.names)
    finding = campaign.headline(plan, count)
    lines = [
        Line(campaign.listed(plan, count) or campaign.whose(plan.everyone, findings.file)),
        Line(prices, "This rests on prices that the data cannot check. "),
        Line(campaign.control_group(plan, count)),
    ]
    if not findings.model.test.scores.has_signal:
        lines.insert(0, Line(finding))
        finding = "This list is not clearly better than a random one."
    section = Section("Whom to call", finding, lines, campaign.evidence(plan, count))
    if not (plan.basis and len(plan.order)):
        return section
    bars = _profit_bars(plan, count, campaign.profit_title(plan.basis, plan.economics))
    return replace(section, figure=profit_figure(plan, count, 250), bars=bars)


def segment_review(segments: Sequence[Segment], names: Names) -> Section:
    """Expected against actual churn, and the other scores, in each segment of one column."""
    shown = segments_to_show(segments, MOST_SEGMENTS)
    labels = [f"{s.bins.label([s.bin], names)} ({s.rows:,})" for s in shown]
    series = {
        "Expected churn": _rounded_as_in_text([segment.expected for segment in shown]),
        "Actual churn": _rounded_as_in_text([segment.actual.value for segment in shown]),
    }
    return Section(
        "",
        review.review_sentence(segments, names),
        tone="warning" if any(segment.gaps for segment in segments) else "good",
        tables=[review.review_table(segments, names)],
        bars=Bars(labels, series, [style.STAY, style.CHURN], PERCENT),
    )
