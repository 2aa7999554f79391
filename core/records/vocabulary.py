"""The words by which the names of files and columns, and their values, are understood.

They are in English and several other European languages. Most patterns are matched against a name's
lower-case words, without accents and with a space between each two.
"""

import re

from churnsift.core.schema.label_words import label_key, yes_or_no
from churnsift.core.schema.names import is_money, words

# What became of a sale or of a cancellation.
_FAILED = (
    r"fail\w*|declin\w+|denied|reject\w+|void\w*|cancel\w*|error|uncollectible|bounced|"
    r"unsuccessful|no ?show|refunded|reversed|charged back|abandoned|fehlgeschlagen|storn\w+|"
    r"abgelehnt|echou\w+|annul\w+|refuse\w*|fallid\w|rechazad\w|anulad\w"
)
# These may be failures, or a stage that every invoice or every rental goes through.
_DOUBTFUL = r"unpaid|(past|payment) due|not paid|draft|returned"
_PAID = r"succe\w+|paid|captured|settled|bezahlt|erfolgreich|payee?|reussie?|pagad\w|exitos\w"
_DONE = rf"{_PAID}|complete\w*|approved|delivered|shipped|fulfilled|attended|ok"
_REFUND = (
    r"refund|credit (note|memo)|chargeback|reversal|\w*erstattung|gutschrift|retoure|avoir|"
    r"remboursement|reembolso|devolucion"
)
_REFUND_OR_RETURN = f"{_REFUND}|return"
_PAID_BACK = (
    r"refund\w*|charge ?backs?|credit (note|memo)s?|\w*erstatt\w+|gutschrift\w*|rembours\w+|"
    r"reembols\w+"
)
# A charge fails on its own day. These can happen to a sale weeks later.
_LATER = (
    rf"{_PAID_BACK}|void\w*|cancel\w*|uncollectible|reversed|charged back|returned|storn\w+|"
    r"annul\w+|anulad\w"
)
_CANCELLATIONS = r"cancell?ations?|terminations?|kundigungen|churn events?"
_WITHDRAWN = (
    r"withdr[ae]w\w*|retract\w+|rescind\w+|revoked|revers\w+|reverted|undone|aborted|saved|retained|"
    r"rejected|declined|denied|zuruckge\w+|widerruf\w*|abgelehnt"
)
_STANDS = (
    rf"{_DONE}|confirmed|accepted|processed|effective|final|done|pending|scheduled|requested|"
    r"open|new|in progress|cancel+ed|churned|lost|bestatigt|wirksam"
)
_AND = r"and|with|incl\w*|und|mit|et|y"
_IN_PART = r"part|partial\w*|partly|teil\w*|partiel\w*|parcial\w*"
_SALE = r"sales?|purchase|order|invoice|charge|payment"
_STATUS = r"status|state|result|outcome|statut|estado|stato|ergebnis"
_FILLER = rf"is|was|has|been|flag|at|on|date|am|{_SALE}"  # words that add nothing to a name
MOST_WORDS = 4  # a longer name or value is free text

