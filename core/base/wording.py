"""Numbers, dates and lists as people read them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np


def shown(value: float, kind: str = "number") -> str:
    """Format a column's value for reading. A date's value is its days since 1970.

    >>> shown(2716.614), shown(2020), shown(0.000123456), shown(365, "date")
    ('2716.61', '2020', '0.0001235', '1971-01-01')
    """
    if kind == "date":
        return str(np.datetime64(int(np.floor(value)), "D"))
    if abs(value) >= 10_000:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.4g}"
    return f"{round(value, 2):g}" if abs(value) >= 10 else f"{value + 0.0:.4g}"


def number(value: float) -> str:
    """Format a number to three significant digits, without an exponent in the usual range.

    >>> number(0.0047337), number(15234.2), number(2.0)
    ('0.00473', '15,200', '2')
    """
    rounded = float(f"{value:.3g}")
    if 1e-6 <= abs(rounded) < 1e12:
        return f"{rounded:,.10f}".rstrip("0").rstrip(".")
    return f"{rounded:g}"


def exact(value: float) -> str:
    """Format a number to twelve significant digits, for a threshold that rounding would move."""
    return f"{value + 0.0:,.12g}" if abs(value) >= 10_000 else f"{value + 0.0:.12g}"


def round_outwards(low: float, high: float) -> tuple[float, float]:
    """Round a range outwards to two digits of its width.

    Its exact ends would reveal single customers' values.
    """
    digits = 1 - math.floor(math.log10(high - low or 1.0))
    step, below, beyond = 10.0**-digits, round(low, digits), round(high, digits)
    below, beyond = below - step * (below > low), beyond + step * (beyond < high)
    return min(round(below, digits), low), max(round(beyond, digits), high)


def at_most(share: float, decimals: int) -> str:
    """Format a share that is an upper bound as a percentage, rounded up.

    >>> at_most(0.20004, 2), at_most(0.25, 1), at_most(0.0, 2)
    ('20.01%', '25.0%', '0.01%')
    """
    steps = 10 ** (decimals + 2)
    return f"{max(np.ceil(share * steps - 1e-9), 1) / steps:.{decimals}%}"


def percent(share: float) -> str:
    """Format a share as a percentage, which is 0% or 100% only if that is exactly so.

    >>> [percent(share) for share in (0, 0.0002, 0.045, 0.1607, 0.998, 1)]
    ['0%', 'under 0.1%', '4.5%', '16%', 'over 99%', '100%']
    """
    if 0 < share < 0.0005 or 0.995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def money(amount: float) -> str:
    """Format an amount without a currency, with two decimals only if it is below 100."""
    return f"{round(amount, 2) + 0.0:,.2f}" if 0 < abs(amount) < 100 else f"{amount + 0.0:,.0f}"


def listed(values: Iterable[object], most: int = 5) -> str:
    """Quoted values for a message, cut short when many or long."""
    texts = [" ".join(str(value).split()) for value in values]
    shown = ", ".join(f"'{t}'" if len(t) <= 60 else f"'{t[:40]}…{t[-15:]}'" for t in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def in_words(parts: Sequence[str]) -> str:
    """Join the parts as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
