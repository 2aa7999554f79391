"""Guess what a file of records is, and which columns name and date them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import listed
from churnsift.core.data.label_words import mentions_churn
from churnsift.core.data.names import identifier_rank, is_row_number, words
from churnsift.core.data.odd_values import without_placeholders
from churnsift.core.data.reading.cells import as_strings
from churnsift.core.data.reading.columns import WholeColumns
from churnsift.core.data.recipe import Part, Recipe
from churnsift.core.history.files import ROLES, RecordFile

SAMPLE, HEAD = 5000, 200_000
DENSE = 0.15  # of all pairs of a customer and a date, the share that snapshots hold
_START = re.compile(
    r"start|begin|join|sign ?(ed)? ?up|creat|regist|open|since|enrol|subscri|activat|acqui|"
    r"onboard|hire|alta|inicio|eintritt|seit|debut|inscri|inizio|\bfrom\b|effective|contract date"
)
_END = re.compile(r"\b(end|ended|ende|fin|leav\w*|left|terminat\w*|clos\w*|lost|last working)\b")


def date_columns(file: RecordFile) -> dict[str, pd.Series]:
    """On a sample, and with any order of day and month, which is settled later."""
    grid = file.grid
    rows = np.unique(np.linspace(0, len(grid.columns[0]) - 1, SAMPLE).astype(int))
    sample = replace(grid, columns=[column.take(rows) for column in grid.columns])
    whole = WholeColumns(sample, file.reading.replace(date_order="day-first"))
    typed = ((name, whole.get(name)) for name in grid.names)
    return {n: without_placeholders(v) for n, v in typed if v is not None and v.dtype.kind == "M"}


def _codes(file: RecordFile, name: str) -> np.ndarray:
    cells = as_strings(file.grid.cells(name)[:HEAD]).fill_null("")
    return cells.dictionary_encode().indices.to_numpy().astype(np.int64)


def customer_column(file: RecordFile, files: Sequence[RecordFile]) -> str | None:
    """By its name, by other files having it too, and by repeating less than a plan's does."""

    def merit(name: str) -> tuple[bool, int, bool, int]:
        rank, codes = identifier_rank(name), _codes(file, name)
        shared = sum(bool(other.find(name)) for other in files)
        return rank == 4, shared, 20 < codes.max() < 0.9 * len(codes), rank

    def is_a_category(name: str) -> bool:
        """As a `phone` that is iPhone or Android."""
        codes = _codes(file, name)
        return bool(identifier_rank(name) < 4 and codes.max() < min(20, len(codes) / 50))

    named = [name for name in file.grid.names if identifier_rank(name)]
    if not named and len(files) > 1:
        others = set(file.grid.names) - set(date_columns(file))
        named = [n for n in file.grid.names if n in others and all(f.find(n) for f in files)]
    named = [name for name in named if not is_row_number(name) and not is_a_category(name)]
    return max(named, key=merit, default=None)


def _ends(name: str) -> bool:
    return mentions_churn(name) or bool(_END.search(" ".join(words(name))))


def _density(file: RecordFile, date: str) -> float:
    """Zero if a customer often has several records of one date, as no snapshots do."""
    if file.customer is None:
        return 0.0
    people, days = _codes(file, file.customer), _codes(file, date)
    pairs = len(np.unique(people * (days.max() + 1) + days))
    return pairs / (people.max() + 1) / (days.max() + 1) * (pairs >= 0.9 * len(days))


def date_column(file: RecordFile, dates: dict[str, pd.Series]) -> str | None:
    names = [name for name in dates if name != file.left and dates[name].notna().mean() > 0.5]
    if file.role == "customers":  # any other date there may be of today, as the last visit is
        return next((name for name in names if _START.search(" ".join(words(name)))), None)
    if file.role == "snapshots":
        return max(names, key=lambda name: _density(file, name), default=None)
    return min(names, key=_ends, default=None)


def leaving_column(dates: dict[str, pd.Series]) -> str | None:
    names = [name for name in dates if _ends(name) and dates[name].isna().any()]
    return max(names, key=mentions_churn, default=None)


def proposed(file: RecordFile, files: Sequence[RecordFile]) -> RecordFile:
    """With every guess made, also that of its role. `files` holds it and the others."""
    file, dates = replace(file, customer=customer_column(file, files)), date_columns(file)
    people = _codes(file, file.customer) if file.customer else np.zeros(1, int)
    left = leaving_column(dates)
    filled = [name for name in dates if name != left]
    if not filled or people.max() + 1 >= 0.98 * len(people):
        file = replace(file, role="customers")
    elif max(_density(file, name) for name in filled) >= DENSE:
        file = replace(file, role="snapshots")
    else:  # a row for each subscription has a start, and mostly no end
        is_spell = left is not None and dates[left].isna().mean() > 0.3
        starts = any(_START.search(" ".join(words(name))) for name in filled)
        is_spell &= starts and not re.search("clos", " ".join(words(left or "")))
        file = replace(file, role="customers" if is_spell else "events")
    file = replace(file, left=None if file.role == "events" else left)
    return replace(file, date=date_column(file, dates))


def _keys(part: Part) -> list[str]:
    return [name for name in (part.customer, part.date, part.left) if name]


def _likeness(part: Part, file: RecordFile) -> tuple[float, float]:
    """The share of its columns that the file has, and of their names' words that agree."""
    names = [*_keys(part), *(fact.name for fact in part.facts)]
    found = sum(bool(file.find(name)) for name in names) / len(names)
    old, new = ({w for w in words(own.name) if not w.isdigit()} for own in (part, file))
    return found, len(old & new) / max(len(old | new), 1)


def placed(recipe: Recipe, files: Sequence[RecordFile], by_role: bool) -> list[RecordFile]:
    """The files in the recipe's places and order, by their columns and then their names."""
    pairs = [
        (k, file)
        for (k, part), file in product(enumerate(recipe.parts), files)
        if all(map(file.find, _keys(part))) and (part.role == file.role or not by_role)
    ]
    found: dict[int, RecordFile] = {}
    for k, file in sorted(pairs, key=lambda p: _likeness(recipe.parts[p[0]], p[1]), reverse=True):
        if k in found or file in found.values():
            continue
        own = recipe.parts[k]
        rivals = [recipe.parts[j] for j, f in pairs if f is file and j not in found]
        rivals = [part for part in rivals if part.role == own.role]
        alike = [part.name for part in rivals if _likeness(part, file) == _likeness(own, file)]
        if len(alike) > 1:
            raise TableError(
                f"{file.file} has the columns of {listed(alike)} alike, and nothing says which it "
                "is. Put one of those names in its name."
            )
        found[k] = file
    if stray := [file.file for file in files if file not in found.values()]:
        raise TableError(
            f"{listed(stray)} has no place in the recipe, which takes {wanted(recipe.parts)}. "
            "Check the file, and the names of its columns."
        )
    return [
        replace(
            found[k],
            role=part.role,
            name=part.name,
            customer=found[k].find(part.customer),
            date=found[k].find(part.date),
            left=found[k].find(part.left),
            like=part,
        )
        for k, part in enumerate(recipe.parts)
        if k in found
    ]


def wanted(parts: Sequence[Part]) -> str:
    return "; ".join(
        f"{ROLES[part.role].lower()} like {part.file}, with {listed(_keys(part))}" for part in parts
    )
