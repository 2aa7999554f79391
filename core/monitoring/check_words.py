"""A check on a later file, as sentences and as JSON."""

from typing import Any

import numpy as np

from churnsift.core.base.notices import Notice, Wording, worded
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, percent
from churnsift.core.monitoring.changes import EVERYONE, Place
from churnsift.core.monitoring.check import AUC_FALL, Check
from churnsift.core.monitoring.review import earlier_sums, measure
from churnsift.core.schema.display import REAL, Names

FEW_CHURNERS, MOST_SAID = 50, 4


def _rates(check: Check, place: Place) -> tuple[int, float, float]:
    """The rows, their churn and the expected."""
    scored, (name, k) = check.scored, place
    own = next((own for own in check.columns if own.bins.name == name), None)
    rows = np.flatnonzero(own.codes == k) if own else np.arange(len(scored.frame))
    w = pick(scored.weights, rows)
    actual, expected = (np.average(v[rows], weights=w) for v in (scored.left, scored.probabilities))
    return len(rows), float(actual), float(expected)


def _segment(check: Check, place: Place, names: Names) -> str:
    bins = next(own.bins for own in check.columns if own.bins.name == place[0])
    return bins.condition([place[1]], names)


def _change(check: Check, place: Place, names: Names) -> Notice:
    rows, actual, expected = _rates(check, place)
    found = (
        f"{percent(actual)} of {counted(rows, 'row')} left, and the model expected "
        f"{percent(expected)}."
    )
    if place == EVERYONE:
        return Notice(
            "overall",
            f"Churn is {'higher' if actual > expected else 'lower'} overall: {found} Fit the model "
            "again, or give it the new churn rate.",
            "base_rate",
        )
    bins = next(own.bins for own in check.columns if own.bins.name == place[0])
    size, churners, then = earlier_sums(check.scored, bins)[:, place[1]]
    before = (
        f"In the model's own table it was {percent(churners / size)} against "
        f"{percent(then / size)}."
        if size
        else "The model has no record of this segment, so it may always have missed here."
    )
    return Notice("segment", f"{_segment(check, place, names)}: {found} {before}")


def _faded(check: Check, name: str | None, names: Names) -> Notice:
    left, scored, counts = check.faded[name], check.scored, check.scored.model.counts
    if left <= -0.3:
        text = "has turned round: with the others held fixed, its effect is the opposite."
    elif left < 0.2:
        text = (
            "has stopped mattering: with the others held fixed, next to none of its effect is left."
        )
    else:
        text = f"matters less: with the others held fixed, {left:.0%} of its effect is left."
    group = next((d.group for d in counts.drivers if d.names == (name,)), None) if counts else None
    if counts and group and name:
        inside = np.isin(counts.bins[name].codes(scored.frame[name]), group.bins[name])
        if inside.any():
            now = np.average(scored.left[inside], weights=pick(scored.weights, inside))
            text += (
                f" Of the group “{counts.title(group.bins, names)}”, {percent(now)} left, against "
                f"{percent(_rates(check, EVERYONE)[1])} overall. In the model's own table it was "
                f"{percent(group.rate)} against {percent(counts.everyone.rate)}."
            )
    subject = "What pairs of attributes do together" if name is None else f"'{names(name)}'"
    return Notice("driver", f"{subject} {text}")


def findings(check: Check, names: Names = REAL) -> list[Notice]:
    """What the verdict rests on: causes before their symptoms."""
    found = [_change(check, place, names) for place in check.changed if place != EVERYONE]
    found += [_faded(check, name, names) for name in check.faded]
    found += [_change(check, EVERYONE, names)] * (EVERYONE in check.changed)
    if check.auc_fell:
        text = (
            f"The ranking is worse: AUC is {check.auc.value:.3f}, and was "
            f"{check.scored.model.test.auc.value:.3f} on the model's test rows."
        )
        found.append(Notice("ranking", text))
    return found


def _misses(check: Check, places: list[Place], names: Names) -> str:
    said = []
    for place in sorted(places, key=lambda place: -abs(check.off[place]))[:MOST_SAID]:
        _, actual, expected = _rates(check, place)
        said.append(
            f"{_segment(check, place, names)} ({percent(actual)} left, {percent(expected)} "
            "expected)"
        )
    return "; ".join(said) + f"; and {len(places) - MOST_SAID} more" * (len(places) > MOST_SAID)


