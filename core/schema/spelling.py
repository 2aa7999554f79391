"""When two spellings are the same category."""

import unicodedata


def category_key(value: str) -> str:
    """A key that is shared by spellings which differ only in case or spacing.

    >>> category_key("  Credit   CARD ")
    'credit card'
    """
    return " ".join(unicodedata.normalize("NFC", value).lower().split())
