"""The query: inner SELECTs read the columns, and the outer one adds up the points."""

from collections.abc import Sequence
from functools import partial
from itertools import count

from churnsift.core.model.base import Model
from churnsift.core.model.formula import Effect, Levels, Line
from churnsift.core.model.scoring.predictions import identifier_heading
from churnsift.core.model.sql.ages import age_steps
from churnsift.core.model.sql.categories import category_points, has_item
from churnsift.core.model.sql.comment import comment, of_table
from churnsift.core.model.sql.dialects import Dialect, case, find_dialect
from churnsift.core.model.sql.pairs import cell_of, pair_points, stretch_of
from churnsift.core.model.sql.selects import ScoreSelect, nested, read, select
from churnsift.core.model.sql.source import SourceTable
from churnsift.core.model.sql.values import Step, date_steps, steps
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import AS_OF

TABLE = "customers"


def _minus(value: str, amount: float, sql: Dialect) -> str:
    return f"({value} {'+' if amount < 0 else '-'} {sql.number(abs(amount))})"


def curve_branches(
    value: str, knots: Sequence[float], heights: Sequence[float], sql: Dialect
) -> list[tuple[str, str]]:
    """The CASE branches, as (condition, result), that give a curve's height at `value`.

    They stop at the last knot, so the caller supplies the ELSE.
    """
    branches = [(f"{value} <= {sql.number(knots[0])}", sql.number(heights[0]))]
    for k in range(len(knots) - 1):
        slope = (heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k])
        line = f"{sql.number(heights[k])} + {sql.number(slope)} * {_minus(value, knots[k], sql)}"
        branches.append((f"{value} <= {sql.number(knots[k + 1])}", line))
    return branches


def _points(term: Effect, sql: Dialect, options: TableOptions) -> list[str]:
    """The lines of the expression for one term's points."""
    value = f"t.{sql.alias(term.name)}"
    if isinstance(term, Levels):
        return category_points(term, value, sql, options)
    blank = sql.number(term.blank)
    if isinstance(term, Line):
        return [f"COALESCE({sql.number(term.slope)} * {_minus(value, term.mean, sql)}, {blank})"]
    branches = [(f"{value} IS NULL", blank), *curve_branches(value, term.knots, term.heights, sql)]
    return case("", branches, [sql.number(term.heights[-1])])


def _reading(
    term: Effect, source: SourceTable, sql: Dialect, options: TableOptions
) -> tuple[str, list[Step]]:
    """The term's column, and the steps that read it."""
    if item := term.notation.item:
        return source.column(item.column), [partial(has_item, item, sql=sql)]
    reading = [] if isinstance(term, Levels) else steps(term.notation, term.is_dated, sql, options)
    return source.column(term.name), list(reading)


def scores(
    model: Model,
    sql: Dialect,
    source: SourceTable,
    rows: list[str],
    probability: bool,
    as_of: str | None,
) -> list[str]:
    """The lines of the SELECT that scores `rows`: the SQL after FROM, with the alias `t`."""
    formula, options = model.formula, model.table_options
    terms, taken = formula.terms, {name.lower() for name in model.attributes}
    keys = [model.origin.identifier] if model.origin.identifier else formula.sources

    def aliased(names: Sequence[str], stem: str) -> dict[str, str]:
        spare = (sql.quote(name) for k in count(1) if (name := f"{stem}_{k}") not in taken)
        return dict(zip(names, spare, strict=False))

    aliases, places = aliased(keys, "key"), aliased([a.name for a in formula.axes], "place")
    inner = {alias: (source.column(name), list[Step]()) for name, alias in aliases.items()}
    inner |= {sql.alias(term.name): _reading(term, source, sql, options) for term in terms}
    score = [sql.as_double(sql.number(formula.intercept))]
    ages, row_day = [term for term in terms if term.is_age], None
    dated_by = next((term.notation.dated_by for term in ages if term.notation.dated_by), None)
    if dated_by and not as_of:
        row_day = aliased([dated_by], "day")[dated_by]
        notation = model.origin.notations.get(dated_by, Notation())
        inner[row_day] = source.column(dated_by), list(date_steps(notation, sql))
    rows, parts = read(inner, rows, sql), [_points(term, sql, options) for term in terms]
    layers: list[dict[str, list[str]]] = []  # further SELECTs, each with the columns it sets
    if ages:
        stems = (f"date{k}" for k in count())
        stem = next(free for free in stems if not any(name.startswith(free) for name in taken))
        spare = {term.name: f"{stem}_{k}" for k, term in enumerate(ages, 1)}
        selects, known = age_steps(ages, row_day, as_of, spare, sql)
        layers += selects
        if known:
            parts.append([f"t.{known}"])
    stretches = aliased(list(places), "stretch")
    cells = list(aliased([str(pair.names) for pair in formula.pairs], "cell").values())
    if formula.pairs:
        layers.append({places[axis.name]: _points(axis, sql, options) for axis in formula.axes})
    if formula.pairs and sql.array:
        by_axis, by_pair = {}, {}
        for pair, cell in zip(formula.pairs, cells, strict=True):
            for axis in (axes := formula.axes_of(pair)):
                by_axis[stretches[axis.name]] = stretch_of(
                    axis, pair, f"t.{places[axis.name]}", sql
                )
            by_pair[cell] = cell_of(pair, axes[1], [f"t.{stretches[name]}" for name in pair.names])
        layers += [by_axis, by_pair]
    carried = list(inner)
    for changes in layers:
        columns = {name: [f"t.{name}"] for name in carried} | changes
        rows = nested(select(columns, rows), "t", sql)
        carried = [name for name in columns if name not in stretches.values()]
    for pair, cell in zip(formula.pairs, cells, strict=True):
        at = [f"t.{places[name]}" for name in pair.names]
        parts.append(pair_points(pair, formula.axes_of(pair), at, f"t.{cell}", sql))
    for head, *rest in parts:
        score += [f"+ {head}", *(f"  {line}" for line in rest)]
    outer = {
        sql.quote(identifier_heading(name, model)): [f"t.{alias}"]
        for name, alias in aliases.items()
    }
    if probability:
        model.target_type.require("probability", "probability")
    return model.target_type.model.sql_results(
        model, ScoreSelect(outer, score, rows), sql, probability
    )


def to_sql(
    model: Model,
    dialect: str = "sqlite",
    table: str = TABLE,
    probability: bool = False,
    as_of: str | None = None,
    all_dates: bool = False,
) -> str:
    """A query that gives each row's identifier and `score`, or a number's prediction and interval.
    A model without an identifier lists its attributes instead. `as_of` is the table's own date, or
    "today". Of a built table, only the newest date's rows are scored, unless `all_dates`."""
    sql, terms = find_dialect(dialect), model.formula.terms
    notations = model.origin.notations | {term.name: term.notation for term in terms}
    used = (model.origin.identifier, *model.attributes, model.origin.dated_by)
    headings = {n: heading for n in used if n in notations and (heading := notations[n].heading)}
    source = SourceTable(table, headings, sql)
    rows = [f"{source.table} AS t"]
    if model.origin.recipe and not all_dates:
        day = source.column(AS_OF)
        rows.append(f"WHERE {day} = (SELECT MAX({day}) FROM {source.table} AS t)")
    header = comment(model, sql, of_table(model, sql, source, as_of, all_dates))
    return "\n".join([*header, *scores(model, sql, source, rows, probability, as_of)]) + ";\n"
