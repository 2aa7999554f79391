"""Column names: finding one as a user spells it, and reading what it says."""

import difflib
import hashlib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import listed

DIGEST = "sha256:"
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_CUSTOMER = (
    "customer|cust|client|cliente|clt|account|acct|user|usuario|member|subscriber|employee|emp|"
    "kunde|kunden|klant|klient|klienta|abonne|empleado|person|policy|player|patient|student"
)
_NUMBER = "id|number|num|no|nr|nbr|nummer|numero|code|codigo|codice|cod|key|ref|reference"
_CUSTOMER_ID = re.compile(
    rf"(?:{_CUSTOMER})(?:{_NUMBER})|(?:id|numero|nr|codigo|codice|code|cod)(?:de|del|do|du)?"
    rf"(?:{_CUSTOMER})|msisdn"
)
_CUSTOMER_ID_EAST = re.compile("(?:客户|用户|顧客|会員|고객|회원)(?:id|编号|番号|번호)")
_CONTACT = re.compile(
    rf"(?:phone|telephone|mobile|tel|card|contract|subscription|order|serial)(?:{_NUMBER})|"
    rf"phone|telephone|telefono?|telefone|email|emailaddress|iban|ssn|{_CUSTOMER}"
)
_ID_WORDS = {"id", "uuid", "guid", "uid", "identifier", "identifiant", "identificador"}
_MEASURE = re.compile(
    r"salary|income|balance|amount|revenue|spend|price|fee|charges?|value|total|score|rank|age|"
    r"tenure|months?|days?|years?|weeks?|hours?|minutes?|seconds?|count|calls|usage|bytes|time|"
    r"timestamp|pay|wage|sales|turnover|limit|cost|points|visits|salario|saldo|umsatz|gehalt|salaire"
)
_GROWING = re.compile(
    rf"\b(?:tenure|age|seniority|antiguedad|anciennete|edad|idade|alter|(?:{_CUSTOMER}) length)\b|"
    r"^lifetime$|\bsince (?:sign|join|start|regist|open|activation|first)|"
    r"^(?:years|months|weeks|days)"
    rf"(?:$| (?:on|as|at|with|of|in) .*(?:{_CUSTOMER}|book|company|service))"
)
_BIRTH = re.compile(r"birth\w*|born|dob|bday|geb(urt\w*|oorte\w*)?|naissance|nacimiento|nasc\w*")
_AHEAD = re.compile(
    r"end|ends|ending|expir\w*|renew\w*|due|next|until|till|through|thru|valid|matur\w*|"
    r"\w*ende|ablauf\w*|fin|"
    r"echeance|vencimi?ento|scadenza"
)
_BEHIND = re.compile(
    r"last|latest|first|sign\w*|join\w*|start\w*|creat\w*|open\w*|regist\w*|activ\w*|log\w*|seen|"
    r"visit\w*|order\w*|purchas\w*|since|hire\w*|letzte\w*|ultim[oa]|derniere?|alta"
)
_HOLDER = re.compile(
    rf"(?:{_CUSTOMER}|company|firm|firma|organi[sz]ation|org|tenant|household|empresa|"
    r"entreprise|societe|azienda|holder|клиент|компания)(?:name|nom|nombre)?"
)
_PAST = {"last", "latest", "previous", "prev", "prior"}
_MONEY = re.compile(
    r"\w*(price|fee|charge|cost|amount|revenue|spend|bill|premium|payment|tarif+|preis|betrag|"
    r"gebuhr|umsatz)s?|amt|[ma]rr|arpu|acv|ltv|clv|value|rent|sales|subscription|precio|importe|"
    r"abo|cuota|tarifa|prix|montant|preco|valor|prezzo|importo|usd|eur|gbp"
)
_TRIAL = re.compile(r"trial\w*|probe(abo|monat|zeit|phase)?|testphase|essai|prueba|proef\w*")
_PERIOD = re.compile(
    r"(snapshot|report(ing)?|billing|calendar|obs|year)?"
    r"(month|mth|period|week|wk|quarter|qtr|year|yr|yyyymm)"
    r"(id|no|nr|num|number|index|key)?|snapshot(id)?|wave|monat|jahr|mes|mois|periodo|fiscalyear"
)
_ROW_NUMBER = re.compile(
    r"(?:row|line|record|obs|sr|sl|s)(?:number|num|no|nr|id|index)|row|index|idx|no|nr|"
    r"level0|unnamed\d*|indexlevel\d+|column1"
)


def plain(text: str) -> str:
    """The text in lower case, without accents or full-width forms."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))


@lru_cache(maxsize=32_768)
def words(name: str) -> tuple[str, ...]:
    """Split a name into plain words and numbers, also at camel-case boundaries.

    >>> words("CustomerID"), words("Días_activo")
    (('customer', 'id'), ('dias', 'activo'))
    """
    return tuple(re.findall(r"[^\W\d_]+|\d+", plain(CAMEL.sub(" ", name))))


def says(pattern: re.Pattern[str], text: str) -> bool:
    """Whether the pattern is found in the text's words, with a space between each two."""
    return bool(pattern.search(" ".join(words(text))))


