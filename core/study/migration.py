"""Reading the table of a stored model or project as the release that stored it did.

Up to release 0.2, a table was split row by row, was not weighted, kept its dates as calendar dates,
and did not split lists. It kept probable leaks, proxies for the date and columns of mixed
currencies, took some amounts for codes, and guessed where today's reading asks. The stored options
do not say so, since those were the defaults.
"""

from collections.abc import Callable

from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Option
from churnsift.core.io.numbers import currencies_in
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind, TableOptions
from churnsift.core.table.leakage.leaks import screening_rows
from churnsift.core.table.roles.roles import LISTS, ONLY_THE_DATE
from churnsift.core.table.table import Table
from churnsift.core.table.values.numbered import category_reason

EARLIER_RELEASES = (None, "0.2.0")  # a version 1 model records none
MOST_QUESTIONS = 20


def _read_answering(
    read: Callable[[TableOptions], Table], options: TableOptions
) -> tuple[Table, TableOptions]:
    """Read the table, answering each question as the earlier release guessed.

    Returns the options with those answers too.
    """
    for _ in range(MOST_QUESTIONS):
        try:
            return read(options), options
        except Question as question:
            answers = list(question.answers.values())
            if question.option not in ("sheet", "encoding", "weight", "keep") or not answers:
                raise
            # A column of weights was an attribute, which is that question's second answer.
            options = options.applying(answers[1 if question.option == "weight" else 0])
        except TableError as error:
            # Weights with blanks were an attribute too, and probable leaks may have been the only.
            named = (fix.value for fix in error.notice.remedies if fix.name in ("keep", "drop"))
            if (columns := next(filter(None, named), None)) is None:
                raise
            options = options.applying(Option("keep", columns))
    return read(options), options


def _is_a_certain_leak(table: Table, name: str) -> bool:
    rows = screening_rows(table.split, table.strata)
    screen = table.target_type.labels.leak_screen(table.frame, table.target, table.outcomes, rows)
    finding = screen(next(c for c in table.columns if c.name == name), table.frame[name])
    return bool(finding and finding.leak and not finding.is_doubtful)


def _taken_for_codes(table: Table) -> dict[str, Kind]:
    """The amounts that were read as categories, because of a cliff in churn."""
    rows = screening_rows(table.split, table.strata)
    high = table.target_type.labels.is_high(table.outcomes[rows])
    return {
        c.name: "category"
        for c in table.attributes
        if c.kind == "number" and not matching(c.name, list(table.options.kinds))
        if not (c.notation.signs or c.notation.duration or c.notation.lag is not None)
        if category_reason(c.name, table.frame[c.name].to_numpy()[rows], high, cliffs_count=True)
    }


def earlier_options(read: Callable[[TableOptions], Table], stored: TableOptions) -> TableOptions:
    """Options with which this release reads the same table as release 0.2 did with `stored`.

    `read` reads the file with given options, and may be called several times.
    """
    table, options = _read_answering(read, stored)
    if table.customer_codes is not None and not (table.recipe or stored.split_group):
        table, options = _read_answering(read, options.replace(split_rows=True))
    if table.options.weight and not stored.weight:
        options = options.applying(Option("drop", table.options.weight))
    # Weights that went unrecognised were screened like any column, and many follow the label.
    put_back = (name for name in options.keep if name not in (*stored.keep, table.target))
    if certain := tuple(name for name in put_back if _is_a_certain_leak(table, name)):
        options = options.applying(Option("drop", certain))
    leaks = tuple(c.name for c in table.columns if c.role == "leak" and c.suspect)
    mixed = (c.name for c in table.undropped if len(currencies_in(c.notation.signs)) > 1)
    dates = (c.name for c in table.columns if c.notation.lag is not None)
    date_proxies = (c.name for c in table.columns if c.reason == ONLY_THE_DATE.reason)
    options = options.applying(Option("keep", (*leaks, *mixed, *date_proxies)))
    lists = {c.name: c.kind for c in table.columns if c.reason == LISTS.reason}
    options = options.replace(kinds=options.kinds | lists | _taken_for_codes(table))
    return options.replace(calendar=tuple(n for n in dates if not matching(n, stored.age)))
