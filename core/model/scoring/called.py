"""Whom a campaign called, in a file that has the `call` column of an earlier call list."""

import numpy as np

from churnsift.core.base.arrays import Flags
from churnsift.core.model.classifier import Classifier
from churnsift.core.schema.names import matching
from churnsift.core.table.file_columns import FileColumns

CALL = "call"
CALLED, HELD_BACK, NOT_LISTED = "yes", "control", "no"  # the values of that column


def called_rows(model: Classifier, file: FileColumns) -> Flags:
    """Which of the file's rows a call list marked to be called. None are, if it has no such marks.

    A column of that name may be an ordinary fact about customers. It is taken as one if the model
    uses it, or if the model's table had it too and nobody in it is a control.
    """
    nobody = np.zeros(len(file.grid.columns[0]), bool)
    if not (names := matching(CALL, file.grid.names)) or matching(CALL, model.attributes):
        return nobody
    marks = file.text(names[0]).str.strip().str.lower()
    values = set(marks.dropna())
    is_fact = HELD_BACK not in values and matching(CALL, model.columns)
    if is_fact or not values <= {CALLED, HELD_BACK, NOT_LISTED}:
        return nobody
    return marks.isin([CALLED]).to_numpy(bool)
