"""How a model does in each segment of a column, and which differences are more than chance.

A column's tests share one error rate of 5%, by Bonferroni's rule.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy import special, stats

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import InputError, OptionError
from churnsift.core.base.weighted import effective_size, pick, row_squares
from churnsift.core.metrics.base import Estimate, share
from churnsift.core.metrics.classification import auc
from churnsift.core.model.baseline import BINS, makes_segments, sums_by
from churnsift.core.model.bins import FEWEST, MOST_LEVELS, Bins, make_bins
from churnsift.core.model.evidence import above
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.names import find_column, matching
from churnsift.core.schema.notation import Notation
from churnsift.core.table.roles.roles import guess_role
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import FEWEST_ROWS

LEVEL = 0.05
Gap = Literal["churn", "auc", "recall", "false_alarms"]


@dataclass(frozen=True, eq=False)
class Segments:
    """One column's bins, and each customer's."""

    bins: Bins
    codes: Ints

    @classmethod
    def of(cls, scored: RiskScores, wanted: str) -> Self:
        """Cut as the model's table was, if that had the column."""
        name = find_column(wanted, scored.columns, "segment")
        baseline = scored.model.baseline
        known = matching(name, [own.bins.name for own in baseline.columns]) if baseline else []
        if baseline and known and (own := baseline.of(known[0])):
            bins, values = own.bins, scored.column(own.bins.name, own.bins.learnt)
            # A new region is a segment too, unless the record may merely have had no room for it.
            if bins.kind == "category" and len(bins.levels) < MOST_LEVELS and not scored.is_own:
                unnamed = np.flatnonzero(bins.codes(values) == len(bins.levels))
                new = make_bins(values, bins.notation, unnamed, customers=scored.clusters).levels
                bins = bins.replace(levels=(*bins.levels, *new))
            return cls(bins.worded_for(values), bins.codes(values))
        bins = make_bins(
            values := scored.column(name), Notation(), most=BINS, customers=scored.clusters
        )
        return cls(bins, bins.codes(values))

    @classmethod
    def chosen(cls, scored: RiskScores, wanted: str) -> Self:
        """As `of`, for a column that the user named."""
        if matching(wanted, [scored.model.origin.target.column]):
            raise OptionError(
                "The label itself makes no segments. Choose another column.", "segment"
            )
        if (own := cls.of(scored, wanted)).bins.kind == "category" and not own.bins.levels:
            raise OptionError(
                f"'{own.bins.name}' makes no segments: none of its values has {FEWEST} customers. "
                "Choose another column.",
                "segment",
            )
        return own


def _found(names: Iterable[str | None], scored: RiskScores) -> list[str]:
    """As the file spells them."""
    return [own for name in filter(None, names) for own in matching(name, scored.columns)]


def candidates(scored: RiskScores) -> list[str]:
    """The file's columns that may make segments."""
    origin, weight = scored.model.origin, scored.model.table_options.weight
    barred = _found([origin.target.column, origin.identifier, origin.dated_by, weight], scored)
    return [name for name in scored.columns if name not in barred]


def default_columns(scored: RiskScores) -> list[str]:
    """A few of the model's table's categories or, without any, its strongest attribute."""
    model = scored.model
    every = [own.bins for own in model.baseline.columns] if model.baseline else []
    few = [bins.name for bins in every if 1 < len(bins.levels) <= 12]
    return (_found(few, scored) or _found(model.attributes[:1], scored))[:3]


def main_column(scored: RiskScores) -> list[str]:
    """For what is at risk. By a column that the model lacks, risks would mostly show its errors."""
    kinds = scored.model.formula.inputs
    return _found(sorted(kinds, key=lambda name: kinds[name] != "category")[:1], scored)


def usable_segments(scored: RiskScores) -> Iterator[Segments]:
    """Without what the model's table left out, identifiers, and what cannot be read unasked."""
    baseline = scored.model.baseline
    left_out = _found(baseline.left_out if baseline else (), scored)
    left_out += scored.model.table_options.dropped_among(scored.columns)
    for name in (name for name in candidates(scored) if name not in left_out):
        try:
            own = Segments.of(scored, name)
        except InputError:
            continue
        is_new = own.bins.kind == "number" and not (baseline and baseline.of(own.bins.name))
        if is_new and guess_role(name, scored.column(name), "number", False, 1.0).reason:
            continue
        if makes_segments(own.bins, own.codes):
            yield own


@dataclass(frozen=True)
class Segment:
    bins: Bins
    bin: int
    rows: int
    expected: float  # the mean risk
    actual: Estimate
    auc: Estimate | None  # None without both churners and stayers
    recall: Estimate | None
    false_alarms: Estimate | None
    # Whether each is higher: churn than the expected, and the others than in other segments.
    gaps: dict[Gap, bool] = field(default_factory=dict)


def most_telling(segments: Sequence[Segment], most: int) -> list[Segment]:
    """In their own order: those with a gap in churn, and then the largest."""
    first = sorted(segments, key=lambda own: ("churn" not in own.gaps, -own.rows))[:most]
    return sorted(first, key=lambda own: own.bin)


def miss_chance(sums: Floats, trained: Floats | float = math.inf) -> Floats:
    """How often churn would lie this far from the expected, by the binomial. The expected rests
    on `trained` rows, and is itself that uncertain."""
    rate = np.clip(sums[2] / sums[0].clip(1e-9), 1e-9, 1 - 1e-9)
    rows, churners = sums[:2] / (1 + sums[0] / np.maximum(trained, 1))
    stayers = (rows - churners).clip(0)
    more, fewer = (
        special.betainc(churners, stayers + 1, rate),
        special.betainc(stayers, churners + 1, 1 - rate),
    )
    return np.minimum(2 * np.minimum(more, fewer), 1.0)


