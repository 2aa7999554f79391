"""Find the column that says who churned, and which of its values means churned."""

import numpy as np
import pandas as pd

from churnsift.core.base.errors import InputError, OptionError, Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.columns import WholeColumns
from churnsift.core.schema.label_words import (
    GENERIC,
    SAYS_CHURN,
    meaning,
    mentions_churn,
    name_rank,
    rank_by_values,
    says_churn_itself,
    says_only_churn,
    yes_means_churn,
    yes_or_no,
)
from churnsift.core.schema.names import matching, name_key
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.labels.labels import MOST_CLASSES, Label, number_columns
from churnsift.core.table.labels.target import LabelValues, Target
from churnsift.core.table.values.ages import infer_file_date
from churnsift.core.table.values.numeric import FEWEST_ROWS
from churnsift.core.table.values.odd_values import without_placeholders

AS_A_NUMBER = Option("task", "regression")
NOTICE_PERIOD = pd.Timedelta(days=92)
MOST_AHEAD = 0.05  # the share of the days of leaving that may lie further ahead than that


def read(cells: pd.Series, options: TableOptions) -> Label:
    """Read who churned from a column of words, numbers or dates."""
    is_dated = cells.dtype.kind == "M" and not options.positives
    if options.inactive_days is not None and not is_dated:
        raise OptionError(
            f"Inactive days need a column of dates as the label, and no value of it named as "
            f"churned. The label is '{cells.name}'.",
            "target",
            "inactive_days",
        )
    target_of = _target_of_dates if is_dated else _target_of_values
    target, notices = target_of(cells, options)
    return Label(target, *target.outcomes(cells, options.as_of), tuple(notices))


def _check_not_ahead(dates: pd.Series, options: TableOptions) -> None:
    """Ask about days of leaving if many are still far off: contracts may only be due then."""
    ahead = int((dates > pd.Timestamp.now() + NOTICE_PERIOD).sum())
    if ahead > MOST_AHEAD * dates.count() and not matching(name := str(dates.name), options.keep):
        text = (
            f"In {counted(ahead, 'row')}, '{name}' is months in the future. If those are only the "
            "ends of running contracts, empty those cells. Or have those customers given notice?"
        )
        as_it_is = Option("keep", (name,))
        raise Question(text, as_it_is, answers={"They have given notice": as_it_is})


def _target_of_dates(cells: pd.Series, options: TableOptions) -> tuple[Target, list[Notice]]:
    """The target for a label of dates, with a notice that states the rule."""
    target = Target.of_dates(str(cells.name), options.inactive_days)
    (churned, labelled), dates = target.outcomes(cells, options.as_of), without_placeholders(cells)
    rule = f"churned means that '{cells.name}' is {target.positive}"
    remedies = ["target", "inactive_days"]
    if options.inactive_days is not None and labelled.any():
        rule += f" on {infer_file_date(dates, options.as_of).text}"
        if not options.as_of:
            remedies.append("as_of")
    if target.is_day_of_leaving:
        _check_not_ahead(dates, options)
    if not 0 < churned.sum() < labelled.sum():
        raise TableError(
            f"With a date as the label, {rule}, and that holds for "
            f"{'every' if churned.any() else 'no'} row. If it is the day of the last activity, "
            "say after how many days a customer counts as gone.",
            "inactive_days",
        )
    text = f"The label is a date: {rule}. That holds for {counted(int(churned.sum()), 'row')}."
    if placeholders := int(cells.count() - dates.count()):
        example = cells[dates.isna()].dropna().iloc[0].date().isoformat()
        text += f" In {counted(placeholders, 'row')}, a placeholder such as {example} is a blank."
    return target, [Notice("label", text, *remedies)]


