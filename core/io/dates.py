"""Read dates in the usual spellings, without guessing the order of day and month."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.io.numbers import field_numbers, matches
from churnsift.core.schema.names import identifier_rank, is_measure, plain, words
from churnsift.core.schema.notation import Figures

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari janner",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}
_TIME = (
    r"(?:(?:T|,? +)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[AaPp])\.? ?[Mm]\.?)?"
    r" ?(?:Z|UTC|[A-Z]{2,3}T)? ?(?:(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?$"
)
_YEAR_FIRST = r"^(?P<y>\d{4})[-/.] ?(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)\.?" + _TIME
_YEAR_LAST = r"^(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?P<y>\d{4}|\d\d)" + _TIME
_CLOCK = re.compile(r"(?:T|,? +)\d\d?:\d\d.*$")
_FILLER = re.compile(r"de|del|of|st|nd|rd|th|er|\w+day|mon|tue|wed|thu|fri|sat|sun")
_DATE_WORDS = {"date", "dt", "datum", "fecha", "dob", "joined", "created", "yyyymmdd"}
# The factor and the offset that turn each form into yyyymmdd.
_CALENDAR_FIGURES: dict[Figures, tuple[int, int]] = {
    "yyyymmdd": (1, 0),
    "yyyymm": (100, 1),
    "yyyy": (10_000, 101),
}
_NEVER = (29991231, 99991231, 2958465)  # the last is a spreadsheet's 9999-12-31
_NO_DATE = np.datetime64("NaT", "us")


def share_of_dates(texts: pa.Array) -> float:
    """The share of the texts that look like dates."""
    year_last = re.sub(r"\?P<\w+>", "?:", _YEAR_LAST)  # one pattern cannot name a group twice
    return float(matches(_in_figures(texts), f"{_YEAR_FIRST}|{year_last}").mean())


def date_orders(texts: pa.Array) -> set[str]:
    """The orders of day and month that these values prove: 31/01/2024 proves "day-first"."""
    parts = _Parts(texts, _YEAR_LAST)
    return _orders(parts.number("a"), parts.number("b"))


def _orders(first: Floats, second: Floats) -> set[str]:
    proofs = {
        "day-first": (first > 12) & (second <= 12),
        "month-first": (second > 12) & (first <= 12),
    }
    return {order for order, proof in proofs.items() if proof.any()}


def parse_dates(
    texts: pa.Array, settle: Callable[[str, set[str]], str | None]
) -> tuple[np.ndarray, str | None]:
    """Parse texts as dates. Returns the dates, and the order of day and month if it mattered.

    A text that is no date gives NaT. If the values do not prove one order, `settle` is called with
    an ambiguous value and the set of orders that they do prove. It returns the order, or None to
    make the ambiguous values NaT. A two-digit year is put in the 2000s, for `centuries` to move.
    """
    if matches(texts[:50], r"^\d{4}-\d\d-\d\d").all():
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False), None
    texts = _in_figures(texts)
    dates = np.full(len(texts), _NO_DATE)
    parts = _Parts(texts, _YEAR_FIRST)
    dates[parts.matched] = parts.dates(parts.number("a"), parts.number("b"))
    parts = _Parts(texts, _YEAR_LAST)
    first, second = parts.number("a"), parts.number("b")
    doubtful, proven = (first <= 12) & (second <= 12) & (first != second), _orders(first, second)
    if not proven and len(np.unique(parts.number("y"))) > 1:
        # Firsts of the month, and not the first days of January in year after year.
        firsts = {"day-first": (first, second), "month-first": (second, first)}
        proven = {k for k, (day, month) in firsts.items() if (day == 1).all() and len({*month}) > 3}
    order = min(proven) if len(proven) == 1 else None
    if doubtful.any() and not order:
        order = settle(texts.filter(parts.matched)[int(doubtful.argmax())].as_py(), proven)
    day_first = (first > 12) | (doubtful & (order == "day-first"))
    month, day = np.where(day_first, second, first), np.where(day_first, first, second)
    dates[parts.matched] = parts.dates(np.where(doubtful & (order is None), 0, month), day)
    return dates, order


def are_dates_in_figures(name: str, values: Floats) -> bool:
    """Whether numbers are dates: 20240131, or a spreadsheet's 45322 under a date's name."""
    head = _real_figures(values[:1000])
    if not len(head) or head.min() < 20_000 or head.max() > 21001231 or identifier_rank(name):
        return False
    named = bool(_DATE_WORDS & set(words(name))) and "to" not in words(name)  # "paid to date"
    named = named and not is_measure(name)
    if (values := _real_figures(values)).max() < 60_000:
        return named and bool(values.min() >= 20_000)
    if values.min() < 19000101 or values.max() > 21001231 or (head % 1).any():
        return False
    real = not np.isnat(dates_from_numbers(head)[0]).any()
    return real and (named or len(np.unique(head // 100)) > 12)


def _real_figures(values: Floats) -> Floats:
    """The values without blanks, and without the 0 and the far future that stand for a blank."""
    return values[np.isfinite(values) & (values != 0) & ~np.isin(values, _NEVER)]


def dates_from_numbers(values: Floats) -> tuple[np.ndarray, Figures]:
    """Convert numbers to dates, and say which form they had.

    That is 20240131, 202401, a year, Unix time, or a spreadsheet's count of days.
    """
    typical = np.median(known) if len(known := _real_figures(values)) else 0
    for form, (scale, offset) in _CALENDAR_FIGURES.items():
        if 19000101 <= typical * scale + offset <= 21001231:
            figures = values * scale + offset
            figures = np.where((figures >= 10101) & (figures <= 99991231), figures, 0)
            return _calendar(figures // 10_000, figures // 100 % 100, figures % 100), form
    if typical < 1e5:
        form, seconds = "spreadsheet", np.where(values >= 1, (values - 25_569) * 86_400, np.nan)
    else:
        form = "milliseconds" if typical > 1e11 else "seconds"
        seconds = np.where(values >= 1e8, values / (1000 if typical > 1e11 else 1), np.nan)
    valid = np.abs(seconds) < 2.6e11
    moments = (np.where(valid, seconds, 0) * 1e6).round().astype("M8[us]")
    return np.where(valid, moments, _NO_DATE), form


class _Parts:
    """The fields of the values that match one pattern."""

    def __init__(self, texts: pa.Array, pattern: str) -> None:
        fields = pc.extract_regex(texts, pattern)
        self.matched: Flags = fields.is_valid().to_numpy(zero_copy_only=False)
        self.fields = fields.filter(self.matched)

    def number(self, name: str) -> Floats:
        return field_numbers(self.fields, name)

    def dates(self, month: Floats, day: Floats) -> np.ndarray:
        year, hour = self.number("y"), self.number("H")
        year = np.where(year < 100, year + 2000, year)
        half = self.fields.field("half")
        hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "[Pp]"), hour)
        zone = 60 * self.number("zh") + self.number("zm")
        zone = np.where(matches(self.fields.field("sign"), "-"), -zone, zone)
        seconds = 3600 * hour + 60 * (self.number("M") - zone) + self.number("S")
        return _calendar(year, month, day) + (seconds * 1e6).round().astype("m8[us]")


def _calendar(year: Floats, month: Floats, day: Floats) -> np.ndarray:
    """The dates with these parts, with NaT where there is no such day."""
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype(np.int64)
    real = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(real, days.astype("M8[us]"), _NO_DATE)


def have_words(texts: pa.Array) -> Flags:
    """For each text, whether it may be a date with its month in letters."""
    # The pattern with letters takes milliseconds to compile, so plain ones go first.
    may_have = matches(texts, r"\d\d") & matches(texts, r"[^\x00-@]{3}")
    return may_have & matches(texts, r"^[^:]*\pL{3}") if may_have.any() else may_have


def _in_figures(texts: pa.Array) -> pa.Array:
    """Rewrite "5 March 2024", "Mar-24", "2024-03" and "2024年3月5日" with the year first."""
    texts = pc.replace_substring_regex(
        texts, r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3"
    )
    texts = pc.replace_substring_regex(texts, r"^((?:19|20)\d\d)[-/](0\d|1[012])$", r"\1-\2-01")
    texts = pc.replace_substring_regex(texts, r"^(0?\d|1[012])[-/]((?:19|20)\d\d)$", r"\2-\1-01")
    worded = have_words(texts)
    if not worded.any():
        return texts
    rewritten = [_month_in_figures(text) for text in texts.filter(worded).to_pylist()]
    return pc.replace_with_mask(texts, pa.array(worded), pa.array(rewritten, texts.type))


def _month_in_figures(text: str) -> str:
    """Rewrite a date that names its month as year-month-day. Other text is unchanged."""
    clock = match[0] if (match := _CLOCK.search(text)) else ""
    date = plain(text.removesuffix(clock))
    terms = re.findall(r"[a-z]+", date)
    months = [MONTHS[term] for term in terms if term in MONTHS]
    figures = re.findall(r"\d+", date)
    if not months or len(terms) > 4 or not 1 <= len(figures) <= 2:
        return text
    if not all(term in MONTHS or _FILLER.fullmatch(term) for term in terms):
        return text
    if len(figures) == 1 and len(figures[0]) < 4 and date[0].isdigit():  # 15-Mar has no year
        return text
    year, day = figures[-1], figures[0] if len(figures) == 2 else "1"
    if len(day) == 4:
        year, day = day, year
    if len(year) == 2:
        year = f"20{year}"
    return f"{year}-{months[-1]}-{day}{clock}"
