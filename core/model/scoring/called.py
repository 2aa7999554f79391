"""Whom a campaign treated, in a file that is scored or checked."""

from churnsift.core.model.classifier import Classifier
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TreatmentOptions
from churnsift.core.table.file_columns import FileColumns
from churnsift.core.table.treatment import evident_columns, names_a_control_group, treatment_column


def campaign_column(model: Classifier, file: FileColumns, options: TreatmentOptions) -> str | None:
    """The file's column that says who was treated, or None if no campaign shows in it.

    Unless the options name it, such a column may be an ordinary fact about customers. It is taken
    as one if the model uses it, or if the model's table had it too and it has no control group.
    """
    if options.keywords:
        return treatment_column(file, options)

    def is_fact(name: str) -> bool:
        was_there = matching(name, model.columns) and not names_a_control_group(file, name)
        return bool(was_there or matching(name, model.attributes))

    return next((name for name in evident_columns(file) if not is_fact(name)), None)
