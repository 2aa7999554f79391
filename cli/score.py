"""churnsift score"""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from churnsift.cli.fit import check_output
from churnsift.cli.options import File, expands, reading_values
from churnsift.cli.output import print_line
from churnsift.core.base.errors import InputError
from churnsift.core.base.files import write_atomically
from churnsift.core.data.options import TableOptions

if TYPE_CHECKING:
    from churnsift.core.model.campaign import Economics

Model = Annotated[Path, typer.Argument(help="A model saved by fit --out.", show_default=False)]
BaseRate = Annotated[
    float | None,
    typer.Option(help="The churn rate of all customers, if the table was a balanced sample."),
]
_money = partial(typer.Option, rich_help_panel="Campaign", show_default=False)


def campaign_values(
    value: Annotated[
        float | None, _money(help="Of keeping a customer, or what to multiply the column by.")
    ] = None,
    value_column: Annotated[str | None, _money(help="Holds each customer's value.")] = None,
    contact_cost: Annotated[float | None, _money(help="Of each contact. Default 0.")] = None,
    offer_cost: Annotated[float | None, _money(help="Of an offer taken. Default 0.")] = None,
    save_rate: Annotated[float | None, _money(help="Of contacted churners. Default 0.3.")] = None,
    capacity: Annotated[int | None, _money(help="The most customers to contact.")] = None,
) -> "Economics | None":
    given: dict[str, Any] = {key: x for key, x in locals().items() if x is not None}
    if not given:
        return None
    if value is None and value_column is None:
        raise InputError(
            "A campaign needs the value of keeping a customer. Give --value or --value-column, or "
            "use --top for just the riskiest customers."
        )
    from churnsift.core.model.campaign import Economics

    return Economics(**{"value": 1.0, **given})


@expands(economics=campaign_values, reading=reading_values)
def score(
    model: Model,
    file: File,
    economics: "Economics | None",
    reading: dict[str, Any],
    out: Annotated[Path | None, typer.Option(help="Write to this CSV or .xlsx file.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only the first so many.")] = None,
    keep_order: Annotated[
        bool, typer.Option("--keep-order", help="List customers in the file's order.")
    ] = False,
    base_rate: BaseRate = None,
) -> None:
    """Rank customers with a saved model, riskiest first."""
    from churnsift.core.export.spreadsheets import to_csv, to_excel
    from churnsift.core.model.campaign import Plan
    from churnsift.core.model.saved import SavedModel
    from churnsift.core.model.scoring import score_file

    if out is not None:
        check_output(out, file)
        if out.resolve() == model.resolve():
            raise InputError(f"--out would overwrite the model '{model}'. Give another file name.")
    TableOptions.checked(**reading)  # explains a bad value
    saved = SavedModel.load(model)
    if base_rate is not None:
        saved = saved.with_base_rate(base_rate)
    scored = score_file(saved, file, economics.value_column if economics else None, **reading)
    plan = Plan(scored, economics) if economics else None
    order = (plan or scored).order
    rows = np.sort(order[:top]) if keep_order else order[:top]
    listing = (plan or scored).listing(rows)
    said = [*(f"Warning: {text}" for text in (*saved.cautions, *scored.warnings)), *scored.notices]
    said += filter(None, [scored.realised_sentence])
    if plan:
        listing.insert(5, "call", np.where(np.isin(rows, order[: plan.best]), "yes", "no"))
        said += [*plan.notices, plan.sentence(plan.best)]

    if out is None:
        sys.stdout.buffer.write(to_csv(listing, mark=False))
    else:
        excel = out.suffix.lower() == ".xlsx"
        content = to_excel({"Customers": listing}) if excel else to_csv(listing, mark=False)
        write_atomically(out, content)
        said.append(f"Wrote {len(listing):,} of {len(order):,} customers to {out}")
    with redirect_stdout(sys.stderr):
        for sentence in said:
            print_line(sentence)
