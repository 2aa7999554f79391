"""A comparison as tables and sentences."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import pandas as pd

from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.comparison.bootstrap import clearly_beats, merit
from churnsift.core.comparison.methods.registry import METHODS
from churnsift.core.comparison.run import Comparison, MethodRun, Point, shared_settings
from churnsift.core.metrics.base import MEASURES, Estimate, Measure, formatted
from churnsift.core.report.text import sentences
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table

Verdict = Literal["best", "tied", "behind"]
MARKS: dict[Verdict, str] = {"best": " *", "tied": " =", "behind": ""}
VERDICTS = {"best": "best", "tied": "ties with the best", "behind": "clearly behind"}


class MethodResult(NamedTuple):
    """How one method's model of some count did on the test rows, against the best."""

    line: MethodRun
    point: Point
    score: Estimate
    verdict: Verdict  # "tied": the test rows cannot tell it from the best


def standings(comparison: Comparison, measure: Measure, count: int) -> list[MethodResult]:
    """The methods that reach this count, best first."""
    ranked = sorted(comparison.at(count), key=lambda pair: -round(merit(pair[1].test, measure), 12))

    def verdict(point: Point) -> Verdict:
        best = ranked[0][1].test
        if merit(point.test, measure) >= merit(best, measure) - 1e-12:
            return "best"
        return "behind" if clearly_beats(best, point.test, measure, len(ranked) - 1) else "tied"

    return [MethodResult(line, p, p.test.estimates[measure], verdict(p)) for line, p in ranked]


def headline(comparison: Comparison, measure: Measure, count: int) -> str:
    """A sentence on which method leads at this count, or which ones tie."""
    ranked, start = standings(comparison, measure, count), f"With {counted(count, 'attribute')}"
    if not ranked:
        return f"No method has a model with {counted(count, 'attribute')}."
    best, name = ranked[0], MEASURES[measure]
    score = f"test {name} of {formatted(best.score.value, measure)}"
    baseline = next((line for line in comparison.references if line.method == "baseline"), None)
    deciding, no_winner = comparison.target_type.wording.no_winner(measure)
    if baseline and not any(
        clearly_beats(s.point.test, baseline.points[0].test, deciding, len(ranked)) for s in ranked
    ):
        return f"{start}, {no_winner}."
    if len(ranked) == 1:
        return f"{start}, “{best.line.title}” reaches a {score}."
    tied = [s for s in ranked if s.verdict != "behind"]
    if len(tied) == 1:
        return f"{start}, “{best.line.title}” is clearly ahead, with a {score}."
    if len(tied) == 2:
        who = f"“{best.line.title}” and “{tied[1].line.title}”"
    else:
        how_many = "all" if len(tied) == len(ranked) else f"{len(tied)} of"
        who = f"{how_many} {len(ranked)} methods"
    return f"{start}, {who} tie on test {name} (best: {formatted(best.score.value, measure)})."


def context(comparison: Comparison, measure: Measure) -> str:
    """Sentences on the rows that were used, and the scores of the reference models."""
    scores = [
        f"{line.title}: {formatted(line.points[0].test.estimates[measure].value, measure)}."
        for line in comparison.references
    ]
    aim = MEASURES[comparison.aim]
    rows = f"Scores are on {comparison.test_rows:,} test rows; tuning was by validation {aim}."
    return " ".join([rows, *scores])


def problems(comparison: Comparison) -> Iterator[Notice]:
    """A notice for each method that failed, found nothing, or left gaps for lack of time."""
    counts = len(comparison.counts)
    for line in comparison.lines:
        if line.failure:
            yield Notice("failed", f"{line.title} failed. {line.failure}")
        elif line.ended == "finished" and not line.points:
            yield Notice("no-model", f"{line.title} found no model with any of these counts.")
        elif line.ended == "time limit" and line.method in METHODS and len(line.points) < counts:
            text = f"reached {len(line.points)} of {counted(counts, 'count')} in its time."
            yield Notice("time-limit", f"{line.title} {text} Raise the time limit.", "time_limit")


def needs_curves(comparison: Comparison, count: int) -> bool:
    """Whether the tree or the neural network leads LP-SVM by two standard errors at this count.

    The scores are those on validation rows. Such a lead suggests that straight lines fit badly.
    """
    scores = {line.method: point.validation for line, point in comparison.at(count)}
    bent = [scores[method].value for method in ("tree", "clamping-mlp") if method in scores]
    ours = scores.get("lp-svm")
    return ours is not None and max(bent, default=0.0) > ours.value + 2 * ours.error


def results_by_count(
    comparison: Comparison, measure: Measure
) -> dict[str, dict[int, MethodResult]]:
    """The first paper's Table 1: each method's standing at each count that it reaches."""
    cells: dict[str, dict[int, MethodResult]] = {line.title: {} for line in comparison.methods}
    for count in comparison.counts:
        for standing in standings(comparison, measure, count):
            cells[standing.line.title][count] = standing
    return cells


def _by_count(
    comparison: Comparison,
    measure: Measure,
    cell: Callable[[MethodResult], object],
    blank: object = None,
) -> list[list[object]]:
    """A row for each method: its title, and then `cell` of its standing at each count."""
    return [
        [method, *(cell(cells[k]) if k in cells else blank for k in comparison.counts)]
        for method, cells in results_by_count(comparison, measure).items()
    ]


