"""Tell numbered categories, such as plans or postcodes, from amounts.

Churn follows an amount smoothly, or turns once or twice. From one code to the next it jumps about.
"""

import re

import numpy as np

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.schema.names import is_measure, words

_POSTAL = re.compile(r"zip|zipcode|postcode|postal|postalcode|plz|postleitzahl|cep|pincode")
_CODE = {"code", "cd", "id", "type", "codigo", "codice", "tipo", "typ"}
FEWEST_LEVELS, MOST_LEVELS, ROWS_A_LEVEL = 5, 300, 8
MANY_LEVELS = 15
TURNS = 3
SURE = 3.7  # standard deviations: chance passes once in 10,000 columns
ROUGH = 3.0  # standard deviations


def _turns(rates: Floats, errors: Floats) -> int:
    """How often the rate turns back by more than twice its standard error."""
    turns, way, extreme = -1, 0.0, 0
    for k in range(1, len(rates)):
        move = rates[k] - rates[extreme]
        if move * way > 0:
            extreme = k
        elif abs(move) > 2 * np.hypot(errors[k], errors[extreme]):
            turns, way, extreme = turns + 1, move, k
    return turns


def _is_rough(rates: Floats, errors: Floats, excess: float) -> bool:
    """Whether neighbours differ beyond chance, and by enough to explain the `excess` of chi-squared
    around the trend. A cliff or two in an amount leaves most neighbours alike."""
    jumps = np.diff(rates) / np.hypot(errors[1:], errors[:-1])
    beyond_chance = float(jumps @ jumps) - len(jumps)  # whose variance is 3 for each jump
    return beyond_chance > max(excess / 2, ROUGH * (3 * len(jumps)) ** 0.5)


def _jumps_about(codes: np.ndarray, churned: Flags, cliffs_count: bool) -> bool:
    """Whether the churn rate varies between codes far more than a smooth trend and chance
    explain."""
    sizes = np.bincount(codes)
    rates, average = np.bincount(codes, churned) / sizes, churned.mean()
    errors, places = np.sqrt(average * (1 - average) / sizes), np.linspace(-1, 1, len(sizes))
    trend = np.polyval(np.polyfit(places, rates, 2, w=1 / errors), places)
    whole, rest = (float((((rates - fit) / errors) ** 2).sum()) for fit in (average, trend))
    free = len(sizes) - 3  # by chance `rest` is chi-squared; this is after Wilson and Hilferty
    sure = ((rest / free) ** (1 / 3) - 1 + 2 / (9 * free)) / np.sqrt(2 / (9 * free)) > SURE
    has_chance_turns = len(sizes) >= MANY_LEVELS and not cliffs_count
    if has_chance_turns and not _is_rough(rates, errors, rest - free):
        return False
    return bool(sure and rest - free > (whole - free - 2) / 3 and _turns(rates, errors) >= TURNS)


def _is_a_distribution(sizes: np.ndarray) -> bool:
    """Whether neighbouring values are about equally common, as amounts are and codes need not
    be."""
    logs = np.log(sizes)
    return len(sizes) >= MANY_LEVELS and bool(np.var(np.diff(logs)) < np.var(logs) / 2)


def category_reason(
    name: str, values: Floats, churned: Flags, label: str = "churn", cliffs_count: bool = False
) -> str | None:
    """The reason to read a column of numbers as categories, or None if they are amounts.

    Pass no test rows. `label` is what the reason calls the outcome. `cliffs_count` is for stored
    work, whose release took some amounts with a cliff in churn for codes.
    """
    filled = np.isfinite(values)
    values, churned = values[filled], churned[filled]
    if any((part != np.floor(part)).any() for part in (values[:50], values)) or is_measure(name):
        return None
    levels, codes = np.unique(values, return_inverse=True)
    parts, repeated = words(name) or ("",), len(values) >= ROWS_A_LEVEL * len(levels)
    is_postal = any(map(_POSTAL.fullmatch, parts)) and len(levels) > 0 and levels[-1] >= 1000
    is_code = parts[-1] in _CODE and parts[-2:-1] != ("of",)  # "lines of code" are counted
    if len(levels) > 2 and (is_postal or (is_code and repeated)):
        return "its name says that its numbers are codes"
    is_testable = FEWEST_LEVELS <= len(levels) <= MOST_LEVELS and 0 < churned.sum() < len(churned)
    # Where customers have several rows, churn jumps about along an amount too.
    is_testable = is_testable and not _is_a_distribution(np.bincount(codes))
    if is_testable and repeated and _jumps_about(codes, churned, cliffs_count):
        return f"{label} jumps up and down from one of its numbers to the next"
    return None
