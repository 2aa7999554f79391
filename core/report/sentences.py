"""Answers in words. They are plain text, which each medium escapes for itself."""

from churnsift.core.data.names import counted
from churnsift.core.metrics import Estimate, Metric
from churnsift.core.selection.task import Certificate, PathPoint
from churnsift.core.workflow.study import Result

_ENDINGS = {
    "finished": "",
    "local optimum": "",
    "running": " The search is still running.",
    "time limit": " The search reached its time limit.",
    "stopped": " The search was stopped.",
}


def headline(result: Result, test: bool) -> str:
    rows, scores = ("test", result.test) if test else ("validation", result.model.validation)
    chosen, offered = len(result.attributes), len(result.table.attributes)
    if not result.model.fit.attributes:
        return f"None of the {counted(offered, 'attribute')} is used: all customers score the same."
    subject = f"{chosen} of {counted(offered, 'attribute')}"
    verb = "s" * (chosen == 1)
    if not scores.caught + scores.false_alarms:
        return f"{subject} flag{verb} nobody on {rows} rows."
    if not scores.has_signal:
        return f"No signal found: {subject} did not clearly beat chance on {rows} rows."
    alarms = scores.false_alarms / (scores.false_alarms + scores.spared)
    return (
        f"{subject} find{verb} {scores.recall.value:.0%} of churners on {rows} rows, "
        f"and flag{verb} {alarms:.0%} of those who stay."
    )


def proof(certificate: Certificate) -> str:
    verdict = "Proven." if certificate.proven else "Not proven best."
    return f"{verdict} {certificate.claim}{_ENDINGS[certificate.ended]}"


def gap(point: PathPoint) -> str:
    if point.proven or point.bound is None:
        return "yes" if point.proven else "no"
    return f"within {max(1 - point.bound / point.model.fit.objective, 1e-4):.2%}"


def score(value: float, metric: Metric = "accuracy") -> str:
    return f"{value:.3f}" if metric == "auc" else f"{value:.1%}"


def interval(estimate: Estimate, metric: Metric = "accuracy") -> str:
    return f"{score(estimate.low, metric)} to {score(estimate.high, metric)}"


def number(value: float) -> str:
    """Three digits, without an exponent in the usual range.

    >>> number(0.0047337), number(15234.2), number(2.0)
    ('0.00473', '15,200', '2')
    """
    rounded = float(f"{value:.3g}")
    return (
        f"{rounded:,.10f}".rstrip("0").rstrip(".")
        if 1e-6 <= abs(rounded) < 1e12
        else f"{rounded:g}"
    )
