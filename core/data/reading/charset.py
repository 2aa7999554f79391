"""Turn text in any usual encoding into UTF-8."""

import codecs
import re
from itertools import islice

import chardet

from churnsift.core.base.errors import FileError, OptionError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import listed

# What people save tables in, and pages that nearly equal cp1252. Others would win by chance.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp850", "mac_roman", "koi8_r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
    *("cp437", "cp1258", "iso8859-1", "iso8859-9", "iso8859-10", "iso8859-14", "iso8859-15"),
)
_ACCENTED = re.compile(rb"(?<![A-Za-z])[A-Za-z]*[\x80-\xff][\w\x80-\xff]*")


def to_utf8(data: bytes, encoding: str | None, notices: list[Notice]) -> tuple[bytes, str | None]:
    """Also gives the code page, if one was guessed."""
    if encoding:
        return _recode(data, encoding, "strict"), None
    if data.isascii():
        return data, None
    text = data.replace(b"\0", b"")  # padding, which chardet would take for a binary file
    guess = chardet.detect(
        text, max_bytes=len(text), prefer_superset=True, include_encodings=ENCODINGS
    )["encoding"]
    if guess is None:
        raise FileError("The file is not a table. Export it as CSV, Excel or Parquet.", "encoding")
    data = _recode(data, guess, "replace")
    if guess.lower().startswith("utf"):
        return data, None
    words = dict.fromkeys(word[0] for word in islice(_ACCENTED.finditer(data), 1000))
    said = f"The text was read as {guess}, a guess. Check {listed(map(bytes.decode, words))}."
    western = None if codecs.lookup(guess).name == "cp1252" else "cp1252"
    notices.append(Notice("encoding", said, Option("encoding", western)))
    return data, guess


def _recode(data: bytes, encoding: str, errors: str) -> bytes:
    try:
        return data.decode(encoding, errors).encode()
    except LookupError:
        text = f"'{encoding}' is not an encoding. Give a name such as utf-8 or cp1252."
    except UnicodeError:
        text = f"The file is not valid {encoding} text. Name its encoding, or save it as UTF-8."
    raise OptionError(text, "encoding")
