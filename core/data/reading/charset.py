"""Turn text in any usual encoding into UTF-8."""

import codecs
import re

import pyarrow as pa

from churnsift.core.base.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODE_PAGES = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "cp850", "mac_roman"),
]
_SIGNS = "€£°§–—‘’“”„«»…\xa0"
_ALPHABETS = (
    *(("cp1252", x) for x in ("àâæçéèêëîïôœùûü", "áéíóúüñ¿¡ºª", "áàâãçéêíóôõúºª", "àèéìòù")),
    ("cp1252", "äöüßåæøé²³µ¥"),
    *((page, "àâäãáçéèêíîñóôöõúüß") for page in ("mac_roman", "cp850")),
    *(("cp1250", x) for x in ("ąćęłńóśźż", "áäčďéěíľňóôřšťúůýž", "áéíóöőúüű", "ăâîşţ", "čćđšž")),
    ("cp1254", "çğıİöşüâ"),
)
_FOREIGN_WORD = re.compile(rb"[A-Za-z]*[\x80-\xff][\x40-\x7b\x7d-\xff]*")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_SAMPLE = 1 << 16


def to_utf8(data: bytes, encoding: str | None, notices: list[str]) -> bytes:
    if encoding:
        data = _recode(data, encoding)
    elif wide := _wide_encoding(data):
        data = _recode(data, wide)
    elif len(_CONTROL.findall(data[:_SAMPLE])) > 2 + min(len(data), _SAMPLE) / 100:
        raise InputError("The file is not a table. Export it as CSV, Excel or Parquet.")
    elif not _is_utf8(data):
        data = _from_code_page(data, notices)
    if b"\x00" in data:  # the padding of fixed-width exports
        data = data.replace(b"\x00", b"")
    if b"\x1b" in data:
        data = _COLOUR.sub(b"", data)
    if b"\xef" in data:  # files that were joined have a byte-order mark each
        data = data.replace(codecs.BOM_UTF8, b"")
    return data.removesuffix(b"\x1a")


def _recode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(
            f"'{encoding}' is not an encoding. Give --encoding a name such as utf-8 or cp1252."
        ) from None
    except UnicodeError:
        raise InputError(
            f"The file is not valid {encoding} text. Name its encoding with --encoding, "
            "or save it as UTF-8."
        ) from None


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    try:
        pa.array([data], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _from_code_page(data: bytes, notices: list[str]) -> bytes:
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 40) if first else 0
    end = data.find(b"\n", start + 16 * _SAMPLE)
    foreign = list(dict.fromkeys(_FOREIGN_WORD.findall(data[start : max(end, 0) or None])))[:2000]
    if data.startswith(codecs.BOM_UTF8) or sum(map(_is_utf8, foreign)) >= len(foreign) / 2:
        notices.append("The file mixes UTF-8 with cp1252; both were read (--encoding sets one).")
        text = data.decode(errors="surrogateescape")
        return re.sub("[\udc80-\udcff]", _as_western, text).encode()
    encoding = _latin_page(foreign) or _detected_page(foreign)
    notices.append(f"The text was read as {encoding}. If letters look wrong, set --encoding.")
    return data.decode(encoding, errors="replace").encode()


def _as_western(escaped: re.Match[str]) -> str:
    return bytes([ord(escaped[0]) - 0xDC00]).decode("cp1252", errors="replace")


def _latin_page(foreign: list[bytes]) -> str | None:
    """Detectors are unreliable on a few accented words, which is what most tables have."""
    text = b" ".join(foreign)
    high = re.findall(rb"[\x80-\xff]+", text)
    if sum(len(run) for run in high if len(run) > 2) > sum(map(len, high)) / 4:
        return None
    used = bytes({byte for run in high for byte in run})
    western = used.decode("cp1252", errors="replace")
    for page, letters in _ALPHABETS:
        read = used.decode(page, errors="replace")
        changed = [old for old, new in zip(western, read, strict=True) if old != new]
        # One changed letter, such as ø for ř, is no reason to leave the Western page.
        telling = page == "cp1252" or len(changed) > 1 or not "".join(changed).isalpha()
        if set(read) <= set(letters + letters.upper() + _SIGNS) and telling:
            return page
    if "\ufffd" in western:
        return None
    odd = re.findall(rb"[A-Za-z][\x82-\x89\x8d\x8f\xa1-\xa9][a-z]|[\xa1-\xfe]{2}(?![a-z])", text)
    return None if len(odd) > len(high) / 2 else "cp1252"


def _detected_page(foreign: list[bytes]) -> str:
    from charset_normalizer import from_bytes  # slow to import, and seldom needed

    sample = b" ".join(foreign)
    sample = b" ".join([sample] * (1 + 400 // len(sample)))
    best = from_bytes(sample, cp_isolation=_CODE_PAGES, threshold=0.5).best()
    return best.encoding if best else "cp1252"
