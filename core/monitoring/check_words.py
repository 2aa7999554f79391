"""A check on a later file, as sentences and as JSON."""

from typing import Any

import numpy as np

from churnsift.core.base.notices import Notice, Wording, worded
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, percent
from churnsift.core.monitoring.changes import EVERYONE, SegmentKey
from churnsift.core.monitoring.check import Check
from churnsift.core.monitoring.review import AUC_GAP, baseline_sums, measure
from churnsift.core.schema.display import REAL, Names

FEW_CHURNERS, MOST_NAMED = 50, 4
SEGMENT_SCORES = ("actual", "auc", "recall", "false_alarms")


def _rates(check: Check, key: SegmentKey) -> tuple[int, float, float]:
    """A segment's number of rows, its churn rate and its expected churn rate."""
    scored, rows = check.scored, np.arange(len(check.scored.frame))
    if key != EVERYONE:
        rows = rows[check.column(key[0]).codes == key[1]]
    w = pick(scored.weights, rows)
    actual, expected = (np.average(v[rows], weights=w) for v in (scored.left, scored.probabilities))
    return len(rows), float(actual), float(expected)


def _segment_name(check: Check, key: SegmentKey, names: Names) -> str:
    return check.column(key[0]).bins.condition([key[1]], names)


def _change_notice(check: Check, key: SegmentKey, names: Names) -> Notice:
    rows, actual, expected = _rates(check, key)
    rates = (
        f"{percent(actual)} of {counted(rows, 'row')} left, and the model expected "
        f"{percent(expected)}."
    )
    if key == EVERYONE:
        return Notice(
            "overall",
            f"Churn is {'higher' if actual > expected else 'lower'} overall: {rates} Fit the model "
            "again, or give it the new churn rate.",
            "base_rate",
        )
    bins = check.column(key[0]).bins
    size, churners, expected_before = baseline_sums(check.scored, bins)[:, key[1]]
    before = (
        f"In the model's own table it was {percent(churners / size)} against "
        f"{percent(expected_before / size)}."
        if size
        else "The model has no record of this segment, so it may always have missed here."
    )
    return Notice("segment", f"{_segment_name(check, key, names)}: {rates} {before}")


def _faded_notice(check: Check, name: str | None, names: Names) -> Notice:
    share, scored, counts = check.faded[name], check.scored, check.scored.model.counts
    if share <= -0.3:
        text = "has turned round: with the others held fixed, its effect is the opposite."
    elif share < 0.2:
        text = (
            "has stopped mattering: with the others held fixed, next to none of its effect is left."
        )
    else:
        text = f"matters less: with the others held fixed, {share:.0%} of its effect is left."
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
    subject = "What pairs of attributes do together" if name is None else f"'{names(name)}'"
    return Notice("driver", f"{subject} {text}")


def findings(check: Check, names: Names = REAL) -> list[Notice]:
    """The notices that the verdict rests on, with causes before their symptoms."""
    reasons = [_change_notice(check, key, names) for key in check.changed if key != EVERYONE]
    reasons += [_faded_notice(check, name, names) for name in check.faded]
    if EVERYONE in check.changed:
        reasons.append(_change_notice(check, EVERYONE, names))
    if check.auc_fell:
        text = (
            f"The ranking is worse: AUC is {check.auc.value:.3f}, and was "
            f"{check.scored.model.test.auc.value:.3f} on the model's test rows."
        )
        reasons.append(Notice("ranking", text))
    return reasons


def _misses(check: Check, keys: list[SegmentKey], names: Names) -> str:
    """A phrase that lists the most missed of these segments, with their churn rates."""
    parts = []
    for key in sorted(keys, key=lambda key: -abs(check.off[key]))[:MOST_NAMED]:
        _, actual, expected = _rates(check, key)
        name = _segment_name(check, key, names)
        parts.append(f"{name} ({percent(actual)} left, {percent(expected)} expected)")
    if len(keys) > MOST_NAMED:
        parts.append(f"and {len(keys) - MOST_NAMED} more")
    return "; ".join(parts)


def _smaller_class(check: Check) -> tuple[int, str]:
    """The number of leavers or of stayers, whichever are fewer, and their noun."""
    left = check.scored.left
    return min((int(left.sum()), "leaver"), (int((~left).sum()), "stayer"))


def may_be_a_campaign(check: Check) -> bool:
    """Whether the model seems to fail just as it would after calls that nobody told of."""
    _, actual, expected = _rates(check, EVERYONE)
    return not check.called and check.verdict != "holds" and actual < 0.9 * expected


def _asking_for_lists(check: Check) -> list[Notice]:
    text = (
        "If a campaign ran meanwhile, give its call list before you fit again. The model is then "
        "checked only on those who were not called."
    )
    return [Notice("campaign", text, "lists", "treatment")] if may_be_a_campaign(check) else []


