"""What a section is made of. `sections/markup.py` draws it as HTML, `export/deck.py` as a slide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.report.text.drivers import DriverText


class Line(NamedTuple):
    """A paragraph, perhaps with a bold start."""

    text: str
    lead: str = ""


class Groups(NamedTuple):
    """Groups of customers, each with a bar for its churn rate and a mark at everyone's."""

    drivers: Sequence[DriverText]
    colours: Mapping[str, str]  # by attribute
    overall: float

    @property
    def highest(self) -> float:
        """The rate of the longest bar."""
        return max([self.overall, *(driver.rate or 0.0 for driver in self.drivers)])


class Bars(NamedTuple):
    """A bar chart as plain data, from which a slide makes a chart that can be edited."""

    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]
    colours: Sequence[str]  # of each series or, if there is only one, of each bar
    number_format: str  # as Excel writes it
    title: str = ""
    axis_title: str = ""  # with one, the bars stand upright


@dataclass(frozen=True)
class Section:
    """One finding with its evidence. All text is plain, and each medium escapes it."""

    heading: str  # the topic
    finding: str = ""  # the answer in a sentence, which is a slide's title
    lines: Sequence[Line] = ()
    footnote: str = ""
    tone: Literal["", "good", "warning"] = ""  # of the finding, if it is a verdict
    groups: Groups | None = None
    tables: Sequence[pd.DataFrame] = ()
    figure: go.Figure | None = None
    # A slide has these in place of the three above.
    bars: Bars | None = None
    beside_bars: Sequence[Line] = ()
