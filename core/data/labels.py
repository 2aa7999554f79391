"""Find the label, and which of its values means churned."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import InputError, Question, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.data.label_words import (
    SAYS_CHURN,
    answer,
    label_key,
    meaning,
    name_rank,
    rank_by_values,
)
from churnsift.core.data.names import find_column, name_key
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.blanks import BLANK_IN_NUMBERS
from churnsift.core.data.reading.frames import cell_text

_MOST_VALUES = 20
_UNKNOWN = BLANK_IN_NUMBERS - {"none", "-"}


@dataclass(frozen=True)
class Target:
    """What is predicted: whether `column` says `positive`."""

    column: str
    positive: str

    def outcomes(self, cells: pd.Series) -> tuple[Flags, Flags]:
        """Which rows churned and which have a label. "Yes", "TRUE" and 1 are the same answer."""
        values, positive = _Values(cells), self.positive
        chosen = values.like(positive)
        if not chosen:
            sides = _sides(values)
            if None not in sides and (answer(label_key(positive)) or meaning(positive)):
                chosen = [i for i, side in enumerate(sides) if side]
            if not chosen and len(values.texts) > 1:  # other words altogether: nothing can be said
                return np.zeros(len(cells), bool), np.zeros(len(cells), bool)
        return np.isin(values.codes, chosen), values.codes >= 0


@dataclass(frozen=True, eq=False)
class Label:
    target: Target
    churned: Flags
    known: Flags
    notices: tuple[Notice, ...]


class _Values:
    """A column's distinct values, commonest first, with one entry for all spellings of each."""

    def __init__(self, column: pd.Series) -> None:
        codes, distinct = pd.factorize(column)
        counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
        texts = [cell_text(value).strip() for value in distinct]
        self.texts: list[str] = []
        position: dict[object, int] = {}
        recode = np.full(len(texts) + 1, -1)
        for i in np.argsort(-counts, kind="stable").tolist():
            if texts[i].lower() not in _UNKNOWN:
                recode[i] = position.setdefault(_identity(texts[i]), len(position))
                if len(position) > len(self.texts):
                    self.texts.append(texts[i])
        self.codes: Ints = recode[codes]
        self.keys = [label_key(text) for text in self.texts]

    def like(self, text: str) -> list[int]:
        return [i for i, own in enumerate(self.texts) if _identity(own) == _identity(text)]


def _identity(text: str) -> object:
    key = label_key(text)
    return key if key == "-1" or answer(key) is None else answer(key)


def find_label(frame: pd.DataFrame, options: TableOptions, taken: set[str]) -> Label:
    """`taken` holds the columns that options have given another job."""
    names = list(frame.columns)
    if options.target is None:
        name = _guess_target(frame, [n for n in names if n not in taken], options.positive)
    else:
        name = find_column(options.target, names, "target")
    values = _Values(frame[name])
    _check_classes(name, values)
    if options.positive is None:
        chosen = _guess_positive(name, values)
    elif not (chosen := values.like(options.positive)):
        raise Question(
            f"'{name}' has no value '{options.positive}'. Choose one of {listed(values.texts, 8)}.",
            "positive",
            tuple(values.texts),
        )
    positive, known = values.texts[chosen[0]], values.codes >= 0
    notices = []
    if options.target is None or options.positive is None:
        text = f"The label is '{name}', and '{positive}' means churned."
        notices.append(Notice("label", text, "target", "positive"))
    if len(values.texts) > 2:
        others = listed(text for i, text in enumerate(values.texts) if i not in chosen)
        notices.append(Notice("label", f"In '{name}', these values count as staying: {others}."))
    if unlabelled := int((~known).sum()):
        text = f"Set aside {counted(unlabelled, 'row')} with no value in '{name}'."
        notices.append(Notice("unlabelled-rows", text))
    return Label(Target(name, positive), values.codes == chosen[0], known, tuple(notices))


