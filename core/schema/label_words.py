"""What the name and the values of a label say, in the main European languages."""

import re

from churnsift.core.schema.names import plain, says, words

GENERIC = 2  # the `name_rank` of a name such as `target`
SAYS_CHURN = 4  # the `name_rank` of a name such as `Exited`: one word for leaving
_CHURN = re.compile(
    r"churn\w*|attrit\w*|exit(ed)?|left|leaver?|lost|cancel+(ed|ation|ado|ada|o|ou|amento|acion)?|"
    r"terminated|lapsed?|defected|unsubscribed|quit|resigned|departed|dropout|turnover|closed|"
    r"abandon\w*|baja|fuga|fugado|desercion|perdido|evasao|saiu|rotatividade|resili\w*|parti|perdu|"
    r"desabonne\w*|abwander\w*|abgewandert|(ge)?kue?ndig\w*|verloren|abbandon\w*|disdett\w*|perso|"
    r"cessato|opgezegd|opzegging|verloop|vertrokken|odejscie|odszedl|rezygnacja|avslutad|uppsagd|"
    r"отток\w*|ушел|流失|解約|이탈"
)
_STAY = re.compile(
    r"stay(ed|er|s|ing)?|retain(ed)?|retention|existing|current|activ[eoa]?|loyal|renew(ed|al)?|"
    r"remain(ed|s)?|kept|subscribed|aktiv|actif|ativ[oa]|attiv[oa]|actief|aktywny|geblieben|fidele|"
    r"reste|retenido|retido|permanece|vigente|rimasto|gebleven|bestandskunde|активен|остался"
)
_LABEL = {"target", "label", "class", "y", "outcome", "clase", "classe", "klasse", "ziel", "cible"}
_LABEL |= {"objetivo", "alvo", "etiqueta"}
_FILLER = {"is", "has", "did", "flag", "label", "value", "status", "ind", "indicator", "customer"}
_FILLER |= {"client", "cliente", "company", "bank", "the", "yn", "y", "n", "target", "binary"}
_FILLER |= {"or", "yes", "0", "1"}
_NOT_THE_OUTCOME = re.compile(
    r"score|prob\w*|pred\w*|risk|reason|date|category|rate|model|prev\w*|prior|past|before|fee"
)
_EARLIER = re.compile(r"prev\w*|prior|past|before|earlier|histor\w*|ever")
_THINGS = re.compile(r"(order|item|trip|ride|booking|appointment|call|cart|basket|ticket|lesson)s?")
_CANCELLED_THINGS = re.compile(r"(cancel+ed|abandoned) \w{3,}[^su]s$|\w{3,}[^su]s cancel+ed$")
_ACCOUNT = re.compile(r"acc(oun)?t|member(ship)?|subscri(ption|ber)|contract|service|policy|user")
_OF_A_DATE = {"date", "dt", "day", "on", "at", "of", "datum", "fecha", "data", "de", "le", "am"}
_EVERYDAY = {"leave", "left", "lost", "closed", "turnover", "parti", "perso", "baja"}
_STATUS = {"status", "state", "estado", "statut", "stato", "situacao"}
_NEGATIONS = {"no", "not", "non", "nicht", "nao", "niet", "nie", "kein", "sin", "never", "не"}
_NEGATIONS |= {"didn", "didnt", "hasn", "hasnt", "wont", "without", "ohne", "sans", "sem", "senza"}
_AVERTED = re.compile(r"\b(prevent|avoid|avert|saved|surviv)|churn free$")
_WHEN = re.compile(r"\d+|[dmqw]|(day|week|month|quarter|year)s?|in|within|after|next|last|will")
_INACTIVE = re.compile(r"(in|de|nie)(a[ck]?t?tiv\w*|actif|actief|aktywny)|former|gone")
_YES = {"yes", "y", "true", "t", "1", "ja", "j", "oui", "si", "sim", "s", "tak", "ano", "igen"}
_YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "kylla", "evet", "da"}
_YES |= {"да", "истина", "ναι", "是", "はい", "예"}
_NO = {"no", "n", "false", "f", "0", "nein", "non", "nao", "nee", "nie", "nej", "nei", "ne", "nem"}
_NO |= {"falsch", "faux", "falso", "onwaar", "falsz", "ei", "hayır", "hayir", "nu", "-1"}
_NO |= {"нет", "ложь", "οχι", "否", "いいえ", "아니오"}

# Access writes -1 for yes, and others for no.
ANSWERS = (*sorted(_YES | _NO - {"-1"}), "1.0", "0.0", "sí", "sì", "não")