def _target_of_values(cells: pd.Series, options: TableOptions) -> tuple[Target, list[Notice]]:
    """The target for a label of words or numbers, with notices of what was guessed."""
    name, values, is_number = str(cells.name), LabelValues(cells), cells.dtype.kind == "f"
    _check_classes(name, values, is_number)
    for asked in options.positives:
        if not values.like(asked):
            raise Question(
                f"'{name}' has no value '{asked}'. Choose one of {listed(values.texts, 8)}.",
                "positive",
                tuple(values.texts),
            )
    chosen = [values.like(asked)[0] for asked in options.positives]
    guessed = chosen or [_guess_positive(name, values, is_number)]
    positives = tuple(dict.fromkeys(values.texts[i] for i in guessed))
    if not (others := [text for text in values.texts if text not in positives]):
        raise OptionError(f"Every value of '{name}' would mean churned. Leave one out.", "positive")
    notices = []
    if options.target is None or not chosen:
        verb = "mean" if len(positives) > 1 else "means"
        text = f"The label is '{name}', and {listed(positives)} {verb} churned."
        notices.append(Notice("label", text, "target", "positive"))
    if len(values.texts) > 2:
        text = f"In '{name}', these values count as staying: {listed(others)}."
        notices.append(Notice("label", text))
    sizes = values.sizes
    # The model stores these words, and a rarer one may be a note on one customer.
    stayed = tuple(text for text in others if sizes[text] >= FEWEST_ROWS)
    positive = positives if len(positives) > 1 else positives[0]
    return Target(name, positive, stayed=stayed), notices


def _check_classes(name: str, values: LabelValues, is_number: bool) -> None:
    if not values.texts:
        raise TableError(f"The label '{name}' is empty. Fill it in, or name another.", "target")
    if len(values.texts) == 1:
        blanks = " If a blank means the opposite, fill it in." if (values.codes < 0).any() else ""
        raise TableError(
            f"The label '{name}' has only one class, '{values.texts[0]}'. The table needs both "
            f"customers who churned and customers who stayed.{blanks}"
        )
    if len(values.texts) > MOST_CLASSES:
        text = f"'{name}' has {len(values.texts):,} different values, so it cannot be the label"
        advice = "Name a column with two, such as Yes and No"
        if is_number:
            text += f" that says who left. {advice}, or predict it as a number."
            raise TableError(text, "target", AS_A_NUMBER)
        raise TableError(f"{text}. {advice}.", "target")


def _few_values(column: pd.Series | None) -> LabelValues | None:
    """A column's distinct values, or None if it has too many for a label, or holds dates."""
    if column is None or column.dtype.kind == "M":
        return None
    if len(pd.unique(column.array[:200])) > MOST_CLASSES or column.nunique() > MOST_CLASSES:
        return None
    return LabelValues(column)


def _is_binary(column: pd.Series | None) -> bool:
    return (values := _few_values(column)) is not None and len(values.texts) == 2


def _rank(columns: WholeColumns, name: str) -> float:
    """How strongly a column's name, or else its words, suggest a churn label. 0 is not at all."""
    if rank := name_rank(name):
        return rank
    if not any(map(meaning, columns.words(name, 2 * MOST_CLASSES))):
        return 0
    cells = columns.get(name)
    if cells is None or cells.dtype != "category" or len(cells.cat.categories) > 6:
        return 0
    return rank_by_values(name, list(cells.cat.categories))


def guess_column(columns: WholeColumns, names: list[str], options: TableOptions) -> str:
    """Find the churn label by its name and its values, or raise a Question."""
    ranks: dict[str, float] = {}
    seen: dict[str, LabelValues] = {}
    for name in names:
        if not (rank := _rank(columns, name)) or not (values := _few_values(columns.get(name))):
            continue
        if rank != 3 or len(values.texts) <= 2:
            ranks[name], seen[name] = rank, values
    best = sorted((n for n in ranks if ranks[n] == max(ranks.values())), key=name_key)
    best = [name for name in best if len(seen[name].texts) == 2] or best
    if best and all(_same_partition(seen[best[0]], seen[name]) for name in best[1:]):
        # "Cancelled orders" beside "target" is a doubt; "Churn" beside it is not.
        rivals = [n for n in ranks if len(seen[n].texts) == 2 and n not in best]
        rivals = [n for n in rivals if not _same_partition(seen[best[0]], seen[n])]
        name = best[0]
        if ranks[name] >= SAYS_CHURN:
            return name
        if not (says_churn_itself(name) or True in map(meaning, seen[name].texts)):
            # `class` may be anything, and `cancelled_order` is no cancelled customer.
            rivals += [n for n in names if meaning(n) is False and _is_binary(columns.get(n))]
            has_label_name = ranks[name] == GENERIC or says_only_churn(name)
            if not (rivals or options.positives or has_label_name):
                raise _which_column(columns, names, best, options)
        if all(ranks.get(spec) == 1 for spec in rivals):
            return name
        best += rivals
    error = _which_column(columns, names, best, options)
    if not best and (numbers := number_columns(columns, names)):
        text = f"{error.notice.text} Or predict a number, such as {listed(numbers[:1])}."
        error.notice = Notice(error.code, text, *error.notice.remedies, AS_A_NUMBER)
        error.numbers = numbers
    raise error


