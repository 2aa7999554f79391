"""How each attribute was distributed in training, and whether a new file has moved away.

The measure is the population stability index (PSI), Σ (new − old) · ln(new / old) over bins.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.record import Record
from churnsift.core.base.weighted import effective_rows, median, pick, quantiles
from churnsift.core.base.wording import round_outwards, shown
from churnsift.core.model.formula import Effect, Formula, Levels, Pair
from churnsift.core.model.groups import Counts
from churnsift.core.schema.names import grows_with_time
from churnsift.core.table.values.numeric import as_numbers, level_codes

NOTABLE = 0.1  # the usual threshold for the index
MOST_ROWS = 100_000  # a larger file is sampled down to this
MOST_LEVELS = 20


class Distribution(Record):
    """An attribute's distribution in training. `shares` has an entry for each bin or level, then
    one for other values or those past the last edge, and then one for blanks."""

    shares: tuple[Annotated[float, Field(ge=0, le=1)], ...]
    levels: tuple[str, ...] = ()  # a category's commonest values
    edges: tuple[float, ...] = ()  # each bin ends at its edge, inclusive
    low: float = 0.0  # a number's range, rounded outwards
    median: float = 0.0
    high: float = 0.0

    @model_validator(mode="after")
    def _has_all_shares(self) -> Self:
        if len(self.shares) != len(self.levels) + len(self.edges) + 2:
            raise ValueError("there must be a share for each bin, for other values and for blanks")
        if (np.diff(self.edges) <= 0).any() or not self.low <= self.median <= self.high:
            raise ValueError("edges must ascend, and the median lie between low and high")
        return self


def _shares(
    term: Effect, values: pd.Series, bins: tuple[str, ...] | tuple[float, ...], w: Floats | None
) -> Floats:
    """The weighted shares of `values` in these levels or edges, as a `Distribution` has them."""
    if isinstance(term, Levels):
        codes = level_codes(values, {str(level): k for k, level in enumerate(bins)}, len(bins) + 1)
        codes[codes < 0] = len(bins)
    else:
        numbers = as_numbers(values)
        codes = np.where(np.isnan(numbers), len(bins) + 1, np.searchsorted(bins, numbers))
    counts = np.bincount(codes, w, len(bins) + 2)
    return counts / counts.sum()


def learn_distribution(term: Effect, values: pd.Series, w: Floats | None = None) -> Distribution:
    """The distribution of an attribute's training values, by commonest levels or by deciles."""
    if isinstance(term, Levels):
        common = [str(level) for level in values.value_counts().index if level in term.levels]
        levels = tuple(common[:MOST_LEVELS])
        return Distribution(shares=tuple(_shares(term, values, levels, w)), levels=levels)
    filled = values.notna().to_numpy()
    numbers = as_numbers(values)[filled] if filled.any() else np.zeros(1)
    weights = pick(w, filled) if filled.any() else None
    deciles = quantiles(numbers, np.arange(1, 10) / 10, weights, "lower")
    edges, middle = tuple(np.unique(deciles).tolist()), median(numbers, weights)
    low, high = round_outwards(float(numbers.min()), float(numbers.max()))
    shares = tuple(_shares(term, values, edges, w))
    return Distribution(shares=shares, edges=edges, low=low, median=middle, high=high)


def _largest_move(term: Effect, spread: Distribution, values: pd.Series, new: Floats) -> str:
    """A phrase for the largest change from the training shares to the `new` ones."""
    moves = np.abs(new - spread.shares)
    if isinstance(term, Levels) or moves[-1] >= moves.max() - 1e-9 or values.isna().all():
        k = int(moves.argmax()) if isinstance(term, Levels) else -1
        named = [f"'{level}' is" for level in spread.levels]
        what = [*named, "new or rare values are", "blanks are"][k]
        return f"{what} {new[k]:.0%} of rows, against {spread.shares[k]:.0%} in training"
    now, then = np.cumsum(new[:-2]), np.cumsum(spread.shares[:-2])
    k = int(np.abs(now - then).argmax())
    less = "earlier" if term.kind == "date" else "less"
    edge = f"{shown(spread.edges[k], term.kind)} or {less}"
    return f"{now[k]:.0%} of rows are {edge}, against {then[k]:.0%} in training"