def _fewer(check: Check) -> tuple[int, str]:
    left = check.scored.left
    return min((int(left.sum()), "leaver"), (int((~left).sum()), "stayer"))


def remarks(check: Check, names: Names = REAL) -> list[Notice]:
    """What else a reviewer should know."""
    model, found = check.scored.model, []
    rows, actual, expected = _rates(check, EVERYONE)
    text = (
        f"Of {rows:,} rows with an outcome, {percent(actual)} left, and the model expected "
        f"{percent(expected)}. AUC is {check.auc.value:.3f} ({check.auc.low:.3f} to "
        f"{check.auc.high:.3f}), against {model.test.auc.value:.3f} on the model's test rows. "
        f"{counted(len(check.columns), 'column')} {'was' if len(check.columns) == 1 else 'were'} "
        "searched for segments."
    )
    found.append(Notice("checked", text))
    others = [place for place in check.off if place not in (*check.changed, EVERYONE)]
    if old := [place for place in others if place[0] not in check.unknown]:
        why = "or because of the above" if check.changed or check.faded else "or by little more"
        text = f"Also missed, as in the model's own table {why}: {_misses(check, old, names)}."
        found.append(Notice("known-misses", text))
    if new := [place for place in others if place[0] in check.unknown]:
        text = (
            f"Missed in columns that the model's table lacked: {_misses(check, new, names)}. They "
            "may be recorded after the outcome, so they count only if you name them."
        )
        found.append(Notice("new-columns", text, "segment"))
    if (
        not check.auc_fell
        and model.test.auc.value - max(check.auc.value, check.expected_auc) > AUC_FALL
    ):
        text = (
            "These customers are more alike in risk than those of the model's table, as stayers "
            f"are. If its risks are right, AUC is about {check.expected_auc:.3f} among them."
        )
        found.append(Notice("case-mix", text))
    if _fewer(check)[0] < FEW_CHURNERS:
        text = f"With {counted(*_fewer(check))}, only a very large change would show."
        found.append(Notice("few", text))
    if model.baseline is None:
        text = (
            "This model holds no record of how it did by segment or attribute, so an old miss "
            "counts as a new one, and no driver is checked. Fit it again on its own table."
        )
        found.append(Notice("no-baseline", text, "like"))
    return found


def notices(check: Check, names: Names = REAL) -> list[Notice]:
    return [
        *findings(check, names),
        *check.scored.warnings,
        *remarks(check, names),
        *check.scored.notices,
    ]


def headline(check: Check, file: str) -> str:
    if check.verdict == "holds" and _fewer(check)[0] < FEW_CHURNERS:
        return f"No change shows in {file}, but it has only {counted(*_fewer(check))}."
    return {
        "holds": f"The model holds on {file}.",
        "drifted": f"The model still ranks the customers of {file}, but they have changed.",
        "worse": f"The model does worse on {file}.",
    }[check.verdict]


def in_brief(check: Check, file: str, names: Names) -> str:
    """The verdict, and the first thing that it rests on."""
    return " ".join([headline(check, file), *(n.text for n in findings(check, names)[:1])])


def summary(check: Check, wording: Wording) -> dict[str, Any]:
    """What `churnsift check --json` prints."""
    rows, actual, expected = _rates(check, EVERYONE)
    return {
        "verdict": check.verdict,
        "rows": rows,
        "expected": expected,
        "actual": actual,
        "auc": check.auc.value,
        "notices": worded(notices(check), wording),
        "segments": _segment_records(check),
    }


def _segment_records(check: Check) -> list[dict[str, Any]]:
    """`expected` and `actual` are shares."""
    records = []
    for own in (own for column in check.columns for own in measure(check.scored, column)):
        scores = {name: getattr(own, name) for name in ("actual", "auc", "recall", "false_alarms")}
        place = own.bins.name, own.bin
        records.append(
            {
                "column": own.bins.name,
                "value": own.bins.label([own.bin]),
                "rows": own.rows,
                "expected": own.expected,
                **{name: score and score.value for name, score in scores.items()},
                "off": place in check.off or place in check.changed,
                "changed": place in check.changed,
                "intervals": {name: s and [s.low, s.high] for name, s in scores.items()},
            }
        )
    return records
