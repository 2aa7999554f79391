"""Read numbers as people write them: 1.234,50 €, (12), 5%."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.wording import listed
from churnsift.core.io.grid import Repair
from churnsift.core.schema.options import DecimalMark

_CURRENCY = (
    r"(?:US|[ACRS]|AU|CA|NZ|HK|MX)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|BRL|MXN|CAD|AUD|SEK|NOK|DKK|"
    r"PLN|CZK|HUF|RUB|TRY|ZAR|CLP|COP|ARS|kr\.?|zł|Kč|Ft|Rs\.?|Rp|руб\.?|円|元|원"
)
_CURRENCY_CODES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "円": "¥"}
_CURRENCY_CODES |= {"INR": "₹", "Rs": "₹", "Rs.": "₹", "BRL": "R$", "PLN": "zł", "kr.": "kr"}
_AFFIX = rf"\s*(?:{_CURRENCY}|%)\s*"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_WITH_POINT = (
    rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:,\d\d)*,\d{{3}}|(?:[, ']\d{{3}})+))(?:\.\d*)?|\.\d+)"
    rf"{_EXPONENT}$"
)
_WITH_COMMA = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}$"
EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
DECIMAL_COMMAS = Repair("with decimal commas", "decimal")
AS_FRACTIONS = Repair("as fractions (5% is 0.05)")
_INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"
_MULTIPLES = {"k", "m", "b", "bn", "mn", "mio"}
_DURATION = (
    r"^(?:(?P<d>-?\d+) days?,? )?(?P<sign>[-+]?)(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
)
_UNIT = re.compile(r"[-+]?\d[\d.,]* ?([^\W\d_][^\d]{0,11})")


@dataclass(frozen=True)
class Numbers:
    """Parsed numbers, with how they were written."""

    values: Floats  # NaN where the text is not a number
    repairs: tuple[Repair, ...]
    mark: DecimalMark | None  # the decimal mark that the values proved, or that was given
    signs: tuple[str, ...]  # the percent and currency signs beside the numbers


def matches(texts: pa.Array, pattern: str) -> Flags:
    """For each text, whether the regular expression is found in it."""
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def field_numbers(fields: pa.StructArray, name: str) -> Floats:
    """A named group of `extract_regex` as numbers, with 0 where the group matched nothing."""
    return pc.utf8_lpad(fields.field(name), 1, "0").cast(pa.float64()).to_numpy()


def decimal_marks(texts: pa.Array) -> set[str]:
    """The decimal marks that these values prove, if they are mostly numbers."""
    bare = _bare(texts)
    point, comma = matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA)
    if (point | comma).sum() < 0.8 * len(bare):
        return set()
    return {mark for mark, sure in ((".", point & ~comma), (",", comma & ~point)) if sure.any()}


def share_of_numbers(texts: pa.Array) -> float:
    """The share of the texts that are numbers, with either decimal mark."""
    return float(matches(_bare(texts), f"{_WITH_POINT}|{_WITH_COMMA}|{_INFINITE}").mean())


def parse_numbers(
    texts: pa.Array, settle: DecimalMark | Callable[[pa.Array], DecimalMark]
) -> Numbers:
    """Parse texts as numbers, with their separators, signs and currencies.

    `settle` decides the decimal mark if values such as 1.234 leave it open. It is either the mark,
    or a function that takes the values and returns the mark.
    """
    bare = _bare(texts)
    point, comma = matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA)
    only_point, only_comma = point & ~comma, comma & ~point
    either = matches(bare, EITHER_WAY)
    mark: DecimalMark | None = None
    if only_point.any() != only_comma.any():
        mark = "," if only_comma.any() else "."
    if either.any() and not mark:
        mark = settle(bare) if callable(settle) else settle
    if mark == ",":
        only_comma = only_comma | either
    digits = pc.replace_substring(bare, ",", "")
    if only_comma.any():
        swapped = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
        digits = pc.if_else(only_comma, swapped, digits)
    digits = pc.replace_substring(pc.replace_substring(digits, " ", ""), "'", "")
    values = pc.if_else(point | comma, digits, "nan").cast(pa.float64()).to_numpy().copy()
    if not (point | comma).all():
        infinite = matches(bare, _INFINITE)
        values[infinite] = np.where(matches(bare.filter(infinite), "^-"), -np.inf, np.inf)
    repairs = []
    if only_comma.any():
        mixed = Repair("with both decimal commas and decimal points")
        repairs.append(mixed if only_point.any() else DECIMAL_COMMAS)
    elif (point & matches(bare, "[, ']")).any():
        repairs.append(Repair("without thousands separators", "decimal"))
    more, signs = ([], []) if bare is texts else _apply_signs(texts, values)
    return Numbers(values, (*repairs, *more), mark, tuple(signs))


def _bare(texts: pa.Array) -> pa.Array:
    """The texts without currency and percent signs, and with any minus sign in front."""
    if not matches(texts, r"[^\d.,+ -]|\d-$|- ").any():
        return texts
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")  # full-width digits, no-break spaces
        texts = pc.replace_substring(pc.replace_substring_regex(texts, "[−–]", "-"), "’", "'")
    # Accounting formats write zero as a dash beside the currency sign.
    texts = pc.replace_substring_regex(texts, rf"^(?:(?:{_CURRENCY}) *-|- *(?:{_CURRENCY}))$", "0")
    texts = pc.replace_substring_regex(texts, rf"^([-+(]?){_AFFIX}", r"\1")
    texts = pc.replace_substring_regex(texts, rf"{_AFFIX}([-)]?)$", r"\1")
    texts = pc.replace_substring_regex(texts, r"^(\d[\d.]*),-$", r"\1,00")
    return pc.replace_substring_regex(texts, r"^(?:\((.*)\)|(.*\d)-|- (.*))$", r"-\1\2\3")


def _apply_signs(texts: pa.Array, values: Floats) -> tuple[list[Repair], list[str]]:
    """Turn percentages into fractions, in place. Returns the repairs, and the signs found."""
    read = ~np.isnan(values)
    repairs = []
    percent = matches(texts, "[%％]") & read
    if percent.any():
        # A spreadsheet stores 5% as 0.05, and its CSV export should give the same number.
        unsigned_are_percent = (np.abs(values[read & ~percent]) > 1).any()
        values[read if unsigned_are_percent else percent] /= 100
        repairs.append(AS_FRACTIONS)
    signs = pc.extract_regex(texts.filter(read), f"(?P<sign>{_CURRENCY})").drop_null()
    currencies = sorted(pc.unique(signs.field("sign")).to_pylist())
    if len(standard_units(currencies)) > 1:
        repairs.append(Repair(f"without converting between the currencies {listed(currencies)}"))
    elif currencies:
        repairs.append(Repair("without currency signs"))
    return repairs, ["%", *currencies] if percent.any() else currencies


def minutes(texts: pa.Array) -> Floats | None:
    """Durations such as 1:30:00 in minutes, or None unless all the texts are durations."""
    if ":" not in texts[0].as_py() or (parts := pc.extract_regex(texts, _DURATION)).null_count:
        return None
    days, hours, whole, seconds = (field_numbers(parts, group) for group in "dhms")
    signs = np.where(matches(parts.field("sign"), "-"), -1, 1)  # the days have their own
    return 1440 * days + signs * (60 * hours + whole + seconds / 60)


def standard_units(signs: Iterable[str]) -> set[str]:
    """The units among a notation's signs: without %, and with one spelling for each currency."""
    return {_CURRENCY_CODES.get(sign, sign) for sign in signs} - {"%"}


def currencies_in(signs: Iterable[str]) -> set[str]:
    """The currencies among a notation's signs, each in its standard spelling."""
    if not (units := standard_units(signs)):
        return units
    texts = pa.array(units)
    return set(texts.filter(matches(texts, f"^(?:{_CURRENCY})$")).to_pylist())


def unit_stem(unit: str) -> str:
    """A unit in lower case, without the s of a plural."""
    return unit.lower().removesuffix("s") or "s"


def without_unit(texts: pa.Array) -> tuple[pa.Array, str]:
    """Strip a unit that the values share, as in "12 months" and "1 month".

    Also returns the unit, or "" if there is none.
    """
    sample = texts[:200].to_pylist()
    units = [match[1] for text in sample if (match := _UNIT.fullmatch(text))]
    stems = set(map(unit_stem, units))
    if len(stems) != 1 or len(units) < 0.8 * len(sample):
        return texts, ""
    if stems <= _MULTIPLES and not matches(texts, r"\pL$").all():  # 900 beside 1.2k
        return texts, ""
    pattern = rf"(?i)(\d) ?\Q{stems.pop()}\Es?$"
    return pc.replace_substring_regex(texts, pattern, r"\1"), max(units, key=units.count)
