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
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.grid import Grid
from churnsift.core.schema.label_words import label_key, name_rank, yes_or_no
from churnsift.core.schema.names import find_column, matching, says, words
from churnsift.core.schema.options import TableOptions, TreatmentOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.labels.target import LabelValues

CALL = "call"  # the column of a call list
CALLED, HELD_BACK, NOT_LISTED = "yes", "control", "no"  # and its values
UPLIFT_COLUMN = "uplift"  # which a list by uplift has in place of the probability
BLANK = "(no mark)"  # stands for the blanks of a column that has only one other value
MOST_GROUPS = 8
_CONTROL = r"controle?|ctrl|hold ?(out|back)|held ?(out|back)|untreated|kontroll\w*|temoin"
_GROUP = r"(is |in |\w+ (?=control group))?({})( ?(group|grp|gruppe|cell|arm|flag))?"
_IS_CONTROL = re.compile(f"^{_GROUP.format(_CONTROL)}$")
_IS_TREATED = re.compile(f"^(was )?{_GROUP.format('treat(ed|ment)?')}$")
_IS_NEGATED = re.compile(r"^(no|not|non|none|nothing|without)\b")
_IS_CONTACTED = re.compile(r"^(is |was )?(called|contacted|offered|targeted)( flag)?$")
_IS_WITHHELD = re.compile(r"\b(exclu|suppress|withh|skipped|(no|not|non) |opt(ed)? out|un\w+ed\b)")
_IS_A_RESPONSE = re.compile(r"\b(accept|respon|redeem|reached|answered|click|opened|took|taken)")
OF_AN_OFFER = re.compile(
    rf"{_IS_A_RESPONSE.pattern}|\b(offer|campaign|call(ed|er)?\b|contact|treat|discount|voucher|"
    r"coupon|promo|sent\b|agent|attempt|outcome|disposition|notes?\b|channel)"
)
_OF_A_GROUP = re.compile(r"\b(group|segment|variant|version|arm|cell|test|experiment|bucket)$")
# A flag's name is read without these words, and must then have only words for the offer.
_FILLER = re.compile(
    r"[a-z]|\d+|is|was|got|has|had|in|an|the|or|yes|no|yn|flag|ind|received|given|made"
)
_THE_OFFER = re.compile(
    r"(offer|call|contact|target|treat|discount|e?mail|text|messag|phon|expos|nudg)(e|ed|ment)?|"
    r"campaign|voucher|coupon|promo(tion)?|incentive|intervention|outreach|sent|sms|test|"
    r"experiment|variant|arm"
)
_KIND_OF_OFFER = re.compile(
    r"retention|win|back|winback|loyalty|marketing|save|special|renewal|churn|new|bonus|gift|"
    r"reminder|direct|outbound|push|spring|summer|autumn|winter"
)
_OF_CONTROL = re.compile(_CONTROL)


class Groups(NamedTuple):
    """The two groups of a trial, with a flag for each row."""

    column: str
    values: tuple[str, ...]  # all that the column has
    treated_values: tuple[str, ...]
    control_value: str
    treated: Flags
    control: Flags

    @property
    def is_declared(self) -> bool:
        """Whether the file itself calls one group a control group."""
        return says(_IS_CONTROL, self.control_value) or says(_IS_CONTROL, self.column)

    @property
    def sentence(self) -> str:
        """How the column was read, and how many rows are in neither group."""
        text = (
            f"Under '{self.column}', {listed(self.treated_values)} got the offer, and "
            f"'{self.control_value}' was held back."
        )
        others = int((~self.treated & ~self.control).sum())
        return f"{text} Set aside {counted(others, 'row')} in neither group." if others else text


def says_no(text: str) -> bool:
    """Whether a value says that something did not happen, as "No", "0" and "No e-mail" do."""
    is_no = yes_or_no(label_key(text)) is False
    return is_no or text in ("-", BLANK) or says(_IS_NEGATED, text)


def _is_unlisted(text: str) -> bool:
    key = label_key(text)
    return yes_or_no(key) is False or key in ("not listed", "unlisted", "skip", "-", BLANK)


def _keys(file: FileColumns, name: str) -> set[str]:
    return {label_key(text) for text in file.text(name).dropna().unique()}


def _are_flags(keys: set[str]) -> bool:
    """Whether these are only words for yes and no, or an x among blanks."""
    return bool(keys) and (keys == {"x"} or None not in map(yes_or_no, keys))


def _is_a_flag(file: FileColumns, name: str) -> bool:
    return _are_flags(_keys(file, name))


def _yes_means_treated(name: str) -> bool:
    """Whether a flag's name plainly speaks of getting the offer.

    Any other name may be an abbreviation for the control group, a negation, or another language.

    >>> [_yes_means_treated(n) for n in ("got_winback_offer", "test_group", "cg", "ho_campaign")]
    [True, True, False, False]
    """
    parts = [word for word in words(name) if not _FILLER.fullmatch(word) and word != "group"]
    if not parts:
        return name.lower() in ("group", "t", "w")  # by convention, 1 is then the treated
    *qualifiers, subject = parts
    are_known = all(_THE_OFFER.fullmatch(w) or _KIND_OF_OFFER.fullmatch(w) for w in qualifiers)
    return are_known and bool(_THE_OFFER.fullmatch(subject))


