"""A result as plain data: what `churnsift fit --json` prints."""

from typing import Any

from churnsift.core.base.notices import Wording, as_keyword, worded
from churnsift.core.report.text.trust import Verdict, near_best_summary
from churnsift.core.study.result import Result


def path_summary(result: Result) -> list[dict[str, Any]]:
    """A record for each point of a result's path."""
    problem = result.problem
    return [
        {
            "count": int(point.limit) if problem.rules.even else len(point.model.attributes),
            "cost": problem.rules.cost_of(point.model.attributes),
            "attributes": problem.names(point.model.attributes),
            "objective": point.model.fit.objective,
            "bound": point.bound,
            "proven": point.proven,
        }
        for point in result.selection.path
    ]


def summary(result: Result, path: bool = False, wording: Wording = as_keyword) -> dict[str, Any]:
    """A result as JSON data, with its path if `path`. `wording` spells the notices' remedies."""
    certificate, notices, found = result.selection.certificate, result.notices, result.alternatives
    if found:
        notices.append(Verdict(result, found).notice)
    return {
        "attributes": result.attributes,
        "objective": result.objective,
        "proven": certificate.proven,
        "certificate": certificate.model_dump(),
        "seconds": result.selection.seconds,
        "validation": result.model.validation.summary(),
        "test": result.test.summary(),
        "ties": result.ties,
        "target": result.table.target,
        "positive": result.table.positive or None,
        "settings": result.settings.model_dump(mode="json") | {"c1": result.problem.svm.c1},
        "notices": worded(notices, wording),
        **({"near_best": near_best_summary(result, found)} if found else {}),
        **({"stability": result.stability.shares} if result.stability else {}),
        **({"path": path_summary(result)} if path and result.selection.path else {}),
    }