def name_key(name: str) -> str:
    """A key for comparing names: it ignores case, accents, spaces, underscores, dots and dashes.

    Symbols such as `%` and `$` still count.
    """
    return re.sub(r"[\s_.\-]+", "", plain(name)) or name


def name_digest(name: str) -> str:
    """A hash of `name_key`, which recognises a column without revealing its name.

    A digest is returned unchanged.
    """
    if name.startswith(DIGEST):
        return name
    return DIGEST + hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()[:16]


def identifier_rank(name: str) -> int:
    """How surely the name is a customer's identifier, from 4 (`CustomerId`) down to 0."""
    parts = words(name)
    joined = "".join(parts)
    if _CUSTOMER_ID.fullmatch(joined) or _CUSTOMER_ID_EAST.fullmatch(joined):
        return 4
    if joined in _ID_WORDS:
        return 3
    if _CONTACT.fullmatch(joined):
        return 1
    if parts and {parts[0], parts[-1]} & _ID_WORDS and not is_row_number(name):
        return 2
    return 0


def is_measure(name: str) -> bool:
    """Whether the name is that of an amount or a count, whatever its values look like."""
    return any(map(_MEASURE.fullmatch, words(name)))


def grows_with_time(name: str) -> bool:
    """Whether the name is that of a quantity that grows as time passes, such as tenure or age.

    >>> [grows_with_time(n) for n in ("tenure", "YearsAtCompany", "months", "months_inactive")]
    [True, True, True, False]
    """
    return says(_GROWING, name)


def is_birth(name: str) -> bool:
    """Whether the name has a word for birth."""
    return any(map(_BIRTH.fullmatch, words(name)))


def lies_ahead(name: str) -> bool:
    """Whether a date under this name is of something still to come.

    >>> [lies_ahead(n) for n in ("contract_end", "RenewalDate", "last_renewal", "signup")]
    [True, True, False, False]
    """
    return any(map(_AHEAD.fullmatch, words(name))) and _PAST.isdisjoint(words(name))


def is_money(name: str) -> bool:
    """Whether the name has a word for an amount of money."""
    return any(map(_MONEY.fullmatch, words(name)))


def names_a_trial(text: str) -> bool:
    """Whether a name or a value has a word for a trial period."""
    return any(map(_TRIAL.fullmatch, words(text)))


def is_year(name: str) -> bool:
    """Whether the name ends in a word for year."""
    return words(name)[-1:] in (("year",), ("yr",), ("jahr",), ("ano",), ("annee",), ("anno",))


def lies_behind(name: str) -> bool:
    """Whether a date under this name is of something that has happened."""
    return any(map(_BEHIND.fullmatch, words(name))) and not lies_ahead(name)


def is_account_holder(name: str) -> bool:
    """Whether the name, such as `client` or `company_name`, is that of whoever holds an account."""
    return bool(_HOLDER.fullmatch("".join(words(name))))


def is_period(name: str) -> bool:
    """Whether a number under this name counts calendar periods, as `month` does."""
    return bool(_PERIOD.fullmatch("".join(words(name))))


def is_row_number(name: str) -> bool:
    """Whether the name is that of a row counter, such as `RowNumber` or `Unnamed: 0`."""
    return name == "#" or bool(_ROW_NUMBER.fullmatch("".join(words(name))))


def matching(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that `wanted` may mean: exactly, or else by `category_key` or by `name_key`."""
    if wanted in names:
        return [wanted]
    for key in (category_key, name_key):
        target = key(wanted)
        if matches := [name for name in names if key(name) == target]:
            return matches
    return []


def find_column(wanted: str, names: Sequence[str], *option: str) -> str:
    """The one name that `wanted` means, or else an OptionError with `option` as its remedy."""
    matches = matching(wanted, names)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise OptionError(f"'{wanted}' could mean {listed(matches)}. Give the exact name.", *option)
    raise OptionError(f"There is no column '{wanted}'. {suggestion(wanted, names)}", *option)


def suggestion(wanted: str, names: Sequence[str]) -> str:
    """A sentence that offers the names closest to `wanted`, or else lists the columns."""
    by_key = {name_key(name): name for name in names}
    if near := difflib.get_close_matches(name_key(wanted), by_key, n=3):
        return f"Did you mean {listed(by_key[key] for key in near)}?"
    return f"The columns are {listed(names, 12)}."


def category_key(value: str) -> str:
    """A key that is shared by spellings which differ only in case or spacing.

    >>> category_key("  Credit   CARD ")
    'credit card'
    """
    return " ".join(unicodedata.normalize("NFC", value).lower().split())
