"""Whether a campaign worked, for the report and the slides."""

from churnsift.core.campaign.effect import Earnings, Measurement
from churnsift.core.report.charts import style
from churnsift.core.report.charts.campaign_charts import groups_figure
from churnsift.core.report.sections.section import Bars, Line, Section
from churnsift.core.report.text import measurement as words


def measured_section(measured: Measurement, earnings: Earnings | None, file: str) -> Section:
    """The churn of both groups, with the customers saved. The groups must be comparable: any
    other verdict would quote the customers' values."""
    assert measured.are_comparable
    churn = {"Left": [measured.treated.churn.value, measured.control.churn.value]}
    return Section(
        "Did the campaign work?",
        words.headline(measured, earnings),
        [Line(words.findings(measured, earnings))],
        f"Measured against a control group, with the outcomes in {file}. Brackets hold 95% "
        "intervals.",
        figure=groups_figure(measured),
        bars=Bars(
            ["Got the offer", "Held back"],
            churn,
            [style.STAY, style.MUTED],
            "0.0%",
            "Share who left",
        ),
    )