def label_key(value: str) -> str:
    """One key for "Yes", " YES " and "yes.", and one for "1" and "1.0"."""
    key = " ".join(plain(value).split())
    return re.sub(r"^\+?(-?\d+)[.,]0+$", r"\1", key).strip(".!'\"") or key


def yes_or_no(key: str) -> bool | None:
    """True if a `label_key` is a word for yes, False if it is one for no, and otherwise None."""
    if key in _YES:
        return True
    return False if key in _NO else None


def meaning(text: str) -> bool | None:
    """True if the text says "churned", False if it says "stayed", and None if neither or both."""
    parts = words(text)
    if len(parts) == 1 and (joined := re.fullmatch(r"(not|non|no)(churn\w*)", parts[0])):
        parts = joined.groups()
    left = [
        k for k, word in enumerate(parts) if _CHURN.fullmatch(word) or _INACTIVE.fullmatch(word)
    ]
    stayed = [k for k, word in enumerate(parts) if _STAY.fullmatch(word)]
    if bool(left) == bool(stayed):
        return None
    # "Not churned" and "Churn_No" turn the meaning round. "Cancelled, no payment" does not.
    around = {*parts[: max(left + stayed)], parts[-1]}
    negated = bool(_NEGATIONS & around) and not {"or", "yes"} & set(parts)
    return bool(left) != negated


def mentions_churn(name: str) -> bool:
    """Whether a column's name has a word for leaving."""
    parts = words(name)
    # "Left" alone is about leaving; "Days left" is not.
    alone = sum(word not in _FILLER for word in parts) == 1
    specific = (word for word in parts if alone or word not in _EVERYDAY)
    return any(map(_CHURN.fullmatch, specific)) or "churn" in "".join(parts)


def says_churn_itself(name: str) -> bool:
    """Whether the name has a word that can only mean churn, such as "attrition".

    A word such as "cancelled" does not count, since it can be said of an order too.
    """
    return bool(re.search("churn|attrit|отток|流失", "".join(words(name))))


def is_known_beforehand(name: str) -> bool:
    """Whether the name refers to an earlier leaving, or to cancelled orders and the like.

    Such a column is known before the outcome.
    """
    parts = words(name)
    has_things = any(map(_THINGS.fullmatch, parts)) or _CANCELLED_THINGS.search(" ".join(parts))
    is_of_things = bool(has_things) and not says_churn_itself(name)
    return is_of_things or any(map(_EARLIER.fullmatch, parts))


def without_account_words(name: str) -> str:
    """The name without its words for the customer, a status or a date.

    That leaves "left" of `date_left`, "ticket" of `ticket_status`, and nothing of `account_status`.
    """
    general = _FILLER | _STATUS | _OF_A_DATE
    return " ".join(w for w in words(name) if w not in general and not _ACCOUNT.fullmatch(w))


def rank_by_values(name: str, values: list[str]) -> float:
    """How surely a column is the label, by values such as "Attrited" and "Existing".

    The scale is that of `name_rank`.
    """
    meanings = [meaning(value) for value in values]
    if True not in meanings or (False not in meanings and len(values) > 2):
        return 0
    if any(side and mentions_churn(value) for value, side in zip(values, meanings, strict=True)):
        return 2.5
    return 1 if _STATUS & set(words(name)) else 0


def name_rank(name: str) -> int:
    """How surely a column of this name is the label: 5 for `Churn`, 2 for `class`, down to 0."""
    parts = words(name)
    core = [word for word in parts if word not in _FILLER]
    if not mentions_churn(name):
        return GENERIC if _LABEL & set(parts) and set(core) <= _LABEL else 0
    if any(map(_NOT_THE_OUTCOME.fullmatch, parts)):
        return 0
    if len(core) > 1:
        return 3
    return 5 if "churn" in "".join(parts) else SAYS_CHURN


def yes_means_churn(name: str) -> bool:
    """Whether a yes in a column of this name means that the customer left.

    Under a name such as `target`, it can as well mean "renewed".
    """
    if says(_AVERTED, name):
        return False
    means_churn = meaning(name)
    return means_churn or (means_churn is None and mentions_churn(name))


def says_only_churn(name: str) -> bool:
    """Whether a label's name is one specific word, apart from filler and words about time.

    A generic name such as `target` is not. Nor is a name with a further word, which in some
    language might reverse the meaning.
    """
    return name_rank(name) != GENERIC and (
        sum(not (word in _FILLER or _WHEN.fullmatch(word)) for word in words(name)) == 1
    )