def marked_table(comparison: Comparison, measure: Measure) -> pd.DataFrame:
    """Each method's score at each count as text, followed by its mark from `MARKS`."""

    def text(standing: MethodResult) -> str:
        return formatted(standing.score.value, measure) + MARKS[standing.verdict]

    rows = _by_count(comparison, measure, text, blank="")
    return pd.DataFrame(rows, columns=["Method", *map(str, comparison.counts)])


def _json_key(measure: Measure) -> str:
    return measure.replace("-", "_")


def records(comparison: Comparison) -> list[dict[str, Any]]:
    """A record for each method and count, with every test measure and its 95% interval."""
    return [
        {
            "method": line.method,
            "count": point.count,
            **{_json_key(name): float(score.value) for name, score in point.test.estimates.items()},
            "seconds": line.seconds,
            "ended": line.ended,
            "proven": point.proven,
            "setting": point.setting,
            "validation": float(point.validation.value),
            "attributes": list(point.attributes),
            "intervals": {
                _json_key(name): [float(score.low), float(score.high)]
                for name, score in point.test.estimates.items()
            },
        }
        for line in (*comparison.methods, *comparison.references)
        for point in line.points
    ]


def results(comparison: Comparison) -> pd.DataFrame:
    """The `records` as a flat table."""
    rows = records(comparison)
    for row in rows:
        row["attributes"] = ", ".join(row["attributes"])
        for name, (low, high) in row.pop("intervals").items():
            row |= {f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(rows)


def agreement(comparison: Comparison, count: int) -> pd.DataFrame:
    """Which method uses which attribute at this count, the most popular attributes first."""
    chosen = {line.title: point.attributes for line, point in comparison.at(count)}
    votes = Counter(name for names in chosen.values() for name in names)
    rows = [
        [name, votes[name], *(name in names for names in chosen.values())]
        for name in sorted(votes, key=lambda name: (-votes[name], name))
    ]
    return pd.DataFrame(rows, columns=["Attribute", "Methods", *chosen])


def consensus(comparison: Comparison, count: int) -> list[str]:
    """The attributes that more than half of the methods use."""
    votes = agreement(comparison, count)
    return votes["Attribute"][2 * votes["Methods"] > len(comparison.at(count))].tolist()


def run_times(comparison: Comparison) -> pd.DataFrame:
    """Each method's seconds, why it ended, and how many counts it reached and proved."""
    rows = []
    for line in comparison.methods:
        claims = [point.proven for point in line.points if point.proven is not None]
        proven = f"{sum(claims)} of {len(claims)}" if claims else ""
        reached = f"{len(line.points)} of {len(comparison.counts)}"
        rows.append((line.title, round(line.seconds, 2), line.ended, reached, proven))
    return pd.DataFrame(rows, columns=["Method", "Seconds", "Ended", "Counts reached", "Proven"])


def _about(comparison: Comparison, measure: Measure, table: Table, asked: Settings) -> pd.DataFrame:
    """The sheet that describes the table, the settings and any notices."""
    split, settings = table.split, shared_settings(asked)
    has_epsilon = settings.target_type.uses("epsilon")
    by_kind = {"ε": settings.epsilon} if has_epsilon else {"Class weights": settings.class_weight}
    rows = {
        "Table": table.name,
        "Label": table.target,
        "Attributes": len(table.attributes),
        "Training rows": len(split.train),
        "Validation rows": len(split.validation),
        "Test rows": comparison.test_rows,
        "Seed of the split": table.options.seed,
        "Score on the first sheet": f"Test {MEASURES[measure]}, by the number of attributes",
        "Tuned by": f"Validation {MEASURES[comparison.aim]}",
        "C1": settings.c1 or "Tuned for each method",
        "Loss": settings.loss,
        "Shape": settings.shape,
        **by_kind,
        "Scaling": settings.scale,
        "Most levels of a category": settings.max_levels,
        "Forbidden": ", ".join(settings.forbid) or None,
        "Seconds for each method": settings.time_limit,
    }
    notes = [("Note", notice.text) for notice in (*problems(comparison), *comparison.notices)]
    return pd.DataFrame([*rows.items(), *notes], columns=["What", "Value"], dtype=object)


def sheets(
    comparison: Comparison, measure: Measure, count: int, table: Table, asked: Settings
) -> dict[str, pd.DataFrame]:
    """The sheets of a comparison's workbook. Scores are numbers, and the verdicts that the page
    shows by shading have a sheet of their own."""
    header = ["Method", *(counted(k, "attribute") for k in comparison.counts)]
    scores = _by_count(comparison, measure, lambda cell: float(cell.score.value))
    for line in comparison.references:
        score = line.points[0].test.estimates[measure].value
        scores.append([line.title, *(score for _ in comparison.counts)])
    verdicts = _by_count(comparison, measure, lambda cell: VERDICTS[cell.verdict])
    return {
        sentences.title(measure): pd.DataFrame(scores, columns=header),
        "Verdicts": pd.DataFrame(verdicts, columns=header),
        "All results": results(comparison),
        f"Agreement at {count}": agreement(comparison, count),
        "Run times": run_times(comparison),
        "Table and settings": _about(comparison, measure, table, asked),
    }