# Key columns: a customer's login or address, and a document's number.
CONTACT = re.compile(r"(customer|billing|buyer|client|member|user)(user|username|login|e?mail\w*)")
DOCUMENT_NUMBER = re.compile(
    r"\b(no|nr|number|\w*nummer|numero|ref|reference|invoice|order|receipt)$"
)
# Dates: of a start, of a leaving, and of the end of a paid term.
START = re.compile(
    r"start|begin|join|sign ?(ed)? ?up|creat|regist|open|since|enrol|subscri|activat|acqui|"
    r"onboard|hire|alta|inicio|eintritt|seit|debut|inscri|inizio|\bfrom\b|effective|contract date"
)
END = re.compile(
    r"\b(end|ended|ende|fin|leav\w*|left|terminat\w*|clos\w*|lost|last working|deactivat\w+|"
    r"exit\w*|austritt\w*)\b"
)
TERM_END = re.compile(
    r"\b((?<!month )(?<!week )end|ends|ended|expir\w*|(valid|paid) (to|until|through|thru))\b"
)
# Things that end without the customer leaving.
OTHER_EXPIRY = re.compile(
    r"\b(card|password|licen[cs]e|promo\w*|coupon|discount|warranty|newsletter|e?mail\w*|marketing|sms)\b"
)
# Dates: when a row was created, a later stage of an order, and one that is kept up to date.
ROW_CREATED = re.compile(r"creat|open|effective")
LATER_STAGE = re.compile(r"\b(paid|fulfil\w*|ship\w*|deliver\w*|settled|updated|modified|due)\b")
KEPT_UP_TO_DATE = re.compile(r"\b(last|latest|updated|modified|changed|next)\b")
# Subscriptions: a paid term, a pending cancellation, notice, and the day that it was filed.
PAID_TERM = re.compile(r"renew|period|term|bill|contract|commit|due")
PENDING_CANCELLATION = re.compile(
    r"no[nt] ?renew|(pending|scheduled) cancel|cancel\w* (pending|scheduled)"
)
NOTICE = re.compile(r"cancel|notice|request|kundig|resili|no[nt] ?renew")
FILED = re.compile(r"creat|submit|receiv|open|eingang")
# Numbers that are no amounts of money: quantities, serial numbers, calendar numbers and codes.
QUANTITY = re.compile(
    r"quantit\w+|qty|qte|units|seats?|licen[cs]es?|pieces|pcs|menge|anzahl|stuck\w*|cantidad|aantal"
)
SERIAL_NUMBER = re.compile(
    r"no|nr|nbr|num|number|\w*nummer|numero|ref|reference|key|sku|ean|upc|seq|pos|position|line|"
    r"\w*konto|ledger|room|locker|seat"
)
CALENDAR_NUMBER = re.compile(
    r"(\w+ )?(hour|weekday|dow|isodow)|(hour|day|week|month) ?of ?(the )?\w+|day"
)
CATEGORY_CODE = re.compile(
    r"status|group|\w*gruppe|\w*stelle|cent(er|re)|category|class|channel|queue|department|region"
)
# Numbers that do not add up: over a customer's subscriptions, and over their events.
NOT_ADDED = re.compile(
    r"rate|ratio|percent\w*|pct|share|discount|unit|per|age|score|rating|rank|level|tier|term|"
    r"interval|period|length|duration|tenure|days?|weeks?|months?|years?|version|avg|average|mean"
)
ONLY_AVERAGED = re.compile(
    r"priorit\w+|prio|severity|urgency|rating|score|stars|nps|csat|satisfaction|grade|note|rank|"
    r"level|tier|rate|ratio|percent\w*|pct|age|version|avg|average|mean"
)
# Money: totals, unit prices, amounts that are not the sale itself, and currencies.
ORDER_TOTAL = re.compile(r"((order|invoice|line|grand|basket|net|gross) )?(sub ?)?total|gross|net")
LINE_TOTAL = re.compile(r"\b(total|line\b(?! item)|extended|gross|net|sum|gesamt\w*)")
PRICE = re.compile(r"\b(\w*price|\w*preis|prix|precio|preco|prezzo|prijs|unit \w+)\b")
TOTAL = re.compile(r"\btotal\b")
NET = re.compile(r"\bnet\b")
NO_SALE = re.compile(r"discount|tax|vat|fee|cost|profit|margin|balance|refund|shipping")
CURRENCY = re.compile(r"currency|ccy|wa(e)?hrung|devise|moneda|moeda|valuta|waluta")


def has_word(pattern: re.Pattern[str], name: str) -> bool:
    """Whether any one word of a name matches the pattern in full."""
    return any(map(pattern.fullmatch, words(name)))


def is_quantity(name: str) -> bool:
    """Whether a column is named as a count of things, such as units or seats."""
    return has_word(QUANTITY, name)


def is_payment(name: str) -> bool:
    """Whether a column is named as money, or as an order's total."""
    return is_money(name) or bool(ORDER_TOTAL.fullmatch(" ".join(words(name))))


def _has(pattern: str, text: str) -> bool:
    """Whether a short name or value contains one of the pattern's words."""
    parts = words(text)
    return len(parts) <= MOST_WORDS and bool(re.search(rf"\b({pattern})\b", " ".join(parts)))


