"""The area under the ROC curve, for the scores, the bootstrap and the leak screen alike."""

from typing import Any

import numpy as np


def auc_of_groups(churners: np.ndarray, stayers: np.ndarray) -> Any:
    """The AUC from the class counts at each distinct score, highest score first.

    For matrices, each column gives one AUC.
    """
    below = stayers.sum(axis=0) - stayers.cumsum(axis=0) + stayers / 2
    return (churners * below).sum(axis=0) / (churners.sum(axis=0) * stayers.sum(axis=0))