def _weights(scored: RiskScores, rows: Flags) -> tuple[Floats, Ints | None]:
    """Of these rows, and which of them are one piece of evidence."""
    w = np.ones(rows.sum()) if scored.weights is None else scored.weights[rows]
    return w, pick(scored.dependent_rows, rows)


def _effective(rows: Flags, scored: RiskScores) -> float:
    return effective_size(*_weights(scored, rows))


def _share(hits: Flags, among: Flags, scored: RiskScores) -> Estimate | None:
    if not among.any():
        return None
    w, clusters = _weights(scored, among)
    return share(float(w @ hits[among]), float(w.sum()), float(row_squares(w, clusters).sum()))


def _share_chance(
    hits: Flags, among: Flags, inside: Flags, scored: RiskScores
) -> tuple[float, bool]:
    """Fisher's exact test of a segment against the others, and whether its share is the higher."""
    table = []
    for rows in (among & inside, among & ~inside):
        size = round(_effective(rows, scored))
        count = round(size * own.value) if (own := _share(hits, rows, scored)) else 0
        table.append([count, size - count])
    odds, chance = stats.fisher_exact(table)
    return chance, bool(odds > 1)


def _auc_chance(own: Estimate, rest: Estimate, churners: float, stayers: float) -> float:
    """A small segment's own error can be far too low, so Hanley and McNeil's is its floor."""
    a = (own.value + rest.value) / 2
    spread = (
        a * (1 - a)
        + (churners - 1) * (a / (2 - a) - a * a)
        + (stayers - 1) * (2 * a * a / (1 + a) - a * a)
    )
    error = math.sqrt(max(own.error**2, spread / (churners * stayers), 1e-12) + rest.error**2)
    return math.erfc(abs(own.value - rest.value) / error / math.sqrt(2))


def measure(scored: RiskScores, segments: Segments) -> list[Segment]:
    """Every row of `scored` has an outcome. A segment of a few customers would tell theirs, and is
    left out."""
    churned, w, risks = scored.left, scored.weights, scored.probabilities
    flags, y = above(scored.scores, scored.model.cut_off), np.where(churned, 1.0, -1.0)
    found = []
    heads = head_counts(segments.codes, segments.bins.size, scored.clusters)
    for k in np.flatnonzero(heads >= min(FEWEST_ROWS, heads.max())).tolist():
        inside = segments.codes == k
        recall, alarms = (_share(flags, inside & own, scored) for own in (churned, ~churned))
        actual = _share(churned, inside, scored)
        assert actual
        ranking = (
            auc(scored.scores[inside], y[inside], *_weights(scored, inside))
            if recall and alarms
            else None
        )
        expected = float(np.average(risks[inside], weights=pick(w, inside)))
        found.append(
            Segment(segments.bins, k, int(inside.sum()), expected, actual, ranking, recall, alarms)
        )
    return found


def review(scored: RiskScores, segments: Segments) -> list[Segment]:
    """As `measure`, with the gaps."""
    churned, w, measured = scored.left, scored.weights, measure(scored, segments)
    flags, y = above(scored.scores, scored.model.cut_off), np.where(churned, 1.0, -1.0)
    sums = sums_by(
        segments.codes, segments.bins.size, churned, scored.probabilities, w, scored.dependent_rows
    )
    misses = miss_chance(sums, math.inf if scored.is_own else trained_rows(scored, segments.bins))
    bar, found = LEVEL / (4 * len(measured)), []
    for own in measured:
        inside = segments.codes == own.bin
        chances: dict[Gap, tuple[float, bool]] = {
            "churn": (misses[own.bin], own.actual.value > own.expected)
        }
        sizes = [_effective(a & b, scored) for a in (inside, ~inside) for b in (churned, ~churned)]
        if own.auc and min(sizes) >= FEWEST:
            rest = auc(scored.scores[~inside], y[~inside], *_weights(scored, ~inside))
            chances["auc"] = _auc_chance(own.auc, rest, *sizes[:2]), own.auc.value > rest.value
        chances["recall"] = _share_chance(flags, churned, inside, scored)
        chances["false_alarms"] = _share_chance(flags, ~churned, inside, scored)
        found.append(replace(own, gaps={gap: up for gap, (p, up) in chances.items() if p < bar}))
    return found


def trained_rows(scored: RiskScores, bins: Bins) -> Floats:
    """The rows that each segment's expected churn rests on: its own, if it is an attribute's."""
    model = scored.model
    rows = np.full(bins.size, float(model.origin.rows))
    if bins.name in model.attributes:
        before = earlier_sums(scored, bins)
        rows = np.where(before[0] > 0, before[0], rows / bins.size)
    return rows


def earlier_sums(scored: RiskScores, bins: Bins) -> Floats:
    """The baseline's sums for these bins, and 0 for those that it lacks."""
    sums, baseline = np.zeros((3, bins.size)), scored.model.baseline
    if baseline and (own := baseline.of(bins.name)):
        before = np.array([own.sums.rows, own.sums.churners, own.sums.expected])
        sums[:, : before.shape[1] - 2], sums[:, -2:] = before[:, :-2], before[:, -2:]
    return sums