def remarks(check: Check, names: Names = REAL) -> list[Notice]:
    """Notices that do not affect the verdict: what was checked, other misses, and caveats."""
    model = check.scored.model
    rows, actual, expected = _rates(check, EVERYONE)
    text = (
        f"Of {rows:,} rows with an outcome, {percent(actual)} left, and the model expected "
        f"{percent(expected)}. AUC is {check.auc.value:.3f} ({check.auc.low:.3f} to "
        f"{check.auc.high:.3f}), against {model.test.auc.value:.3f} on the model's test rows. "
        f"{counted(len(check.columns), 'column')} {'was' if len(check.columns) == 1 else 'were'} "
        "searched for segments."
    )
    notes = [Notice("checked", text), *_asking_for_lists(check)]
    if check.called:
        column = check.everyone.campaign_column
        source = f"'{column}'" if column else "the call list"
        text = (
            f"That leaves out {counted(check.called, 'row')} that got the offer, going by "
            f"{source}, since an offer changes who leaves."
        )
        notes.append(Notice("called", text))
    others = [key for key in check.off if key not in (*check.changed, EVERYONE)]
    if old := [key for key in others if key[0] not in check.unknown]:
        why = "or because of the above" if check.changed or check.faded else "or by little more"
        text = f"Also missed, as in the model's own table {why}: {_misses(check, old, names)}."
        notes.append(Notice("known-misses", text))
    if new := [key for key in others if key[0] in check.unknown]:
        text = (
            f"Missed in columns that the model's table lacked: {_misses(check, new, names)}. They "
            "may be recorded after the outcome, so they count only if you name them."
        )
        notes.append(Notice("new-columns", text, "segment"))
    before = min(model.test.auc.value, model.out_of_fold.auc.value)  # either may be luck
    explained_fall = before - max(check.auc.value, check.expected_auc)
    if not check.auc_fell and explained_fall > AUC_GAP:
        text = (
            "These customers are more alike in risk than those of the model's table, as stayers "
            f"are. If its risks are right, AUC is about {check.expected_auc:.3f} among them."
        )
        notes.append(Notice("case-mix", text))
    if _smaller_class(check)[0] < FEW_CHURNERS:
        text = f"With {counted(*_smaller_class(check))}, only a very large change would show."
        notes.append(Notice("few", text))
    if model.baseline is None:
        text = (
            "This model holds no record of how it did by segment or attribute, so an old miss "
            "counts as a new one, and no driver is checked. Fit it again on its own table."
        )
        notes.append(Notice("no-baseline", text, "like"))
    return notes


def notices(check: Check, names: Names = REAL) -> list[Notice]:
    """All that there is to say of a check: findings, remarks and the file's own notices."""
    scored = check.everyone
    return [*findings(check, names), *scored.warnings, *remarks(check, names), *scored.notices]


def checked_part(check: Check, file: str) -> str:
    """The file's name, and which of its customers were left out."""
    return f"{file}, among those not called" if check.called else file


def headline(check: Check, file: str) -> str:
    """The verdict as one sentence."""
    file = checked_part(check, file)
    if check.verdict == "holds" and _smaller_class(check)[0] < FEW_CHURNERS:
        return f"No change shows in {file}, but it has only {counted(*_smaller_class(check))}."
    if check.verdict == "worse" and may_be_a_campaign(check):
        return f"Fewer left in {file} than expected: a campaign worked, or the model does worse."
    return {
        "holds": f"The model holds on {file}.",
        "drifted": f"The model still ranks the customers of {file}, but they have changed.",
        "worse": f"The model does worse on {file}.",
    }[check.verdict]


def in_brief(check: Check, file: str, names: Names) -> str:
    """The verdict, and the first thing that it rests on."""
    reasons = [*findings(check, names)[:1], *_asking_for_lists(check)]
    return " ".join([headline(check, file), *(notice.text for notice in reasons)])


def summary(check: Check, wording: Wording) -> dict[str, Any]:
    """The check as the object that `churnsift check --json` prints."""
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
    """A JSON object for each segment. Its `expected` and `actual` are churn rates."""
    records = []
    for segment in (s for column in check.columns for s in measure(check.scored, column)):
        scores = {name: getattr(segment, name) for name in SEGMENT_SCORES}
        key = segment.bins.name, segment.bin
        records.append(
            {
                "column": segment.bins.name,
                "value": segment.bins.label([segment.bin]),
                "rows": segment.rows,
                "expected": segment.expected,
                **{name: score and score.value for name, score in scores.items()},
                "off": key in check.off or key in check.changed,
                "changed": key in check.changed,
                "intervals": {name: s and [s.low, s.high] for name, s in scores.items()},
            }
        )
    return records