def _even_sample(size: int, w: Floats | None) -> tuple[slice, Floats | None, float]:
    """An evenly spaced sample of the rows, its weights, and its effective size."""
    sample = slice(None, None, 1 + size // MOST_ROWS)
    if (w := pick(w, sample)) is None:
        return sample, w, len(range(size)[sample])
    return sample, w, effective_rows(w.sum(), float(w @ w))


def _psi(shares: Floats, rows: float, trained: Floats, trained_on: int) -> tuple[float, bool]:
    """The population stability index, and whether it is both notable and significant."""
    counts, before = shares * rows, trained * trained_on
    used = counts + before > 0
    # Half a row a bin, shared out by size, keeps an empty bin from making the index infinite.
    both, prior = (counts + before)[used] / (rows + trained_on), used.sum() / 2
    new = (counts[used] + prior * both) / (rows + prior)
    old = (before[used] + prior * both) / (trained_on + prior)
    index = float((new - old) @ np.log(new / old))
    # By chance the index is chi-squared. This is its 99.9% point, after Wilson and Hilferty.
    degrees = max(int(used.sum()) - 1, 1)
    critical = degrees * (1 - 2 / (9 * degrees) + 3.09 * math.sqrt(2 / (9 * degrees))) ** 3
    return index, index >= max(NOTABLE, critical * (1 / rows + 1 / trained_on))


def _pooled(shares: Floats, kept: Flags) -> Floats:
    """The shares of the bins `kept`, followed by one share for all other bins together."""
    return np.append(shares[kept], max(1 - shares[kept].sum(), 0.0))


def drift(
    term: Effect, spread: Distribution, trained_on: int, values: pd.Series, w: Floats | None = None
) -> tuple[float, str]:
    """An attribute's stability index, and a phrase for what has changed. The phrase is empty unless
    the index is notable and significant."""
    sample, w, rows = _even_sample(len(values), w)
    values = values.iloc[sample]
    shares = _shares(term, values, spread.levels or spread.edges, w)
    index, has_moved = _psi(shares, rows, np.array(spread.shares), trained_on)
    return index, _largest_move(term, spread, values, shares) if has_moved else ""


def pair_drift(
    formula: Formula, pair: Pair, trained_on: int, frame: pd.DataFrame, w: Floats | None = None
) -> tuple[float, str]:
    """The stability index of a pair's combinations of values, and a phrase as from `drift`.
    Combinations that training hardly had are pooled in one bin."""
    sample, w, rows = _even_sample(len(frame), w)
    places = {axis.name: axis.points(frame.iloc[sample]) for axis in formula.axes_of(pair)}
    trained = np.ravel(pair.shares)
    counts = np.bincount(pair.corners(places), w, len(trained))
    new, old = _pooled(counts / counts.sum(), trained > 0), _pooled(trained, trained > 0)
    index, has_moved = _psi(new, rows, old, trained_on)
    moved = np.abs(new - old).sum() / 2
    change = f"{moved:.0%} of rows have moved to other combinations of the two"
    return index, change if has_moved else ""


def drift_from_stayers(
    counts: Counts, names: Sequence[str], frame: pd.DataFrame, w: Floats | None = None
) -> tuple[float, bool]:
    """The stability index of the attributes `names`, against only the model's table's stayers.

    Also returns whether it is notable and significant. Cells that were too small to record are
    pooled in one bin.
    """
    if (tally := counts.tally(names)) is None:
        return math.inf, True
    sample, w, rows = _even_sample(len(frame), w)
    binnings = [counts.bins[name] for name in names]
    codes = [bins.codes(frame[bins.name].iloc[sample]) for bins in binnings]
    cells = np.ravel_multi_index(codes, [bins.size for bins in binnings])
    in_file, recorded = np.bincount(cells, w, len(tally.customers)), np.array(tally.customers) > 0
    stayers = counts.everyone.customers - counts.everyone.churners
    new = _pooled(in_file / in_file.sum(), recorded)
    old = _pooled(np.subtract(tally.customers, tally.churners) / stayers, recorded)
    return _psi(new, rows, old, round(stayers))


def has_aged(term: Effect, spread: Distribution, values: pd.Series) -> bool:
    """Whether a tenure or an age has merely grown with time. A change of units, new blanks or newer
    customers do not count as that."""
    if term.kind != "number" or not grows_with_time(term.name) or values.isna().all():
        return False
    has_grown = spread.median < values.median() <= spread.high
    return bool(has_grown and abs(values.isna().mean() - spread.shares[-1]) < 0.05)
