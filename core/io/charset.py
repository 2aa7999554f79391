"""Turn text into UTF-8. Unicode and Western Windows text are read, and any other is asked about."""

import codecs
import re
from contextlib import suppress
from itertools import islice

import chardet

from churnsift.core.base.errors import FileError, OptionError, Question
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import listed

WESTERN = "cp1252"
# Any further code page in this list would win on some Western files by chance.
_DETECTED = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(WESTERN, "gb18030", "cp932"),
)
_OFFERED = (
    *(WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8_r"),
    *("cp866", "cp850", "mac_roman", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*[\x80-\xff][A-Za-z\x80-\xff]*")
# Any bytes decode as Western text. But no Western word is all accents and signs, as Ìîñêâà is, or
# has a sign or a capital among its letters, as Wroc³aw and GenŠve have.
_NOT_WESTERN = re.compile(
    r"^[^\sA-Za-z€£¥«»‘’“”„–—…°]{2,}$|\ufffd|[£¥][A-Za-zÀ-ÿ]{2}|[a-z][ŠŽŸ]|"
    r"[A-Za-zÀ-ÿ][¡-¦¨©¬¯±-³¶¸¹¼-¿†‡‰ˆ˜”„][A-Za-z]"
)
# Other Latin code pages give plausible Western words, so ask if one is this many times likelier.
_LATIN_ODDS = {"cp1250": 4.0, "cp1254": 1.2}


def to_utf8(data: bytes, encoding: str | None, notices: list[Notice]) -> tuple[bytes, str | None]:
    """The text as UTF-8, and its code page if that was guessed."""
    if encoding:
        return _recode(data, encoding, "strict"), None
    if data.isascii() and b"\0" not in data:
        return data, None
    guess = chardet.detect(
        data, max_bytes=len(data), prefer_superset=True, include_encodings=_DETECTED
    )["encoding"]
    if guess is None:
        raise FileError("The file is not a table. Export it as CSV, Excel or Parquet.", "encoding")
    if (guess := codecs.lookup(guess).name).startswith("utf"):
        return _recode(data, guess, "replace"), None
    if not (words := list(dict.fromkeys(word[0] for word in islice(_WORD.finditer(data), 5000)))):
        return data, None
    western, scores = [word.decode(WESTERN, "replace") for word in words], _confidences(words)
    is_garbled = 10 * sum(bool(_NOT_WESTERN.search(word)) for word in western) > len(words)
    is_latin = any(scores[page] > odds * scores[WESTERN] > 0 for page, odds in _LATIN_ODDS.items())
    if guess != WESTERN or is_garbled or is_latin:
        raise _which_code_page(data, words[0], sorted(scores, key=lambda page: -scores[page]))
    text = f"The text was read as Western European, as in {listed(western, 3)}."
    notices.append(Notice("encoding", text, "encoding"))
    return _recode(data, WESTERN, "replace"), WESTERN


def _confidences(words: list[bytes]) -> dict[str, float]:
    """chardet's confidence in each code page, for the words that are not ASCII.

    On the whole table, the ASCII text would drown them out.
    """
    ranked = chardet.detect_all(
        b" ".join(words * 3), True, prefer_superset=True, include_encodings=_OFFERED
    )
    scores = {codecs.lookup(hit["encoding"] or "ascii").name: hit["confidence"] for hit in ranked}
    return {page: scores.get(codecs.lookup(page).name, 0.0) for page in _OFFERED}


def _which_code_page(data: bytes, first_word: bytes, pages: list[str]) -> Question:
    """The question of which code page is right, showing the same words as each would read them."""
    start, samples = data.rfind(b"\n", 0, data.find(first_word)) + 1, dict[str, str]()
    for page in pages:
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(page)().decode(data[start : start + 100_000])
            shown = dict.fromkeys(re.findall(r"[A-Za-z]*[^\x00-\x7f][^\x00-@]*", text))
            samples.setdefault(", ".join(word[:20] for word in islice(shown, 3)), page)
    likely = "; ".join(f"{page} gives '{sample}'" for sample, page in islice(samples.items(), 2))
    return Question(
        f"The file does not say how its letters are encoded. Which reading is right? {likely}. "
        "Choose that encoding or another, or save the file as UTF-8.",
        "encoding",
        tuple(samples.values()),
        answers={
            f"{sample} ({page})": Option("encoding", page) for sample, page in samples.items()
        },
    )


def _recode(data: bytes, encoding: str, errors: str) -> bytes:
    try:
        return data.decode(encoding, errors).encode()
    except LookupError:
        text = f"'{encoding}' is not an encoding. Give a name such as utf-8 or cp1252."
    except UnicodeError:
        text = f"The file is not valid {encoding} text. Name its encoding, or save it as UTF-8."
    raise OptionError(text, "encoding")
