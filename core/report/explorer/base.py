"""What the explorers of both selectors share: the attributes, and the description of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

from churnsift.core.base.notices import Notice
from churnsift.core.metrics.base import format_spec
from churnsift.core.report.charts import style
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.explorer.feed import Feed, Json
from churnsift.core.report.text import scores, sentences
from churnsift.core.report.text.bilevel import aim_title
from churnsift.core.report.text.influence import Influences
from churnsift.core.schema.display import Names
from churnsift.core.selection.problem import Candidate
from churnsift.core.settings import Settings
from churnsift.core.study.result import Result
from churnsift.core.table.table import Table

MOST_MODELS = 40  # of a slice; a larger set is described once the slider is let go on it
LONGEST_LABEL = 22  # characters
SAID = ("no-signal", "recommended", "folds")  # codes of notices that the explorer has words for
OPTIMISTIC = Notice(
    "optimistic",
    "The search chose on the validation rows, so these scores are optimistic. Reveal the test "
    "scores once you have settled on a model.",
)


def short(value: float) -> float | None:
    """A number to four digits, which is plenty for a chart. JSON has no NaN or infinity."""
    return float(f"{value:.4g}") if math.isfinite(value) else None


def showing(result: Result, model: Candidate) -> Result:
    """`result` with another model of its path, and without what was said of its own search."""
    certificate = result.selection.certificate.model_copy(update={"ended": "finished"})
    selection = replace(result.selection, model=model, certificate=certificate, notices=())
    return replace(result, selection=selection, patience=None)


def price_range(low: float, high: float, price: float | None, is_proven: bool) -> Json:
    """A model's fields for the prices at which it is the best. `price` is a round one of those."""
    ends = {"from": low, "to": high if high < math.inf else None}
    return ends | {"c2": price, "isProvenBest": is_proven}


class Explorer(ABC):
    """The data of one explorer. Its slices are in `feed`, and can change from any thread."""

    def __init__(self, table: Table, settings: Settings, names: Names) -> None:
        self.table, self.settings, self.names, self.feed = table, settings, names, Feed()
        self._positions = {column.name: j for j, column in enumerate(table.attributes)}

    @abstractmethod
    def controls(self) -> Json:
        """The sliders, and the titles that differ between the selectors."""

    @abstractmethod
    def place(self, result: Result) -> Json:
        """Where a result's model stands on the charts and on the price slider."""

    def news(self, version: int) -> Json:
        """What has changed since the browser had this version of the feed."""
        return self.feed.since(version)

    def content(
        self,
        at: Json,
        result: Result | None,
        running: bool = False,
        word: Callable[[Notice], str] = lambda notice: notice.text,
    ) -> Json:
        """All that the explorer draws but the slices: the position `at`, and its `result`, if any.

        `running` says that the result's search goes on, and `word` turns its cautions into text.
        """
        colours, kind = attribute_colours(self.table), self.table.target_type
        attributes = [
            {
                "column": column,
                "name": self.names(column),
                "label": style.literal(self.names(column), LONGEST_LABEL),
                "colour": colours[column],
            }
            for column in self._positions
        ]
        present = None
        if result:
            present = self.describe(result, Influences(result.problem.dataset), word)
            present |= self.place(result) | {"proof": sentences.plain_proof(result, running)}
            present["note"] = result.rules_note
        return self.controls() | {
            "attributes": attributes,
            "scoreFormat": format_spec(self.settings.metric),
            "spreadWords": kind.report.SPREAD_WORDS._asdict(),
            "at": at,
            "present": present,
        }

    def _cautions(self, result: Result) -> Iterator[Notice]:
        """A result's cautions, but for what its headline, its proof or the map says."""
        is_priced_out = bool(result.settings.c2) and not result.model.attributes
        if result.searched.settings.is_bilevel:
            yield OPTIMISTIC
        for notice in result.cautions(test=False):
            has_other_cause = any(remedy.name != "c2" for remedy in notice.remedies)
            if notice.code not in SAID and (has_other_cause or not is_priced_out):
                yield notice

    def describe(
        self,
        result: Result,
        influences: Influences,
        word: Callable[[Notice], str] = lambda notice: notice.text,
    ) -> Json:
        """The words, figures and pictures of a result's model, on validation rows."""
        rows_name, rows, metrics = result.held_out(test=False)
        figures = [] if result.selection.is_void else scores.key_figures(metrics, rows_name)
        if figures and result.settings.by_margin:
            score = f"{result.leaders_score:.1%}"
            figures.append((aim_title(result.problem), score, "the search's aim: right, beyond ±1"))
        influence = influences.of(result.model)
        return {
            "attributes": [self._positions[name] for name in result.attributes],
            "influences": [short(influence[name]) for name in result.attributes],
            "headline": sentences.headline(result, False, self.names),
            "figures": figures,
            "cautions": list(map(word, self._cautions(result))),
            "spread": self.table.target_type.report.spread(result, rows)._asdict(),
        }
