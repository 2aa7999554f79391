"""The core's messages name command-line options. On a page they should name the controls."""

import re

CONTROLS = {
    "target": "Label column",
    "positive": "Value that means churned",
    "sheet": "Sheet",
    "separator": "Separator",
    "encoding": "Encoding",
    "header-row": "Header row",
    "decimal": "Decimal mark",
    "date-order": "Dates",
    "missing": "Also read as blank",
    "not-missing": "Never read as blank",
    "keep-rows": "Keep rows",
    "keep-case": "Keep categories apart",
    "kind": "Kind",
    "keep": "Role: attribute",
    "drop": "Role: ignored",
    "identifier": "Role: identifier",
    "split-group": "Split: By customer",
    "split-date": "Split: By date",
    "split-column": "Split: As a column says",
    "seed": "Seed",
    "validation-share": "Validation share",
    "test-share": "Test share",
}
_QUOTED_OR_FLAG = re.compile(r"(?<!\w)'[^']*'|--([a-z]+(?:-[a-z]+)*)")


def as_controls(text: str) -> str:
    """A flag inside a quoted name of the user's is left alone."""
    return _QUOTED_OR_FLAG.sub(lambda m: f"“{CONTROLS[m[1]]}”" if m[1] in CONTROLS else m[0], text)