def _which_column(
    columns: WholeColumns, names: list[str], likely: list[str], options: TableOptions
) -> InputError:
    """The error for an unclear label: a Question if some columns could be it."""
    # A label is most often the last column.
    typed = {name: cells for name in reversed(names) if (cells := columns.get(name)) is not None}
    few = {name: _few_values(cells) for name, cells in typed.items()}
    binary = {name: values for name, values in few.items() if values and len(values.texts) == 2}
    flags = sorted(binary, key=lambda name: not any(map(binary[name].like, options.positives)))
    dates = {
        n: without_placeholders(cells) for n, cells in typed.items() if cells.dtype.kind == "M"
    }
    ends = [name for name, cells in dates.items() if 0 < cells.count() < 0.9 * len(cells)]
    if options.inactive_days is not None:
        likely, flags, ends = [], [], list(dates)
    likely = likely or [name for name in ends if mentions_churn(name)]
    hint = ""
    if offered := [name for name in ends if name in likely or not likely]:
        rule = Target.of_dates("", options.inactive_days).positive
        hint = f" With a date such as {listed(offered, 1)}, churned means that it is {rule}."
    elif dates and not likely:
        hint = " Or name the date of the last activity, and the inactive days that mean churned."
    if choices := tuple(dict.fromkeys([*likely, *flags, *ends])):
        text = f"Which column says who churned? It could be {listed(likely or choices, 8)}.{hint}"
        remedies = ["inactive_days"] if hint else []
        return Question(text, "target", choices, *remedies)
    if len(columns.names) == 1:
        return TableError(
            f"The table has only one column, {listed(columns.names)}. It needs a churn label and "
            "attributes; if they have run together, name the separator.",
            "separator",
        )
    return TableError(
        "No column looks like a churn label with two values, such as Yes and No. Add one, or "
        f"name it.{hint} The columns are {listed(names, 12)}.",
        "target",
        *(["inactive_days"] if dates else []),
    )


def _same_partition(one: LabelValues, other: LabelValues) -> bool:
    """Whether two columns divide the rows into the same groups."""
    pairs = np.unique((one.codes + 1) * (MOST_CLASSES + 2) + other.codes + 1)
    return len(pairs) == len(np.unique(one.codes)) == len(np.unique(other.codes))


def _shares(values: LabelValues) -> str:
    total = sum((sizes := values.sizes).values())
    return ", ".join(
        f"'{text}' ({counted(count, 'row')}, {count / total:.0%})" for text, count in sizes.items()
    )


def _guess_positive(name: str, values: LabelValues, is_number: bool) -> int:
    """The position of the value that means churned. Raises a Question if that is unclear."""
    sides, answers = values.sides, [yes_or_no(key) is not None for key in values.keys]
    is_clear = says_only_churn(name)
    # Churners are seldom the majority, whose value comes first.
    trusted = not any(answers) or (yes_means_churn(name) and (is_clear or not sides[0]))
    if trusted and sides.count(True) == 1:
        is_plain_pair = len(sides) == 2 and (False in sides or not any(answers))
        if is_plain_pair or (None not in sides and "-1" not in values.keys):
            return sides.index(True)
    text = f"Which value of '{name}' means churned? It has {_shares(values)}."
    choices = tuple(values.texts)
    if len(choices) > 2 and is_number:
        raise Question(f"{text} Or predict it as a number.", "positive", choices, AS_A_NUMBER)
    remedies = ["target"] if name_rank(name) == GENERIC else []
    if len(choices) > 2:
        text += " If several do, give each of them."
    if len(choices) > 2 and sides.count(False) == 1:
        stay = choices[sides.index(False)]
        buttons = {f"All but {stay}": Option("positive", tuple(c for c in choices if c != stay))}
        buttons |= {choice: Option("positive", choice) for choice in choices if choice != stay}
        raise Question(text, "positive", choices, *remedies, answers=buttons)
    raise Question(text, "positive", choices, *remedies)