def names_a_control_group(file: FileColumns, name: str) -> bool:
    """Whether a column has a value such as `control`, or is a flag such as `is_treated`."""
    if (says(_IS_CONTROL, name) or says(_IS_TREATED, name)) and _is_a_flag(file, name):
        return True
    return any(says(_IS_CONTROL, text) for text in file.whole.words(name, 3 * MOST_GROUPS))


def is_of_a_trial(values: pd.Series) -> bool:
    """Whether a category plainly says who got an offer: it has a value such as `control`, and its
    name or its other values leave no doubt. A plan may be called Control too."""
    name, levels = str(values.name), values.cat.categories
    others = [level for level in levels if not says(_IS_CONTROL, level)]
    if not 0 < len(others) < len(levels) <= MOST_GROUPS:
        return False
    are_plain = all(
        says(_IS_TREATED, text) or yes_or_no(label_key(text)) is not None for text in others
    )
    return are_plain or says(_OF_A_GROUP, name) or says(OF_AN_OFFER, name)


def evident_columns(file: FileColumns) -> list[str]:
    """The columns that plainly say who was treated. Those with a control group come first."""
    calls = matching(CALL, file.grid.names)
    calls = [name for name in calls if _keys(file, name) <= {CALLED, HELD_BACK, NOT_LISTED}]
    trials = [name for name in file.grid.names if names_a_control_group(file, name)]
    flags = [n for n in file.grid.names if says(_IS_CONTACTED, n) and _is_a_flag(file, n)]
    return list(
        dict.fromkeys([*sorted(trials, key=lambda name: name not in calls), *calls, *flags])
    )


def treatment_column(file: FileColumns, options: TreatmentOptions) -> str:
    """The column that the options name, or else the evident one. Otherwise this asks."""
    if options.treatment:
        return find_column(options.treatment, file.grid.names, "treatment")
    evident = evident_columns(file)
    if sum(names_a_control_group(file, name) for name in evident) == 1 or matching(
        CALL, evident[:1]
    ):
        return evident[0]
    others = file.readable(
        n for n in file.grid.names if not (name_rank(n) or says(_IS_A_RESPONSE, n))
    )
    few = [name for name, cells in others.items() if 1 < cells.nunique(False) <= MOST_GROUPS]
    few.sort(key=lambda name: (not says(OF_AN_OFFER, name), not says(_OF_A_GROUP, name)))
    if choices := evident or few:
        text = (
            "Which column says who got the offer, and who was held back at random? It could be "
            f"{listed(choices)}. If none does, give the call list and its control group too."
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
        marks = marks.fillna(BLANK) if marks.nunique() == 1 else marks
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
        answer = {BLANK: False, "x": True, "X": True}.get(text, yes_or_no(label_key(text)))
        is_withheld = says(_IS_WITHHELD, self.name) and not says(_OF_CONTROL, self.name)
        if answer is not None and (says(_IS_CONTROL, self.name) or is_withheld):
            return "control" if answer else None  # as under `is_control` or `not_called`
        is_flag = _are_flags({label_key(other) for other in self.values.texts if other != BLANK})
        if is_flag and len(self.values.texts) > 1 and not _yes_means_treated(self.name):
            return None  # for both values, so that the user is asked
        return "control" if says(_IS_CONTROL, text) else "no" if says_no(text) else None

    def having(self, side: str | None) -> list[int]:
        """The positions of the values on this side."""
        return [k for k, other in enumerate(self.sides) if other == side]

    def which(self, option: Literal["treated", "untreated"], among: Sequence[int] = ()) -> Question:
        """The question of which value marks a group. By default, any value may."""
        texts = tuple(self.values.texts[k] for k in among or range(len(self.sides)))
        who = "got the offer" if option == "treated" else "were held back at random"
        rows = self.values.sizes
        sizes = (f"{listed([text])} ({counted(rows[text], 'row')})" for text in texts)
        text = f"Which value of '{self.name}' marks those who {who}? It has {', '.join(sizes)}."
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
    if says(_IS_A_RESPONSE, name):
        raise TableError(
            f"'{name}' says who responded, and customers choose that themselves. Name the column "
            "that says who was meant to get the offer, reached or not.",
            "treatment",
        )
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
    (control,) = controls
    offers = sides.having(None) if sides.treated is None else [sides.treated]
    if sides.treated is None and matching(CALL, [name]):
        # Callers note outcomes here, such as "no answer". Those customers were listed all the same.
        unlisted = [k for k, text in enumerate(texts) if _is_unlisted(text)]
        offers = [k for k, text in enumerate(texts) if k not in (control, *unlisted)]
    elif len(offers) > 1:
        raise sides.which("treated", offers)
    if not offers:
        raise sides.which("treated")
    offered = tuple(texts[k] for k in offers)
    treated = np.isin(codes, offers)
    return Groups(name, tuple(texts), offered, texts[control], treated, codes == control)


def groups_of(grid: Grid, options: TableOptions) -> Groups:
    """The groups of a table to fit. Raises a Question unless the options name their column."""
    name = treatment_column(file := FileColumns(grid, options), options)
    if options.treatment is None:  # a model must record it
        raise Question(f"Does '{name}' say who got the offer?", "treatment", (name,))
    return read_groups(file.text(name), options)
