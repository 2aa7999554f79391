"""How a model does in each segment of a column, and which differences are more than chance.

A column's tests share one error rate of 5%, by Bonferroni's rule.

A segment has a *gap* where such a difference is significant: in its churn against the expected, or
in its AUC, recall or false alarms against the other customers'.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy import special, stats

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import InputError, OptionError
from churnsift.core.base.weighted import effective_size, or_ones, pick, row_squares
from churnsift.core.metrics.base import Estimate, share
from churnsift.core.metrics.classification import auc
from churnsift.core.model.baseline import BINS, Segmented, makes_segments, segment_sums
from churnsift.core.model.bins import FEWEST_CUSTOMERS, MOST_LEVELS, Bins, make_bins
from churnsift.core.model.evidence import flagged_at
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.names import find_column, matching
from churnsift.core.schema.notation import Notation
from churnsift.core.table.roles.roles import guess_role
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import FEWEST_ROWS

ERROR_RATE = 0.05
AUC_GAP = 0.02  # with enough rows any gap in AUC is significant, so it must also be this large
Gap = Literal["churn", "auc", "recall", "false_alarms"]


def baseline_column(scored: RiskScores, name: str) -> Segmented | None:
    """The model's record of a column, or None if it has no baseline or that lacks the column."""
    baseline = scored.model.baseline
    return baseline.of(name) if baseline else None


@dataclass(frozen=True, eq=False)
class SegmentedColumn:
    """A column of a file cut into segments: its bins, and each row's bin."""

    bins: Bins
    codes: Ints

    @classmethod
    def of(cls, scored: RiskScores, wanted: str) -> Self:
        """The segments of the column `wanted`, with the baseline's bins if it has that column."""
        name = find_column(wanted, scored.columns, "segment")
        baseline = scored.model.baseline
        matches = matching(name, [c.bins.name for c in baseline.columns]) if baseline else []
        if matches and (recorded := baseline_column(scored, matches[0])):
            bins = recorded.bins
            values = scored.column(bins.name, bins.trained)
            # A new level is a segment too, unless the baseline's levels were cut off at the limit.
            if (
                bins.kind == "category"
                and len(bins.levels) < MOST_LEVELS
                and not scored.is_model_table
            ):
                unnamed = np.flatnonzero(bins.codes(values) == len(bins.levels))
                new = make_bins(values, bins.notation, unnamed, customers=scored.clusters).levels
                bins = bins.replace(levels=(*bins.levels, *new))
            return cls(bins.worded_for(values), bins.codes(values))
        values = scored.column(name)
        bins = make_bins(values, Notation(), most=BINS, customers=scored.clusters)
        return cls(bins, bins.codes(values))

    @classmethod
    def chosen(cls, scored: RiskScores, wanted: str) -> Self:
        """The segments of a column that the user named. Raises if it makes none."""
        if matching(wanted, [scored.model.origin.target.column]):
            raise OptionError(
                "The label itself makes no segments. Choose another column.", "segment"
            )
        column = cls.of(scored, wanted)
        if column.bins.kind == "category" and not column.bins.levels:
            raise OptionError(
                f"'{column.bins.name}' makes no segments: none of its values has "
                f"{FEWEST_CUSTOMERS} customers. Choose another column.",
                "segment",
            )
        return column


def _as_in_file(names: Iterable[str | None], scored: RiskScores) -> list[str]:
    """Those of these columns that the file has, as it spells them."""
    return [match for name in filter(None, names) for match in matching(name, scored.columns)]


def candidates(scored: RiskScores) -> list[str]:
    """The file's columns that may make segments."""
    origin, weight = scored.model.origin, scored.model.table_options.weight
    special = [origin.target.column, origin.identifier, origin.dated_by, weight]
    excluded = _as_in_file(special, scored)
    return [name for name in scored.columns if name not in excluded]


def default_columns(scored: RiskScores) -> list[str]:
    """The columns to review unless the user chooses: up to three categories of the model's table
    or, without any, its strongest attribute."""
    model = scored.model
    recorded = model.baseline.columns if model.baseline else ()
    categories = [column.bins.name for column in recorded if 1 < len(column.bins.levels) <= 12]
    return (_as_in_file(categories, scored) or _as_in_file(model.attributes[:1], scored))[:3]


