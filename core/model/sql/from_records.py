"""One query from the raw records to today's scores, made of the definitions that `build` runs."""

from collections.abc import Mapping

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import in_words, listed
from churnsift.core.model.base import Model
from churnsift.core.model.sql.ages import given_day
from churnsift.core.model.sql.comment import comment, of_records
from churnsift.core.model.sql.dialects import DIALECTS, Dialect, find_dialect
from churnsift.core.model.sql.query import scores
from churnsift.core.model.sql.record_tables import RecordTable
from churnsift.core.model.sql.source import SourceTable
from churnsift.core.records.sources import reading_of
from churnsift.core.records.sql import calendar
from churnsift.core.records.sql.attributes import AttributeSql, attributes_of
from churnsift.core.records.sql.calendar import Relations
from churnsift.core.records.sql.rows import RowsQuery, at_calendar, full_join, where_joined
from churnsift.core.schema.names import matching
from churnsift.core.schema.recipe import Recipe

RECORD_DIALECTS = ("postgres", "duckdb")  # those in which the tests compare it with `score`
_TOMORROW = "CURRENT_DATE - DATE '1970-01-01' + 1"


def _table_names(recipe: Recipe, renamed: Mapping[str, str]) -> list[str]:
    """The name of each part's table in the database: the part's own, unless it is `renamed`."""
    names = {part.name: '"' + part.name.replace('"', '""') + '"' for part in recipe.parts}
    for asked, table in renamed.items():
        if not (matches := matching(asked, list(names))):
            raise OptionError(
                f"There are no records '{asked}'. They are {listed(names, 12)}.", "table"
            )
        names[matches[0]] = table
    return [names[part.name] for part in recipe.parts]


def _check(model: Model, sql: Dialect, attributes: list[list[AttributeSql]]) -> None:
    """Refuse a dialect, a model or a recipe for which no query can be made."""
    if sql.name not in RECORD_DIALECTS:
        titles = in_words([DIALECTS[name].title for name in RECORD_DIALECTS])
        raise OptionError(
            f"A query from records is made for {titles}, and not for {sql.title}. Choose one of "
            "those, or score a built table.",
            "dialect",
        )
    names = [attribute.name for of_part in attributes for attribute in of_part]
    if added := [name for name in model.formula.sources if name not in names]:
        raise OptionError(
            f"The model uses {listed(added)}, which its recipe does not make of the records. Score "
            "a table that has it."
        )
    asked = model.recipe.reading.get("date_order")
    for part in model.recipe.parts if asked else ():
        orders = {n: notation.get("date_order", asked) for n, notation in part.notations.items()}
        if mixed := [name for name, order in orders.items() if order != asked]:
            raise OptionError(
                f"In {part.file}, {listed(mixed)} has some dates day-first and some month-first, "
                "which a query cannot mend. Export those year-first, and fit the model again."
            )


def _files(tables: list[RecordTable]) -> Relations:
    """The relations `cs_file{k}`, each after the one that it is linked through."""
    parts, steps = [table.part for table in tables], Relations()
    places = {part.name: k for k, part in enumerate(parts)}

    def link_keys(k: int) -> list[str]:
        return [part.link.column for part in parts if part.link and places[part.link.part] == k]

    def add(k: int) -> None:
        holder = None
        if link := parts[k].link:
            add(j := places[link.part])
            key = f"key{link_keys(j).index(link.column)}"
            holder = (
                f"SELECT DISTINCT ON ({key}) {key} AS link, c, who FROM cs_file{j} "
                f"ORDER BY {key}, place DESC"
            )
        steps[f"cs_file{k}"] = "\n".join(tables[k].lines(link_keys(k), holder))

    for k in range(len(parts)):
        add(k)
    return steps


def _customer_name(recipe: Recipe, source: int, sql: Dialect) -> tuple[str, str]:
    """SQL for the customer's name as `score` spells it, and the JOIN clauses that it needs.

    `source` is the position of the part that says who the customers are.
    """
    first = next(k for k, part in enumerate(recipe.parts) if not part.link)
    places = list(dict.fromkeys([first, source]))
    spellings = "SELECT DISTINCT ON (c) c, who FROM cs_file{} ORDER BY c, place"
    joins = "".join(full_join(spellings.format(k), f"n{k}") for k in places)
    joins += where_joined()
    texts = ", ".join(sql.text.format(f"n{k}.who") for k in places)
    return f"n{first}.who" if first == source else f"COALESCE({texts})", joins


def _column(model: Model, recipe: Recipe, k: int, attribute: AttributeSql, column: str) -> str:
    """SQL for an attribute's value, from its `column`. A number that the model takes for a category
    is spelt as a file has it: 7, and not 7.0."""
    is_number = attribute.fact is None or recipe.parts[k].facts[attribute.fact].kind != "category"
    if is_number and model.formula.inputs.get(attribute.name) == "category":
        return rf"REGEXP_REPLACE(CAST({column} AS TEXT), '\.0+$', '')"
    return column


def from_records(
    model: Model,
    dialect: str,
    renamed: Mapping[str, str] | None = None,
    probability: bool = False,
    as_of: str | None = None,
) -> str:
    """The query that scores the customers of the records' last day, or of the day `as_of`.

    `renamed` maps a file's name to its table, where they differ. The rest is as for `to_sql`.
    """
    sql, recipe = find_dialect(dialect), model.recipe
    identifier, attributes = attributes_of(recipe.parts, recipe.windows)
    _check(model, sql, attributes)
    names, parts = _table_names(recipe, renamed or {}), recipe.parts
    options, is_loose = reading_of(recipe, {}), len(parts) > 1 and not recipe.has_exact_keys
    tables = [
        RecordTable(part, SourceTable(name, part.headings, sql), sql, options, is_loose)
        for part, name in zip(parts, names, strict=True)
    ]
    wanted = [[a for a in of_part if a.name in model.formula.sources] for of_part in attributes]
    query = RowsQuery(recipe, wanted, [table.among for table in tables])
    today = f"CAST({given_day(as_of, sql)} AS INTEGER)" if as_of else "last_day"
    steps = _files(tables) | {"cs_days": calendar.day_counts_sql(parts)}
    steps |= calendar.period_steps(parts, _TOMORROW)
    steps |= {"cs_calendar": calendar.look_back_sql(parts, today), **query.steps}
    steps["cs_today"] = at_calendar(query.rows(is_current=True), len(parts))
    customer, joins = _customer_name(recipe, query.customer_part, sql)
    listing = [(k, attribute) for k, of_part in enumerate(wanted) for attribute in of_part]
    columns = {a.name: _column(model, recipe, k, a, f"b{j}") for j, (k, a) in enumerate(listing)}
    columns = {model.origin.identifier or identifier: customer} | columns
    selected = ",\n  ".join(f"{value} AS {sql.alias(name)}" for name, value in columns.items())
    steps["cs_attributes"] = f"SELECT\n  {selected}\nFROM cs_today AS people{joins}"
    source = SourceTable("cs_attributes", {}, sql, is_nested=True)
    relations = ",\n".join(f"{name} AS (\n{text.strip()}\n)" for name, text in steps.items())
    lines = scores(model, sql, source, ["cs_attributes AS t"], probability, None)
    part_tables = [(part, name.strip('"')) for part, name in zip(parts, names, strict=True)]
    header = comment(model, sql, of_records(part_tables, as_of))
    return "\n".join([*header, f"WITH {relations}", *lines]) + ";\n"
