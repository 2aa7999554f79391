"""Find and read the column that says who got an offer, and who was held back.

Those who got it are the *treated*. Those who could have got it, but were held back, are the
*control group*. A file may also have rows in neither group, such as customers who were not listed.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import OptionError, Question, TableError
from churnsift.core.base.wording import listed
from churnsift.core.schema.label_words import label_key, name_rank, yes_or_no
from churnsift.core.schema.names import find_column, matching, says
from churnsift.core.schema.options import TreatmentOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.target import LabelValues

CALL = "call"  # the column of a call list
CALLED, HELD_BACK, NOT_LISTED = "yes", "control", "no"  # and its values
MOST_GROUPS = 8
_CONTROL = r"controle?|ctrl|hold ?(out|back)|held ?(out|back)|untreated|kontroll\w*|temoin"
_GROUP = r"(is |in |\w+ (?=control group))?({})( ?(group|grp|gruppe|cell|arm|flag))?"
_IS_CONTROL = re.compile(f"^{_GROUP.format(_CONTROL)}$")
_IS_TREATED = re.compile(f"^(was )?{_GROUP.format('treat(ed|ment)?')}$")
_IS_NEGATED = re.compile(r"^(no|not|non|none|nothing|without)\b")
OF_AN_OFFER = re.compile(
    r"\b(offer|campaign|call(ed)?\b|contact|treat|accept|respon|redeem|reach|answer|click|open|"
    r"discount|voucher|coupon|promo|sent\b)"
)
_OF_A_GROUP = re.compile(r"\b(group|segment|variant|version|arm|cell|test|experiment|bucket)$")


class Groups(NamedTuple):
    """The two groups of a trial, with a flag for each row."""

    column: str
    values: tuple[str, ...]  # all that the column has
    treated_value: str
    control_value: str
    treated: Flags
    control: Flags


def says_no(text: str) -> bool:
    """Whether a value says that something did not happen, as "No", "0" and "No e-mail" do."""
    return yes_or_no(label_key(text)) is False or says(_IS_NEGATED, text)


def _keys(file: FileColumns, name: str) -> set[str]:
    return {label_key(text) for text in file.text(name).dropna().unique()}


def names_a_control_group(file: FileColumns, name: str) -> bool:
    """Whether a column has a value such as `control`, or is a flag such as `is_treated`."""
    if says(_IS_CONTROL, name) or says(_IS_TREATED, name):
        answers = set(map(yes_or_no, _keys(file, name)))
        if answers and None not in answers:
            return True
    return any(says(_IS_CONTROL, text) for text in file.whole.words(name, 3 * MOST_GROUPS))


def evident_columns(file: FileColumns) -> list[str]:
    """The columns that plainly say who was treated, with a call list's own first."""
    calls = matching(CALL, file.grid.names)
    calls = [name for name in calls if _keys(file, name) <= {CALLED, HELD_BACK, NOT_LISTED}]
    others = (name for name in file.grid.names if names_a_control_group(file, name))
    return sorted(
        dict.fromkeys([*calls, *others]), key=lambda n: not names_a_control_group(file, n)
    )


def treatment_column(file: FileColumns, options: TreatmentOptions) -> str:
    """The column that the options name, or else the evident one. Otherwise this asks."""
    if options.treatment:
        return find_column(options.treatment, file.grid.names, "treatment")
    evident = evident_columns(file)
    if len(evident) == 1 or (evident and matching(CALL, evident[:1])):
        return evident[0]
    others = file.readable(name for name in file.grid.names if not name_rank(name))
    few = [name for name, cells in others.items() if 2 <= cells.nunique() <= MOST_GROUPS]
    few.sort(key=lambda name: (not says(OF_AN_OFFER, name), not says(_OF_A_GROUP, name)))
    if choices := evident or few:
        text = (
            f"Which column says who got the offer? It could be {listed(choices)}. If none does, "
            "give the call list and its control group too."
        )
        raise Question(text, "treatment", tuple(choices), "lists")
    raise TableError(
        "No column says who got the offer. Add one, or give the call list and its control group "
        "too.",
        "lists",
    )


