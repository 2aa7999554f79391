"""Screen columns for giving a numeric label away. Test rows never come here.

Alone, a column is tested by how often it orders two customers as the label does, which no change of
units, logarithm or rounding hides. Together, numbers are searched for a sum or a product that is
the label.
"""

import math

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.wording import in_words, percent
from churnsift.core.table.leakage.leaks import ENOUGH, LeakVerdict
from churnsift.core.table.leakage.sums import candidate_sums, inner_range
from churnsift.core.table.values.numeric import as_numbers

# Shares of pairs in order. Of two normal numbers, these mean correlations of 0.997 and 0.97.
LEAK, SUSPECT, BANDS = 0.975, 0.925, 0.998
FEW_LEVELS, ROWS_A_LEVEL = 20, 5
GAP = 0.04  # between two bands, as a share of the label's range
CLOSE, MOSTLY = 0.001, 0.9  # of the label's range, and of the rows


def _tied_pairs(codes: Ints) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _in_order(codes: Ints, ranks: Ints) -> float:
    """The share of concordant pairs, or of discordant ones if that is higher. Ties do not count."""
    from scipy.stats import kendalltau

    pairs, ties = len(codes) * (len(codes) - 1) // 2, (_tied_pairs(codes), _tied_pairs(ranks))
    untied = pairs - sum(ties) + _tied_pairs(codes * len(ranks) + ranks)
    tau = kendalltau(codes, ranks, method="asymptotic").statistic
    lead = abs(tau) * math.sqrt((pairs - ties[0]) * (pairs - ties[1]))
    return min(0.5 + 0.5 * lead / untied, 1.0)


def _varies(codes: Ints) -> bool:
    """Whether enough rows differ from the commonest value that luck cannot put them in order."""
    return len(codes) - np.bincount(codes).max(initial=0) >= ENOUGH


def _ranges_adjoin(codes: Ints, y: Floats) -> bool:
    """Whether the groups `codes` cover adjoining ranges of the label, with hardly a gap.

    Bands that were cut from the label do. The groups of a real driver overlap or lie apart.
    """
    order = np.argsort(y, kind="stable")
    gaps = np.diff(y[order])[np.diff(codes[order]) != 0]
    return bool(np.median(gaps) < GAP * inner_range(y))


def _by_order(values: np.ndarray, y: Floats, ordered: bool) -> LeakVerdict | None:
    """Test whether values, or categories if they are not `ordered`, rank the rows as the label
    does."""
    codes, ranks = (np.unique(column, return_inverse=True)[1] for column in (values, y))
    if not (_varies(codes) and _varies(ranks)):
        return None
    levels = codes.max() + 1
    if not ordered:
        if levels * ROWS_A_LEVEL > len(codes):
            return None
        codes = np.argsort(np.argsort(np.bincount(codes, ranks) / np.bincount(codes)))[codes]
    if abs(np.corrcoef(codes, ranks)[0, 1]) < 0.5:  # most columns end here
        return None
    share = _in_order(codes, ranks)
    reason = f"alone it puts {percent(share)} of pairs of customers in the label's order"
    if ordered and levels > FEW_LEVELS:
        return LeakVerdict(share >= LEAK, reason) if share >= SUSPECT else None
    if ordered and abs(np.corrcoef(values, y)[0, 1]) > 1 - 1e-6:
        return LeakVerdict(True, "it repeats the label")
    # A plan with one price is no band, however near the next plan's price is.
    if share >= BANDS and ranks.max() >= 2 * levels and _ranges_adjoin(codes, y):
        return LeakVerdict(True, "its values are bands of the label")
    return LeakVerdict(False, reason) if share >= BANDS else None


def screen(column: pd.Series, y: Floats) -> LeakVerdict | None:
    """Test one column, and its blanks, against the label. Returns the gravest verdict, or None."""
    blank, verdicts = column.isna().to_numpy(), list[LeakVerdict | None]()
    if blank.any() and (by_blanks := _by_order(blank, y, False)):
        verdicts.append(LeakVerdict(by_blanks.leak, "whether it is blank follows from the label"))
    if column.dtype.kind in "fM":
        verdicts.append(_by_order(as_numbers(column)[~blank], y[~blank], True))
    elif isinstance(column.dtype, pd.CategoricalDtype):
        verdicts.append(_by_order(column.array.codes[~blank], y[~blank], False))
    return max(filter(None, verdicts), key=lambda verdict: verdict.leak, default=None)


def _tolerance(y: Floats) -> float:
    """How far a sum may miss the label, allowing for one that was rounded to whole units or
    cents."""
    span = float(inner_range(y))
    steps = (
        s for s in (1.0, 0.01) if 10 * s < span and np.allclose(y / s, np.rint(y / s), 0, 1e-6)
    )
    return max(CLOSE * span, 0.51 * next(steps, 0.0))


def _verb(made: Floats, y: Floats) -> str | None:
    """How the label `y` relates to the values `made`: "is", "is in proportion to", or None.

    Rows in which the label is 0 are ignored.
    """
    made, y = made[y != 0], y[y != 0]
    if not (usable := np.isfinite(made) & (made != 0)).any():
        return None
    factors = {"is": 1.0, "is in proportion to": float(np.median(y[usable] / made[usable]))}
    shares = {
        k: np.mean(np.abs(factor * made - y) <= _tolerance(y)) for k, factor in factors.items()
    }
    return next((verb for verb, share in shares.items() if share >= MOSTLY), None)


def _spelt(names: list[str], signs: Floats, words: tuple[str, str]) -> str:
    """A signed sum or product of columns in words, as in "'a' plus 'b' less 'c'"."""
    sides = [sorted(f"'{n}'" for n, s in zip(names, signs, strict=True) if s == k) for k in (1, -1)]
    if len(names) > 6:
        return f"a total of {in_words([*(sides[0] + sides[1])[:3], f'{len(names) - 3} more'])}"
    return f" {words[1]} ".join([f" {words[0]} ".join(sides[0]) or "a constant", *sides[1]])


def _search(numbers: pd.DataFrame, y: Floats, by_product: bool) -> dict[str, LeakVerdict]:
    """The columns whose signed sum is the label or, `by_product`, whose product or ratio is."""
    x, label = numbers.to_numpy(), np.log(y) if by_product else y
    if x.shape[1] < 2 or not _varies(np.unique(y, return_inverse=True)[1]):
        return {}
    x = np.log(np.where(x > 0, x, np.nan)) if by_product else np.nan_to_num(x)
    for columns, signs in candidate_sums(x, label):
        total = x[:, columns] @ signs
        if verb := _verb(np.exp(total.clip(max=600)) if by_product else total, y):
            names = list(numbers.columns[columns])
            parts = _spelt(names, signs, ("times", "over") if by_product else ("plus", "less"))
            return dict.fromkeys(names, LeakVerdict(True, f"the label {verb} {parts}"))
    return {}


def parts_of_label(numbers: pd.DataFrame, y: Floats) -> dict[str, LeakVerdict]:
    """The columns whose sum, difference, product or ratio is the label. A blank adds nothing."""
    numbers = numbers[sorted(numbers.columns)].clip(-1e100, 1e100)
    factors = numbers[y > 0]
    factors = factors.loc[:, (factors > 0).mean() >= MOSTLY]
    return _search(factors, y[y > 0], True) | _search(numbers, y, False)
