"""A review by segment, as a table and as sentences."""

from collections.abc import Sequence

import pandas as pd

from churnsift.core.base.wording import in_words, percent
from churnsift.core.metrics.base import Estimate
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.monitoring.review import Gap, Segment
from churnsift.core.schema.display import Names

MOST_SAID = 3
_MARKS = {True: "\N{NO-BREAK SPACE}▲", False: "\N{NO-BREAK SPACE}▼", None: ""}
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


def _cell(own: Segment, gap: Gap) -> str:
    estimate: Estimate | None = own.actual if gap == "churn" else getattr(own, gap)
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
    return text + _MARKS[own.gaps.get(gap)]


def review_table(segments: Sequence[Segment], names: Names) -> pd.DataFrame:
    header = [names(segments[0].bins.name), "Rows", "Expected churn", "Actual churn"]
    rows = [
        (
            own.bins.label([own.bin], names),
            f"{own.rows:,}",
            percent(own.expected),
            *(_cell(own, gap) for gap in _GAPS),
        )
        for own in segments
    ]
    return pd.DataFrame(rows, columns=[*header, "AUC", "Recall", "False alarms"])


def review_sentence(
    segments: Sequence[Segment], names: Names, gaps: Sequence[Gap] = tuple(_GAPS)
) -> str:
    said = []
    for gap in gaps:
        (subject, *ways), parts = _GAPS[gap], list[str]()
        for way, is_higher in zip(ways, (True, False), strict=True):
            found = [
                f"“{s.bins.label([s.bin], names)}”"
                for s in segments
                if s.gaps.get(gap) is is_higher
            ]
            more = [f"{len(found) - MOST_SAID} more"] * (len(found) > MOST_SAID)
            parts += [f"{way} for {in_words([*found[:MOST_SAID], *more])}"] * bool(found)
        if parts:  # of two segments, the second only mirrors the first
            said.append(f"{subject} {', and '.join(parts[: 1 if len(segments) == 2 else 2])}")
    none = f"no gap{' in churn' * (tuple(gaps) == ('churn',))} is more than chance"
    return f"By {names(segments[0].bins.name)}, {'; '.join(said) or none}."


def reviewed_rows(scored: RiskScores, file: str) -> str:
    rows = f"{len(scored.frame):,} rows of {file}"
    return f"{rows}, each scored by a fit that left it out" if scored.is_own else rows
