"""Spellings of "no value", in lower case."""

from collections.abc import Iterable

from churnsift.core.schema.names import words

_SPREADSHEET_ERRORS = (
    "#n/a #n/d #nv #n/b #n/v #н/д #na #div/0! #¡div/0! #дел/0! #value! #valor! #¡valor! #valeur! "
    "#valore! #wert! #waarde! #знач! #ref! #¡ref! #bezug! #rif! #name? #nom? #nome? #¿nombre? "
    "#num! #núm! #¡num! #zahl! #nombre! #null! #nulo! #nul! #spill! #calc! #error! #n/d!"
)
# Never a category that someone meant.
BLANK = frozenset(
    {"", "null", "(null)", "<null>", "nan", "nat", "<na>", "n/a", "\\n", "(blank)", "?", "#n/a n/a"}
    | set(_SPREADSHEET_ERRORS.split())
)
# Among categories these may be real: the plan "None", the grade "-", the region "NA".
BLANK_IN_NUMBERS = BLANK | {
    *("na", "n.a.", "n.a", "n/d", "nd", "n.d.", "k.a.", "s/d", "none", "nil", "missing", "unknown"),
    *("undefined", "not available", "not applicable", "no data", "blank", "empty", "tbd", "error"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "*", "??", "???", "-nan"),
    *("unbekannt", "inconnu", "desconocido", "desconhecido", "sconosciuto", "onbekend"),
    *("0000-00-00", "0000-00-00 00:00:00", "00/00/0000", "00.00.0000"),
}
_PLACES = {
    *("region", "regiao", "regione", "regio", "country", "pais", "pays", "land", "paese"),
    *("continent", "market", "territory", "geo", "geography", "zone", "area", "province", "iso"),
}
_REGIONS = {"emea", "apac", "latam", "amer", "apj", "anz", "mea", "row", "asia", "europe"}
_ANSWERS = {"na", "no", "si", "ja", "ok", "mr", "ms", "dr"}


def na_is_a_value(name: str, levels: Iterable[str]) -> bool:
    """Whether `NA` is a real value of this column, North America or Namibia, and not a blank.

    It is if the column is named as a place, or has other regions or two-letter codes.
    """
    others = set(levels) - _ANSWERS
    return bool(_PLACES & set(words(name)) or others & _REGIONS) or any(
        len(level) == 2 and level.isalpha() and level.isascii() for level in others
    )
