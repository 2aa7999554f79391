"""When two spellings are the same category."""

import unicodedata


def category_key(value: str) -> str:
    """Spellings that differ only in case or spacing share a key.

    >>> category_key("  Credit   CARD ")
    'credit card'
    """
    return " ".join(unicodedata.normalize("NFC", value).lower().split())
