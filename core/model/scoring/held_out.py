"""The rows that can evaluate a model: those with a known outcome that it was not trained on."""

from dataclasses import replace

from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import listed
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.names import matching
from churnsift.core.table.load import TrainedColumns
from churnsift.core.table.values.numeric import as_numbers


def labelled(scored: RiskScores) -> RiskScores:
    """The rows of `scored` on which the model can fairly be evaluated. Each has a known outcome.

    In the model's own table, that is all such rows, with their out-of-fold scores. In another file
    with dated rows, it is only those later than the model's table. Customers whom a campaign called
    are left out. Raises a TableError if the file cannot evaluate the model, say because it repeats
    the training rows.
    """
    model, origin = scored.model, scored.model.origin
    if scored.label_question:
        raise scored.label_question
    if scored.outcomes is None:
        raise TableError(
            f"The file has no outcomes in a column '{origin.target.column}'. Add that column, with "
            "who has left since."
        )
    known = scored.known
    if scored.is_model_table:  # a sample's outcomes are not those of the customer base
        return replace(scored, model=model.with_base_rate(None), is_out_of_fold=True).rows(known)
    if (until := model.baseline and model.baseline.until) and matching(until[0], scored.columns):
        days = as_numbers(
            scored.column(until[0], TrainedColumns({until[0]: "date"}, {}, origin.notations))
        )
        known = known & (days > until[1])
        if not known.any():
            raise TableError(
                "No row with an outcome is later than those of the model's own table. Check it "
                "once the horizon of a newer date has passed."
            )
    elif scored.repeats_training_rows:
        raise TableError(
            "Many of these leavers are the model's own customers, or copies of them. It was fitted "
            "on their outcomes, so they cannot tell whether it still holds. Give it a later file, "
            "without those who had left before."
        )
    if not (known := known & ~scored.called).any() and scored.called.any():
        raise TableError(
            "Everybody with an outcome was called, which changes who leaves. Add the control "
            "group, and the customers who were not on the list."
        )
    if not 0 < scored.left[known].sum() < known.sum():
        raise TableError(
            f"The file needs both customers who left and customers who stayed. In the model's "
            f"'{origin.target.column}', {listed(origin.target.positives)} means churned."
        )
    if (rows := scored.rows(known)).is_premature:
        raise TableError(
            f"Only {int(rows.left.sum())} of {len(rows.frame):,} have left, where the model "
            f"expects about {rows.probabilities.sum():,.0f}, so the outcomes seem not to be in "
            "yet. Check it when the period has ended, or give the churn rate of all customers.",
            "base_rate",
        )
    return rows