def main_column(scored: RiskScores) -> list[str]:
    """The column to break expected losses down by, as a list of one, or empty if the file lacks it.

    It is the model's first attribute that is a category, or else its first attribute. By a column
    that the model does not use, the risks would mostly show the model's errors.
    """
    kinds = scored.model.formula.inputs
    return _as_in_file(sorted(kinds, key=lambda name: kinds[name] != "category")[:1], scored)


def usable_segments(scored: RiskScores) -> Iterator[SegmentedColumn]:
    """The segments of every column worth searching. Skips columns that the model's table left out,
    identifiers, and those that cannot be read without asking the user."""
    baseline = scored.model.baseline
    left_out = _as_in_file(baseline.left_out if baseline else (), scored)
    left_out += scored.model.table_options.dropped_among(scored.columns)
    for name in (name for name in candidates(scored) if name not in left_out):
        try:
            column = SegmentedColumn.of(scored, name)
        except InputError:
            continue
        is_new = column.bins.kind == "number" and not baseline_column(scored, column.bins.name)
        if is_new and guess_role(name, scored.column(name), "number", False, 1.0).reason:
            continue
        if makes_segments(column.bins, column.codes):
            yield column


@dataclass(frozen=True)
class Segment:
    """The model's scores in one bin of a column."""

    bins: Bins
    bin: int
    rows: int
    expected: float  # the mean risk
    actual: Estimate
    auc: Estimate | None  # None without both churners and stayers
    recall: Estimate | None
    false_alarms: Estimate | None
    # The significant gaps, each True if upwards: churn against the expected, and the other
    # scores against all other customers.
    gaps: dict[Gap, bool] = field(default_factory=dict)


def segments_to_show(segments: Sequence[Segment], most: int) -> list[Segment]:
    """At most `most` segments to show, in bin order. Those with a gap in churn are preferred, and
    then the largest."""
    by_interest = sorted(segments, key=lambda segment: ("churn" not in segment.gaps, -segment.rows))
    return sorted(by_interest[:most], key=lambda segment: segment.bin)


def miss_p_value(sums: Floats, training_size: Floats | float = math.inf) -> Floats:
    """The two-sided binomial p-value of each segment's churn against the expected. The expected
    rate was estimated from `training_size` rows, and its uncertainty is allowed for."""
    rate = np.clip(sums[2] / sums[0].clip(1e-9), 1e-9, 1 - 1e-9)
    rows, churners = sums[:2] / (1 + sums[0] / np.maximum(training_size, 1))
    stayers = (rows - churners).clip(0)
    more, fewer = (
        special.betainc(churners, stayers + 1, rate),
        special.betainc(stayers, churners + 1, 1 - rate),
    )
    return np.minimum(2 * np.minimum(more, fewer), 1.0)


def _weights_and_clusters(scored: RiskScores, rows: Flags) -> tuple[Floats, Ints | None]:
    """These rows' weights, and the clusters in which they are not independent."""
    w = or_ones(pick(scored.weights, rows), rows.sum())
    return w, pick(scored.dependent_rows, rows)


def _effective_size(rows: Flags, scored: RiskScores) -> float:
    return effective_size(*_weights_and_clusters(scored, rows))


def _share(hits: Flags, among: Flags, scored: RiskScores) -> Estimate | None:
    """The weighted share of the rows `among` that are `hits`. None if there are no such rows."""
    if not among.any():
        return None
    w, clusters = _weights_and_clusters(scored, among)
    return share(float(w @ hits[among]), float(w.sum()), float(row_squares(w, clusters).sum()))


def _auc(rows: Flags, scored: RiskScores) -> Estimate:
    y = np.where(scored.left[rows], 1.0, -1.0)
    return auc(scored.scores[rows], y, *_weights_and_clusters(scored, rows))


def _share_test(hits: Flags, among: Flags, inside: Flags, scored: RiskScores) -> tuple[float, bool]:
    """The p-value of Fisher's exact test of a segment's share against the other rows', and whether
    the segment's is the higher."""
    table = []
    for rows in (among & inside, among & ~inside):
        size = round(_effective_size(rows, scored))
        count = round(size * estimate.value) if (estimate := _share(hits, rows, scored)) else 0
        table.append([count, size - count])
    odds, p_value = stats.fisher_exact(table)
    return p_value, bool(odds > 1)


