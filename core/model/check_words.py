"""A check on a later file, as sentences and as JSON."""

from typing import Any

import numpy as np

from churnsift.core.base.notices import Notice, Wording, worded
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, percent
from churnsift.core.data.display import REAL, Names
from churnsift.core.model.check import EVERYONE, Check, Place
from churnsift.core.model.review import earlier_sums, measure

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
    size, churners, _ = earlier_sums(check.scored, bins)[:, place[1]]
    before = (
        f"In the model's own table, {percent(churners / size)} of them left."
        if size
        else "The model has no record of this segment, so it may always have missed here."
    )
    return Notice("segment", f"{_segment(check, place, names)}: {found} {before}")


def _faded(check: Check, name: str | None, names: Names) -> Notice:
    left, scored, counts = check.faded[name], check.scored, check.scored.model.counts
    subject = "What pairs of attributes do together" if name is None else f"'{names(name)}'"
    how = (
        "has stopped mattering"
        if abs(left) < 0.3
        else "matters less"
        if left > 0
        else "has turned round"
    )
    size = (
        f"{left:.0%} of its effect is left" if left >= 0.1 else "next to none of its effect is left"
    )
    text = f"{subject} {how}: {size if left > -0.3 else 'what raised the risk now lowers it'}."
    group = next((d.group for d in counts.drivers if d.names == (name,)), None) if counts else None
    if counts and group and name:
        inside = np.isin(counts.bins[name].codes(scored.frame[name]), group.bins[name])
        if inside.any():
            now = np.average(scored.left[inside], weights=pick(scored.weights, inside))
            text += (
                f" Where {counts.title(group.bins, names)}, {percent(now)} left, against "
                f"{percent(_rates(check, EVERYONE)[1])} overall. In the model's own table it was "
                f"{percent(group.rate)} against {percent(counts.everyone.rate)}."
            )
    return Notice("driver", text)


def findings(check: Check, names: Names = REAL) -> list[Notice]:
    """What the verdict rests on, the gravest first."""
    before, found = check.scored.model.test.auc.value, []
    if check.auc_fell:
        text = (
            f"The ranking is worse: AUC is {check.auc.value:.3f}, and was {before:.3f} on the "
            "model's test rows."
        )
        found.append(Notice("ranking", text))
    found += [_faded(check, name, names) for name in check.faded]
    found += [_change(check, place, names) for place in check.changed]
    return found


def remarks(check: Check, names: Names = REAL) -> list[Notice]:
    """What else a reviewer should know."""
    scored, model, found = check.scored, check.scored.model, []
    rows, actual, expected = _rates(check, EVERYONE)
    text = (
        f"Of {rows:,} rows with an outcome, {percent(actual)} left, and the model expected "
        f"{percent(expected)}. AUC is {check.auc.value:.3f} ({check.auc.low:.3f} to "
        f"{check.auc.high:.3f}), against {model.test.auc.value:.3f} on the model's test rows. "
        f"{counted(len(check.columns), 'column')} {'was' if len(check.columns) == 1 else 'were'} "
        "searched for segments."
    )
    found.append(Notice("checked", text))
    if old := [p for p in check.off if p not in check.changed and p != EVERYONE]:
        old.sort(key=lambda place: -abs(check.off[place]))
        said = [
            "{} ({} left, {} expected)".format(
                _segment(check, p, names), *map(percent, _rates(check, p)[1:])
            )
            for p in old[:MOST_SAID]
        ]
        why = "or because of the above" if check.changed or check.faded else "or by little more"
        more = f"; and {len(old) - MOST_SAID} more" * (len(old) > MOST_SAID)
        found.append(
            Notice(
                "known-misses",
                f"Also missed, as in the model's own table {why}: {'; '.join(said)}{more}.",
            )
        )
    if scored.is_learnt:
        text = (
            "These look like the model's own customers, so they cannot tell whether it still holds."
        )
        found.insert(0, Notice("own-table", text))
    if (fewer := min(scored.left.sum(), (~scored.left).sum())) < FEW_CHURNERS:
        who = "leaver" if fewer == scored.left.sum() else "stayer"
        found.append(
            Notice("few", f"With {counted(int(fewer), who)}, only a very large change would show.")
        )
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
    return {
        "holds": f"The model holds on {file}.",
        "drifted": f"The model still ranks the customers of {file}, but they have changed.",
        "worse": f"The model does worse on {file}.",
    }[check.verdict]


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
