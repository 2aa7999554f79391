"""Whether a row lies in some bins of an attribute, as `Bins.codes` would decide."""

from churnsift.core.model.bins import Bins
from churnsift.core.model.cells import Run
from churnsift.core.model.formula import Effect, Levels
from churnsift.core.model.sql.categories import category_points
from churnsift.core.model.sql.dialects import Dialect, case
from churnsift.core.schema.options import TableOptions


def in_run(term: Effect, bins: Bins, run: Run, sql: Dialect, options: TableOptions) -> list[str]:
    """SQL that gives 1 if the term's attribute, in a table `t`, is in this run, and else 0."""
    value = f"t.{sql.alias(term.name)}"
    if isinstance(term, Levels):
        named = {level: float(k in run) for k, level in enumerate(bins.levels)}
        levels = dict.fromkeys(term.levels, 0.0) | named
        marks = term.replace(levels=levels, blank=float(bins.blank in run))
        return category_points(marks, value, sql, options)
    if bins.blank in run:
        tests = [f"{value} IS NULL"]
    else:
        tests = [f"{value} >= {sql.number(bins.edges[run[0] - 1])}"] if run[0] else []
        tests += [f"{value} < {sql.number(edge)}" for edge in bins.edges[run[-1] :][:1]]
    return case("", [(" AND ".join(tests) or f"{value} IS NOT NULL", "1")], ["0"])
