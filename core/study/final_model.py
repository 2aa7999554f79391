"""From a selection to the model that is put to work.

The attributes stay as chosen. The weights are fitted again on training and validation rows
together; probabilities and the cut-off come from out-of-fold scores on those rows. Test rows are
scored last, and change nothing, unless the user then asks for a refit on every row.
"""

from datetime import UTC, datetime
from typing import Any

from churnsift.core.base.arrays import Ints
from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.release import RELEASE
from churnsift.core.base.wording import listed
from churnsift.core.model.base import Origin
from churnsift.core.model.drift import Distribution, learn_distribution
from churnsift.core.model.formula import Effect, Formula
from churnsift.core.saved_model import SavedModel
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.study.result import Result, ageing_notices
from churnsift.core.table.table import Table


def _distribution(term: Effect, table: Table, rows: Ints) -> Distribution:
    """An attribute's distribution, without outliers, so that a later file's are flagged."""
    values = table.frame[term.name].iloc[rows]
    limits = next(column.limits for column in table.columns if column.name == term.name)
    return learn_distribution(
        term, values.clip(*limits) if limits else values, table.weights_of(rows)
    )


def cautions_on_inputs(result: Result) -> tuple[str, ...]:
    """Why the model may do worse in use than on test rows: leaks, the split, or dates."""
    cautions = []
    if result.suspects:
        cautions.append(
            f"{result.suspicion}. If that is known only {result.table.hindsight}, the model "
            "will do worse in use than on test rows."
        )
    recipe = result.table.recipe
    if recipe and (facts := [name for name in result.attributes if name in recipe.undated]):
        cautions.append(
            f"{listed(facts)} came from undated customer facts. If a value was recorded after the "
            "as-of date, the model will do worse in use than on test rows."
        )
    cautions += [n.text for n in result.table.typed_notices if n.code == "not-forward"]
    return (*cautions, *(notice.text for notice in ageing_notices(result.formula.inputs)))


def refit_caution(table: Table) -> str:
    """The caution that a model was refitted on every row after it was tested."""
    newest = ""
    if table.dated_by:
        newest = f", up to those of {table.frame[table.dated_by].max():%Y-%m-%d},"
    return (
        f"This model was refitted on all {len(table.frame):,} rows with an outcome{newest} after "
        "its test score was recorded. The test figures are those of the fit before."
    )


def shared_fields(
    result: Result, formula: Formula, known: Ints, refit_all: bool, churn_rate: float | None = None
) -> dict[str, Any]:
    """The keyword arguments that every kind of `Model` takes, except its cautions.

    `known` are the rows that `formula` was fitted on. `refit_all` says that they include the test
    rows.
    """
    table = result.table
    named = table.target, table.identifier, table.date_column
    return {
        "origin": Origin(
            name=table.name,
            rows=len(known),
            attributes=len(table.attributes),
            target=table.label,
            identifier=table.identifier,
            churn_rate=churn_rate,
            encoding=table.encoding,
            notations={c.name: c.notation for c in table.columns if c.name in named},
            horizon=table.horizon,
            dated_by=table.dated_by,
            customers=table.people(known) if table.dated_by else None,
            recipe=table.recipe,
            refitted=refit_all,
            leaks=tuple(column.name for column in table.undropped if column.role == "leak"),
            made=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            release=RELEASE,
            digest=table.digest,
        ),
        "formula": formula,
        "settings": result.settings,
        "table_options": table.options.hiding_dropped(),
        "certificate": result.selection.certificate,
        "spreads": {term.name: _distribution(term, table, known) for term in formula.terms},
    }


def keep_model(
    result: Result,
    base_rate: float | None = None,
    control: Control | None = None,
    refit_all: bool = False,
) -> SavedModel:
    """Turn a result into the model that is put to work, of whichever kind its label is."""
    if base_rate is not None:
        result.table.target_type.require("base rate", "base_rate")
    if result.selection.is_void:
        raise OptionError("The search found no model in its time. Give it longer.", "time_limit")
    load_kernels(bilevel=False)
    model = result.table.target_type.fitting.fit_model(result, control or Control(), refit_all)
    return model.with_base_rate(base_rate)
