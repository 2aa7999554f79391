"""Migrate the moves of a version 1 project, which named each subject by its Python `repr`.

A move is a choice on a page, such as a cut-off, that lasts only while its subject is on view.
"""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from churnsift.core.session.choices import Move
from churnsift.core.settings import Settings

_PRICES = ("value", "contact_cost", "offer_cost", "save_rate", "capacity", "value_column")


def _parsed(text: str) -> list[Any]:
    """The items of a tuple, with a call such as `Svm(c1=0.5)` as its keywords. Nothing is run."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Call):
            return {keyword.arg: value(keyword.value) for keyword in node.keywords}
        return ast.literal_eval(node)

    tree = ast.parse(text, mode="eval").body
    return list(map(value, tree.elts)) if isinstance(tree, ast.Tuple) else []


def _fit_identity(text: str) -> dict[str, Any]:
    """A fit's identity as keywords, from the `repr` that version 1 stored."""
    method, svm, preparation, *monotone, attributes, intercept = _parsed(text)
    svm = {"epsilon": None} | svm | {"class_costs": list(svm["class_costs"])}
    fit = {"monotone": dict(monotone), "attributes": attributes, "intercept": intercept}
    return {"method": method} | svm | preparation | fit


def _migrated(name: str, subject: str, value: Any) -> Move:
    """One move of version 1, with its subject as keywords."""
    if name == "revealed":
        return Move({}, _fit_identity(value))
    if name.startswith("contacts "):
        base_rate, file, customers, prices = _parsed(subject)
        scored = {"base_rate": base_rate, "file": file, "customers": customers}
        return Move(scored | dict(zip(_PRICES, prices, strict=True)), value)
    if name == "what if":
        keys = "model", "file", "customers", "row"
        return Move(dict(zip(keys, _parsed(subject), strict=True)), value)
    if name == "presented count":
        settings, model = _parsed(subject)
        return Move(
            {"settings": Settings.checked(**json.loads(settings)).keywords, "model": model}, value
        )
    return Move({}, value)


def from_version_1(moves: Mapping[str, tuple[str, Any]]) -> dict[str, Move]:
    """The moves of a version 1 project. One that cannot be read is dropped: its subject was not on
    view, so it had no effect then either."""
    migrated = {}
    for name, (subject, value) in moves.items():
        with suppress(ValueError, SyntaxError, TypeError, KeyError, RecursionError):
            migrated[name] = _migrated(name, subject, value)
    return migrated
