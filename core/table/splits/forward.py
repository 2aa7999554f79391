"""What a recipe says of its table: the label, the identifier, and a split that runs forward."""

from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.grid import Grid
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import AS_OF, CHURNED
from churnsift.core.table.labels.labels import find_label
from churnsift.core.table.splits.splits import make_split

FIRST_OF_MONTH = Notice(
    "first-of-month",
    "The snapshots are dated the first of the month. If each describes the month that follows, "
    "the attributes hold the future: build the table with them counted at the month's end.",
)


def with_recipe(grid: Grid, options: TableOptions, notices: list[Notice]) -> TableOptions:
    """Complete the options for a table that was built from records. Appends to `notices`.

    The user's options stay, except that the gap between parts is never less than the label's
    horizon.
    """
    if (recipe := grid.recipe) is None:
        return options
    labels = options.target_type.labels
    if CHURNED in grid.names:
        options = labels.with_built_label(options)
    if not matching(recipe.identifier, [*options.keep, *options.drop]):
        options = options.replace(identifier=options.identifier or recipe.identifier)
    forward = options.replace(
        split_date=options.split_date or AS_OF, horizon=max(options.horizon or 0, recipe.horizon)
    )
    if options.split_date:
        return forward
    whole = WholeColumns(grid, options)
    if options.target == CHURNED and whole[CHURNED].isna().all():
        raise TableError(
            f"No row has an outcome yet: every as-of date is within {recipe.horizon} days of the "
            "records' end. Build the table with earlier dates or a shorter horizon."
        )
    label = find_label(whole, options, set())
    dates = whole[AS_OF][label.labelled].reset_index(drop=True)
    has_snapshots = any(part.role == "snapshots" for part in recipe.parts)
    if has_snapshots and dates.nunique() > 1 and (dates.dt.day == 1).all():
        notices.append(FIRST_OF_MONTH)
    if not (options.split_column or options.split_group):
        strata = labels.strata(label.outcomes[label.labelled])
        try:
            make_split(strata, forward, None, dates, None, [])
            return forward
        except TableError:
            options = options.replace(split_group=recipe.identifier)
    text = (
        f"These scores do not show that the model holds in a later period. A split by date needs "
        f"three finished as-of dates with outcomes, {recipe.horizon} days apart; the table has "
        f"{counted(dates.nunique(), 'date')}, and is split "
        f"{'as a column says' if options.split_column else 'by customer'}."
    )
    notices.append(Notice("not-forward", text))
    if matching(AS_OF, [*options.keep, *options.drop]) or dates.nunique() == 1:
        return options
    return options.replace(drop=(*options.drop, AS_OF))