def _check_classes(name: str, values: _Values) -> None:
    if not values.texts:
        raise TableError(f"The label '{name}' is empty. Fill it in, or name another.", "target")
    if len(values.texts) == 1:
        blanks = " If a blank means the opposite, fill it in." if (values.codes < 0).any() else ""
        raise TableError(
            f"The label '{name}' has only one class, '{values.texts[0]}'. The table needs both "
            f"customers who churned and customers who stayed.{blanks}"
        )
    if len(values.texts) > _MOST_VALUES:
        raise TableError(
            f"'{name}' has {len(values.texts):,} different values, so it cannot be the label. "
            "Name a column with two, such as Yes and No.",
            "target",
        )


def _few_values(column: pd.Series) -> _Values | None:
    if len(pd.unique(column.array[:200])) > _MOST_VALUES or column.nunique() > _MOST_VALUES:
        return None
    return _Values(column)


def _guess_target(frame: pd.DataFrame, names: list[str], positive: str | None) -> str:
    ranks: dict[str, float] = {}
    seen: dict[str, _Values] = {}
    for name, dtype in frame.dtypes[names].items():
        rank: float = name_rank(name)
        if not rank and isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) <= 6:
            rank = rank_by_values(name, list(dtype.categories))
        if not rank or (values := _few_values(frame[name])) is None:
            continue
        if rank == 3 and len(values.texts) > 2:
            continue
        ranks[name], seen[name] = rank, values
    best = sorted((n for n in ranks if ranks[n] == max(ranks.values())), key=name_key)
    best = [name for name in best if len(seen[name].texts) == 2] or best
    if best and all(_same_partition(seen[best[0]], seen[name]) for name in best[1:]):
        # "Cancelled orders" beside "target" is a doubt; "Churn" beside it is not.
        rivals = [n for n in ranks if len(seen[n].texts) == 2 and n not in best]
        rivals = [n for n in rivals if not _same_partition(seen[best[0]], seen[n])]
        if ranks[best[0]] >= SAYS_CHURN or all(ranks[name] == 1 for name in rivals):
            return best[0]
        best += rivals
    raise _which_column(frame, names, best, positive)


def _which_column(
    frame: pd.DataFrame, names: list[str], likely: list[str], positive: str | None
) -> InputError:
    binary = [
        name
        for name in reversed(names)  # a label is most often the last column
        if (values := _few_values(frame[name])) and len(values.texts) == 2
    ]
    if positive is not None:
        binary.sort(key=lambda name: not _Values(frame[name]).like(positive))
    if choices := tuple(dict.fromkeys([*likely, *binary])):
        return Question(
            f"Which column says who churned? It could be {listed(likely or choices, 8)}.",
            "target",
            choices,
        )
    if len(frame.columns) == 1:
        return TableError(
            f"The table has only one column, {listed(frame.columns)}. It needs a churn label and "
            "attributes; if they have run together, name the separator.",
            "separator",
        )
    return TableError(
        "No column looks like a churn label with two values, such as Yes and No. Add one, or "
        f"name it. The columns are {listed(names, 12)}.",
        "target",
    )


def _same_partition(one: _Values, other: _Values) -> bool:
    pairs = np.unique((one.codes + 1) * (_MOST_VALUES + 2) + other.codes + 1)
    return len(pairs) == len(np.unique(one.codes)) == len(np.unique(other.codes))


def _sides(values: _Values) -> list[bool | None]:
    """For each value: churned, stayed or unknown, if a yes means churned."""
    return [
        meaning(text) if answer(key) is None else answer(key)
        for text, key in zip(values.texts, values.keys, strict=True)
    ]


def _guess_positive(name: str, values: _Values) -> list[int]:
    sides = _sides(values)
    answers = [answer(key) is not None for key in values.keys]
    # Under "Active" or "Retained", a yes is no churner; which is meant is worth a question.
    trusted = not any(answers) or meaning(name) is not False
    if trusted and len(sides) == 2:
        if set(sides) == {True, False}:
            return [sides.index(True)]
        if not any(answers) and sides.count(True) == 1:
            return [sides.index(True)]
    if trusted and None not in sides and sides.count(True) == 1 and "-1" not in values.keys:
        return [sides.index(True)]
    counts = np.bincount(values.codes[values.codes >= 0])
    shown = ", ".join(
        f"'{t}' ({counted(int(c), 'row')})" for t, c in zip(values.texts, counts, strict=True)
    )
    raise Question(
        f"Which value of '{name}' means churned? It has {shown}.",
        "positive",
        tuple(values.texts),
    )
