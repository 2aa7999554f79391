"""Wording a notice for the dashboard, which names each remedy by its control."""

from churnsift.core.base.notices import Notice, Option

CONTROLS = {
    "target": "Label column",
    "task": "Kind of label",
    "epsilon": "ε",
    "positive": "Value that means churned",
    "treatment": "Who got the offer",
    "treated": "Got it",
    "untreated": "Held back",
    "inactive_days": "Inactive days",
    "weight": "Weight of a row",
    "age": "Dates to count as ages",
    "calendar": "Dates to count as ages",
    "as_of": "The file's own date",
    "horizon": "Horizon, days",
    "sheet": "Sheet",
    "separator": "Separator",
    "encoding": "Encoding",
    "header_row": "Header row",
    "decimal": "Decimal mark",
    "date_order": "Dates",
    "missing": "Also read as blank: {}",
    "not_missing": "Never read as blank",
    "keep_rows": "Keep rows",
    "keep_case": "Keep categories apart",
    "kinds": "Kind",
    "keep": "Role: attribute",
    "drop": "Role: ignored",
    "identifier": "Role: identifier",
    "split_group": "Split: By customer",
    "split_date": "Split: By date",
    "split_column": "Split: As a column says",
    "split_rows": "Split: Row by row",
    "seed": "Seed",
    "validation_share": "Validation share",
    "test_share": "Test share",
    "loss": "Loss: {}",
    "shape": "Shape of effects",
    "rule": "A row counts as right by: {}",
    "metric": "Aim: {}",
    "price": "Price of an attribute",
    "folds": "Folds: {}",
    "scale": "Scaling: {}",
    "class_weight": "Class weights: {}",
    "max_levels": "Most levels of a category",
    "control": "Control group, %",
    "lists": "Did it work?",
    "value_column": "Customer value from",
}
ON_A_MODEL = {"suspect": "Leave the leak out", "ageing": "Count dates as ages"}  # by code


def as_control(option: Option) -> str | None:
    """The quoted label of the control that sets an option, or None if there is no control."""
    if (label := CONTROLS.get(option.name)) is None:
        return None
    value = ", ".join(option.value) if isinstance(option.value, tuple) else option.value
    return f"“{label.removesuffix(': {}') if option.value is None else label.format(value)}”"


def on_page(message: str | Notice) -> str:
    """A message's text, with its remedies named by their controls."""
    return message if isinstance(message, str) else message.worded(as_control)
