"""A review by segment, as a table and as sentences."""

from collections.abc import Sequence

import pandas as pd

from churnsift.core.base.wording import in_words, percent
from churnsift.core.metrics.base import Estimate
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.review import Gap, Segment
from churnsift.core.schema.display import Names

MOST_NAMED = 3
_MARKS = {True: "\N{NO-BREAK SPACE}▲", False: "\N{NO-BREAK SPACE}▼", None: ""}
# For each score: a sentence's subject, and the words for higher and for lower.
_GAPS: dict[Gap, tuple[str, str, str]] = {
    "churn": ("churn is", "above the expected", "below the expected"),
    "auc": ("AUC is", "higher", "lower"),
    "recall": ("recall is", "higher", "lower"),
    "false_alarms": ("false alarms are", "commoner", "rarer"),
}
METHOD = (
    "Brackets hold 95% intervals. ▲ and ▼ mark a gap that chance does not explain, allowing for "
    "the number of segments: churn against the expected, and the other scores against all other "
    "customers. Recall is the share of leavers who are flagged, and false alarms that of stayers."
)


def _cell(segment: Segment, gap: Gap) -> str:
    """One score of a segment with its interval, and an arrow if its gap is significant."""
    estimate: Estimate | None = segment.actual if gap == "churn" else getattr(segment, gap)
    if estimate is None:
        return ""
    if gap == "auc":
        text = f"{estimate.value:.2f} ({estimate.low:.2f}–{estimate.high:.2f})"
    else:
        digits = int(estimate.value < 0.0995)
        text = (
            f"{percent(estimate.value)} "
            f"({100 * estimate.low:.{digits}f}–{estimate.high:.{digits}%})"
        )
    return text + _MARKS[segment.gaps.get(gap)]


def review_table(segments: Sequence[Segment], names: Names) -> pd.DataFrame:
    """One column's segments as a table of text, with a row for each."""
    header = [names(segments[0].bins.name), "Rows", "Expected churn", "Actual churn"]
    rows = [
        (
            segment.bins.label([segment.bin], names),
            f"{segment.rows:,}",
            percent(segment.expected),
            *(_cell(segment, gap) for gap in _GAPS),
        )
        for segment in segments
    ]
    return pd.DataFrame(rows, columns=[*header, "AUC", "Recall", "False alarms"])


def _segment_names(segments: Sequence[Segment], names: Names) -> str:
    labels = [f"“{segment.bins.label([segment.bin], names)}”" for segment in segments]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED:] = [f"{len(labels) - MOST_NAMED} more"]
    return in_words(labels)


def review_sentence(
    segments: Sequence[Segment], names: Names, gaps: Sequence[Gap] = tuple(_GAPS)
) -> str:
    """One sentence that names the segments with a significant gap, in the scores `gaps`."""
    clauses = []
    for gap in gaps:
        subject, higher, lower = _GAPS[gap]
        parts = []
        for direction, is_higher in ((higher, True), (lower, False)):
            if marked := [segment for segment in segments if segment.gaps.get(gap) is is_higher]:
                parts.append(f"{direction} for {_segment_names(marked, names)}")
        if parts:  # of two segments, the second only mirrors the first
            clauses.append(f"{subject} {parts[0] if len(segments) == 2 else ', and '.join(parts)}")
    no_gap = "no gap in churn" if tuple(gaps) == ("churn",) else "no gap"
    finding = "; ".join(clauses) or f"{no_gap} is more than chance"
    return f"By {names(segments[0].bins.name)}, {finding}."


def reviewed_rows(scored: RiskScores, file: str) -> str:
    """A phrase for the rows that a review was measured on."""
    rows = f"{len(scored.frame):,} rows of {file}"
    return f"{rows}, each scored by a fit that left it out" if scored.is_model_table else rows
