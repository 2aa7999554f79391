"""Screen columns for giving a numeric label away. Test rows never come here.

Alone, a column is judged by how often it orders two customers as the label does, which no change of
units, logarithm or rounding hides. Together, numbers are searched for a sum or a product that is
the label.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.wording import in_words, percent
from churnsift.core.data.encoding import as_numbers
from churnsift.core.data.leaks import ENOUGH, Finding

# Shares of pairs in order. Of two normal numbers, these mean correlations of 0.997 and 0.97.
LEAK, SUSPECT, BANDS = 0.975, 0.925, 0.998
FEW_LEVELS, ROWS_A_LEVEL = 20, 5
GAP = 0.04  # between two bands, as a share of the label's range
MOST_PARTS = 26
CLOSE, MOSTLY = 0.002, 0.9  # of the label's spread, and of the rows


def _tied_pairs(codes: Ints) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _in_order(codes: Ints, ranks: Ints) -> float:
    """Among pairs of rows that differ in both, whichever way round is higher."""
    from scipy.stats import kendalltau

    pairs, ties = len(codes) * (len(codes) - 1) // 2, (_tied_pairs(codes), _tied_pairs(ranks))
    untied = pairs - sum(ties) + _tied_pairs(codes * len(ranks) + ranks)
    tau = kendalltau(codes, ranks, method="asymptotic").statistic
    lead = abs(tau) * math.sqrt((pairs - ties[0]) * (pairs - ties[1]))
    return min(0.5 + 0.5 * lead / untied, 1.0)


def _varies(codes: Ints) -> bool:
    """Enough for luck not to put it in order."""
    return len(codes) - np.bincount(codes).max(initial=0) >= ENOUGH


def _touch(codes: Ints, y: Floats) -> bool:
    """Bands that were cut from the label touch. An honest driver's groups overlap or lie apart."""
    order = np.argsort(y, kind="stable")
    gaps = np.diff(y[order])[np.diff(codes[order]) != 0]
    return bool(np.median(gaps) < GAP * np.ptp(np.quantile(y, [0.05, 0.95])))


def _by_order(values: np.ndarray, y: Floats, ordered: bool) -> Finding | None:
    codes, ranks = (np.unique(own, return_inverse=True)[1] for own in (values, y))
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
        return Finding(share >= LEAK, reason) if share >= SUSPECT else None
    if share >= BANDS and _touch(codes, y):
        return Finding(True, "its values are bands of the label")
    return Finding(False, reason) if share >= BANDS else None


def screen(column: pd.Series, y: Floats) -> Finding | None:
    blank, findings = column.isna().to_numpy(), list[Finding | None]()
    if blank.any() and (found := _by_order(blank, y, False)):
        findings.append(Finding(found.leak, "whether it is blank follows from the label"))
    if column.dtype.kind in "fM":
        findings.append(_by_order(as_numbers(column)[~blank], y[~blank], True))
    elif isinstance(column.dtype, pd.CategoricalDtype):
        findings.append(_by_order(column.array.codes[~blank], y[~blank], False))
    return max(filter(None, findings), key=lambda finding: finding.leak, default=None)


def _signs(x: Floats, y: Floats) -> dict[int, float]:
    """The columns that add up to `y`, each with its sign. They are found by forward regression."""
    tolerance, telling = CLOSE * y.std(), y != 0
    spare, rest, taken = x - x.mean(axis=0), y - y.mean(), list[int]()
    sizes = np.einsum("ij,ij->j", spare, spare)
    sizes[(rest @ spare) ** 2 > (1 - 1e-9) * sizes * (rest @ rest)] = np.inf  # a copy ends it early
    while len(taken) < min(MOST_PARTS, len(y) // 4):
        left = np.einsum("ij,ij->j", spare, spare)
        gains = (rest @ spare) ** 2 / np.where(left > 1e-12 * sizes, left, np.inf)
        if gains.max() <= (rest @ rest) * 4 / len(y):  # no more than chance gives
            break
        taken.append(int(gains.argmax()))
        axis = spare[:, taken[-1]] / math.sqrt(left[taken[-1]])
        spare, rest = spare - np.outer(axis, axis @ spare), rest - axis * (axis @ rest)
        parts = x[:, taken]
        signs = np.rint(np.linalg.lstsq(parts - parts.mean(axis=0), y - y.mean())[0]).clip(-1, 1)
        is_close = np.abs(parts @ signs - y)[telling] <= tolerance
        if np.count_nonzero(signs) > 1 and is_close.mean() >= MOSTLY:
            return {j: sign for j, sign in zip(taken, signs, strict=True) if sign}
    return {}


def _spelt(names: list[str], signs: Mapping[int, float], words: tuple[str, str]) -> str:
    sides = [[f"'{names[j]}'" for j in sorted(signs) if signs[j] == way] for way in (1, -1)]
    if len(signs) > 6:
        return f"made up of {in_words([*(sides[0] + sides[1])[:3], f'{len(signs) - 3} more'])}"
    return f" {words[1]} ".join([f" {words[0]} ".join(sides[0]) or "nothing", *sides[1]])


def parts_of_label(numbers: pd.DataFrame, y: Floats) -> dict[str, Finding]:
    """The columns whose sum, difference, product or ratio is the label. A blank adds nothing."""
    names, found = sorted(numbers.columns), dict[str, Finding]()
    x = np.nan_to_num(numbers[names].to_numpy(), posinf=0.0, neginf=0.0).clip(-1e100, 1e100)
    rows = y > 0
    positive = np.flatnonzero((x[rows] > 0).all(axis=0))
    searches = (
        (names, x, y, ("plus", "less")),
        (
            [names[j] for j in positive],
            np.log(x[np.ix_(rows, positive)]),
            np.log(y[rows]),
            ("times", "over"),
        ),
    )
    for own, columns, label, words in searches:
        if len(own) > 1 and _varies(np.unique(label, return_inverse=True)[1]):
            signs = _signs(columns, label)
            finding = Finding(True, f"the label is {_spelt(own, signs, words)}")
            found = {own[j]: finding for j in signs} | found
    return found