def _auc_p_value(segment: Estimate, rest: Estimate, churners: float, stayers: float) -> float:
    """The two-sided p-value of a segment's AUC against the other rows'. A small segment's standard
    error can be far too low, so Hanley and McNeil's is its floor."""
    a = (segment.value + rest.value) / 2
    variance = (
        a * (1 - a)
        + (churners - 1) * (a / (2 - a) - a * a)
        + (stayers - 1) * (2 * a * a / (1 + a) - a * a)
    )
    error = math.sqrt(max(segment.error**2, variance / (churners * stayers), 1e-12) + rest.error**2)
    return math.erfc(abs(segment.value - rest.value) / error / math.sqrt(2))


def measure(scored: RiskScores, segments: SegmentedColumn) -> list[Segment]:
    """A `Segment` with the scores of each bin. Its `gaps` are empty: `review` tests for those.

    Every row of `scored` must have an outcome. A segment of only a few customers would reveal their
    outcomes, and is left out.
    """
    churned, w, risks = scored.left, scored.weights, scored.probabilities
    flags = flagged_at(scored.scores, scored.model.cut_off)
    measured = []
    customers = head_counts(segments.codes, segments.bins.size, scored.clusters)
    for k in np.flatnonzero(customers >= min(FEWEST_ROWS, customers.max())).tolist():
        inside = segments.codes == k
        recall, alarms = (_share(flags, inside & rows, scored) for rows in (churned, ~churned))
        actual = _share(churned, inside, scored)
        assert actual
        ranking = _auc(inside, scored) if recall and alarms else None
        expected = float(np.average(risks[inside], weights=pick(w, inside)))
        measured.append(
            Segment(segments.bins, k, int(inside.sum()), expected, actual, ranking, recall, alarms)
        )
    return measured


def review(scored: RiskScores, segments: SegmentedColumn) -> list[Segment]:
    """The scores of each segment, with its significant gaps."""
    churned, w, measured = scored.left, scored.weights, measure(scored, segments)
    flags = flagged_at(scored.scores, scored.model.cut_off)
    sums = segment_sums(
        segments.codes, segments.bins.size, churned, scored.probabilities, w, scored.dependent_rows
    )
    training_size = math.inf if scored.is_model_table else training_rows(scored, segments.bins)
    churn_p_values = miss_p_value(sums, training_size)
    threshold, reviewed = ERROR_RATE / (4 * len(measured)), []
    for segment in measured:
        inside = segments.codes == segment.bin
        tests: dict[Gap, tuple[float, bool]] = {}  # each p-value, and whether the gap is upwards
        tests["churn"] = churn_p_values[segment.bin], segment.actual.value > segment.expected
        cells = [side & outcome for side in (inside, ~inside) for outcome in (churned, ~churned)]
        sizes = [_effective_size(cell, scored) for cell in cells]
        if segment.auc and min(sizes) >= FEWEST_CUSTOMERS:
            rest = _auc(~inside, scored)
            if abs(gap := segment.auc.value - rest.value) > AUC_GAP:
                tests["auc"] = _auc_p_value(segment.auc, rest, *sizes[:2]), gap > 0
        tests["recall"] = _share_test(flags, churned, inside, scored)
        tests["false_alarms"] = _share_test(flags, ~churned, inside, scored)
        gaps = {name: is_higher for name, (p, is_higher) in tests.items() if p < threshold}
        reviewed.append(replace(segment, gaps=gaps))
    return reviewed


def training_rows(scored: RiskScores, bins: Bins) -> Floats:
    """How many training rows each segment's expected churn rests on: those in the segment if the
    column is an attribute, and otherwise all."""
    model = scored.model
    rows = np.full(bins.size, float(model.origin.rows))
    if bins.name in model.attributes:
        before = baseline_sums(scored, bins)
        rows = np.where(before[0] > 0, before[0], rows / bins.size)
    return rows


def baseline_sums(scored: RiskScores, bins: Bins) -> Floats:
    """The baseline's sums for these bins, and 0 for those that it lacks."""
    sums = np.zeros((3, bins.size))
    if recorded := baseline_column(scored, bins.name):
        before = recorded.sums.array  # its last two bins are the other values and the blanks
        sums[:, : before.shape[1] - 2], sums[:, -2:] = before[:, :-2], before[:, -2:]
    return sums
