"""The words with which exports say that something failed, was refunded or was cancelled."""

import re

from churnsift.core.schema.label_words import answer, label_key
from churnsift.core.schema.names import words

_FAILED = (
    r"fail\w*|declin\w+|denied|reject\w+|void\w*|cancel\w*|error|uncollectible|bounced|"
    r"unsuccessful|no ?show|refunded|reversed|charged back|abandoned|fehlgeschlagen|storn\w+|"
    r"abgelehnt|echou\w+|annul\w+|refuse\w*|fallid\w|rechazad\w|anulad\w"
)
# These can also be a stage that every invoice or every rental goes through.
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
_FILLER = rf"is|was|has|been|flag|at|on|date|am|{_SALE}"
MOST_WORDS = 4


def _has(pattern: str, text: str) -> bool:
    parts = words(text)
    return len(parts) <= MOST_WORDS and bool(re.search(rf"\b({pattern})\b", " ".join(parts)))


def _is_only(pattern: str, name: str) -> bool:
    """As `is_cancelled`, and unlike `free_cancellation`."""
    parts = [word for word in words(name) if not re.fullmatch(_FILLER, word)]
    return bool(re.fullmatch(pattern, " ".join(parts)))


def _ticks(levels: list[str]) -> dict[str, bool] | None:
    """Each value as yes or no, if the column is a flag. A lone value beside blanks is a yes."""
    found = {level: answer(label_key(level)) for level in levels}
    if len(levels) == 1 and found[levels[0]] is None:
        return {levels[0]: True}
    return None if None in found.values() else {level: bool(own) for level, own in found.items()}


def names_a_failure(name: str) -> bool:
    return _is_only(_FAILED, name)


def says_refund(text: str) -> bool:
    """As `amount_refunded` and `refunded_at` do, and unlike `refundable`."""
    return _has(_PAID_BACK, text) and not _has(r"refundable|after|less|minus|excl\w*|net of", text)


def names_a_log_of_refunds(name: str) -> bool:
    """As `stripe_refunds` does, and unlike `charges_and_refunds`."""
    return (says_refund(name) or _has("returns|retouren", name)) and not _has(_AND, name)


def names_cancellations(name: str) -> bool:
    """Whether a file of this name lists the customers who cancelled, and no others."""
    return _has(_CANCELLATIONS, name) and not _has(_AND, name)


def says_withdrawn(name: str) -> bool:
    """Whether a date or a flag under this name says that a cancellation was taken back."""
    return _is_only(_WITHDRAWN, name)


def names_a_reason(name: str) -> bool:
    return _has(r"reason|cause|why|\w*grund|motif|motivo|raison", name)


def withdrawn(name: str, levels: list[str]) -> list[str]:
    """The values of this column that say that a cancellation was taken back. Its other values must
    be those of a request, or the word may be a reason for leaving."""
    if len(levels) > 1 and (ticks := _ticks(levels)) is not None:
        return [level for level in levels if ticks[level] and says_withdrawn(name)]
    found = [level for level in levels if says_withdrawn(level)]
    others = [level for level in levels if level not in found]
    is_status = all(_has(_STANDS, level) for level in others) if others else _has(_STATUS, name)
    if is_status:
        return found
    return levels if len(levels) == 1 and says_withdrawn(name) else []


def can_come_later(text: str) -> bool:
    return _has(_LATER, text)


def failures(name: str, levels: list[str], is_of_sales: bool) -> tuple[list[str], list[str]]:
    """The values of this column that say that an event came to nothing, and those that may."""
    if (ticks := _ticks(levels)) is not None:
        yes = [level for level in levels if ticks[level] and _is_only(_FAILED, name)]
        no = [level for level in levels if not ticks[level] and _is_only(_PAID, name)]
        return (yes, no) if is_of_sales else ([], [])
    is_outcome = _has(_STATUS, name) or any(_has(_DONE, level) for level in levels)
    whole = [level for level in levels if is_outcome and not _has(_IN_PART, level)]
    sure, doubtful = ([v for v in whole if _has(own, v)] for own in (_FAILED, _DOUBTFUL))
    return sure, [level for level in doubtful if level not in sure]


def refunds(name: str, levels: list[str]) -> list[str]:
    """The values of this column that say that a row is a refund. A return can also be a ticket."""
    if (ticks := _ticks(levels)) is not None:
        return [level for level in levels if ticks[level] and _is_only(_REFUND_OR_RETURN, name)]
    pattern = _REFUND_OR_RETURN if any(_has(_SALE, level) for level in levels) else _REFUND
    return [level for level in levels if _has(pattern, level) and not _has(_IN_PART, level)]