def _is_only(pattern: str, name: str) -> bool:
    """Whether a name is only the pattern and filler: `is_cancelled`, not `free_cancellation`."""
    parts = [word for word in words(name) if not re.fullmatch(_FILLER, word)]
    return bool(re.fullmatch(pattern, " ".join(parts)))


def _yes_or_no(levels: list[str]) -> dict[str, bool] | None:
    """Each value as yes or no, if the column is a flag. A lone value beside blanks is a yes."""
    answers = {level: yes_or_no(label_key(level)) for level in levels}
    if len(levels) == 1 and answers[levels[0]] is None:
        return {levels[0]: True}
    return None if None in answers.values() else {level: bool(answers[level]) for level in levels}


def names_a_failure(name: str) -> bool:
    """Whether a column's name, like `cancelled_at`, says that its event came to nothing."""
    return _is_only(_FAILED, name)


def says_refund(text: str) -> bool:
    """Whether a text speaks of money paid back, like `amount_refunded` but not `refundable`."""
    return _has(_PAID_BACK, text) and not _has(r"refundable|after|less|minus|excl\w*|net of", text)


def names_a_log_of_refunds(name: str) -> bool:
    """Whether a file is named for refunds alone: `stripe_refunds`, not `sales_and_refunds`."""
    return (says_refund(name) or _has("returns|retouren", name)) and not _has(_AND, name)


def names_cancellations(name: str) -> bool:
    """Whether a file of this name lists the customers who cancelled, and no others."""
    return _has(_CANCELLATIONS, name) and not _has(_AND, name)


def says_withdrawn(name: str) -> bool:
    """Whether a date or a flag under this name says that a cancellation was taken back."""
    return _is_only(_WITHDRAWN, name)


def names_a_reason(name: str) -> bool:
    """Whether a column is named as a reason, such as why a customer left."""
    return _has(r"reason|cause|why|\w*grund|motif|motivo|raison", name)


def withdrawn_values(name: str, levels: list[str]) -> list[str]:
    """The values of a column that say that a cancellation was taken back.

    A word such as "withdrawn" counts only if the column's other values are states of a request.
    Otherwise it may be a reason for leaving.
    """
    if len(levels) > 1 and (is_yes := _yes_or_no(levels)) is not None:
        return [level for level in levels if is_yes[level] and says_withdrawn(name)]
    withdrawn = [level for level in levels if says_withdrawn(level)]
    others = [level for level in levels if level not in withdrawn]
    is_status = all(_has(_STANDS, level) for level in others) if others else _has(_STATUS, name)
    if is_status:
        return withdrawn
    return levels if len(levels) == 1 and says_withdrawn(name) else []


def can_come_later(text: str) -> bool:
    """Whether a text names something that can happen to a sale weeks later, such as a refund."""
    return _has(_LATER, text)


def failure_values(name: str, levels: list[str], is_of_sales: bool) -> tuple[list[str], list[str]]:
    """Two lists of a column's values: those that surely mean a failed event, and those that may.

    A column of yes and no counts only if the log `is_of_sales`.
    """
    if (is_yes := _yes_or_no(levels)) is not None:
        yes = [level for level in levels if is_yes[level] and _is_only(_FAILED, name)]
        no = [level for level in levels if not is_yes[level] and _is_only(_PAID, name)]
        return (yes, no) if is_of_sales else ([], [])
    is_outcome = _has(_STATUS, name) or any(_has(_DONE, level) for level in levels)
    whole = [level for level in levels if is_outcome and not _has(_IN_PART, level)]
    sure = [level for level in whole if _has(_FAILED, level)]
    return sure, [level for level in whole if _has(_DOUBTFUL, level) and level not in sure]


def refund_values(name: str, levels: list[str]) -> list[str]:
    """The values of a column that say that a row is a refund.

    The value "return" counts only beside a word for a sale, since it can also be the subject of a
    ticket.
    """
    if (is_yes := _yes_or_no(levels)) is not None:
        return [level for level in levels if is_yes[level] and _is_only(_REFUND_OR_RETURN, name)]
    pattern = _REFUND_OR_RETURN if any(_has(_SALE, level) for level in levels) else _REFUND
    return [level for level in levels if _has(pattern, level) and not _has(_IN_PART, level)]