class _Sides:
    """What each value of a treatment column says: "control", "no", or None for the treated."""

    def __init__(self, marks: pd.Series, options: TreatmentOptions) -> None:
        self.name, self.values = str(marks.name), LabelValues(marks)
        if not 0 < len(self.values.texts) <= MOST_GROUPS:
            raise TableError(
                f"'{self.name}' has {len(self.values.texts):,} different values, so it cannot say "
                "who got the offer. Name a column with a few, such as yes and control.",
                "treatment",
            )
        self.treated = self._position(options.treated, "treated")
        self.control = self._position(options.untreated, "untreated")
        if self.treated is not None and self.treated == self.control:
            raise OptionError("Both groups have the same value. Give two.", "treated", "untreated")
        if self.treated is not None and self.control is None and len(self.values.texts) == 2:
            self.control = 1 - self.treated
        self.sides = [self._side(k, text) for k, text in enumerate(self.values.texts)]

    def _position(self, text: str | None, option: str) -> int | None:
        if text is not None and not self.values.like(text):
            texts = self.values.texts
            problem = f"'{self.name}' has no value '{text}'. Choose one of {listed(texts, 8)}."
            raise Question(problem, option, tuple(texts))
        return None if text is None else self.values.like(text)[0]

    def _side(self, k: int, text: str) -> Literal["control", "no"] | None:
        if k in (self.treated, self.control):
            return "control" if k == self.control else None
        if self.control is not None and len(self.values.texts) == 2:
            return None
        answer = yes_or_no(label_key(text))
        if answer is not None and (says(_IS_CONTROL, self.name) or says_no(self.name)):
            return "control" if answer else None  # as under `is_control` or `not_called`
        return "control" if says(_IS_CONTROL, text) else "no" if says_no(text) else None

    def having(self, side: str | None) -> list[int]:
        """The positions of the values on this side."""
        return [k for k, other in enumerate(self.sides) if other == side]

    def which(self, option: Literal["treated", "untreated"], among: Sequence[int] = ()) -> Question:
        """The question of which value marks a group. By default, any value may."""
        texts = tuple(self.values.texts[k] for k in among or range(len(self.sides)))
        who = "got the offer" if option == "treated" else "were held back at random"
        text = (
            f"Which value of '{self.name}' marks those who {who}? It could be {listed(texts, 8)}."
        )
        return Question(text, option, texts)


def treated_rows(marks: pd.Series, options: TreatmentOptions) -> Flags:
    """The rows that got any offer. A blank got none."""
    sides = _Sides(marks, options)
    if len(treated := sides.having(None)) == len(sides.sides) > 1:
        raise sides.which("untreated")
    return np.isin(sides.values.codes, treated)


def read_groups(marks: pd.Series, options: TreatmentOptions) -> Groups:
    """The treated and the control group. Raises a Question if their values are unclear."""
    sides = _Sides(marks, options)
    name, texts, codes = sides.name, sides.values.texts, sides.values.codes
    if len(texts) == 1:
        raise TableError(
            f"'{name}' has only the value '{texts[0]}'. An effect is measured against a control "
            "group: give both those who got the offer, and those who were held back."
        )
    controls = sides.having("control") if sides.control is None else [sides.control]
    if not controls and matching(CALL, [name]) and (unlisted := sides.having("no")):
        text = (
            f"Nobody is '{HELD_BACK}' under '{name}', so this campaign seems to have had no "
            "control group, and its effect cannot be measured. Those who were not listed are less "
            f"likely to leave anyway. Or were those with '{texts[unlisted[0]]}' chosen at random?"
        )
        raise Question(text, "untreated", (texts[unlisted[0]],))
    if len(controls := controls or sides.having("no")) != 1:
        raise sides.which("untreated", controls)
    offers = sides.having(None) if sides.treated is None else [sides.treated]
    if len(offers) != 1:
        raise sides.which("treated", offers)
    (offer,), (control,) = offers, controls
    return Groups(
        name, tuple(texts), texts[offer], texts[control], codes == offer, codes == control
    )
