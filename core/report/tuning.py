"""Cross-validated AUC over C1 and C2."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.evaluation.cross_validation import Trial
from churnsift.core.evaluation.grids import log_grid

MOST_COLUMNS = 18


def tuning_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """A row for each C1 and C2, with the mean AUC and the median count over the folds."""
    paths = [trial.folds[0].frontier for trial in trials]
    gains = [
        (path.steps[0].objective - path.steps[-1].objective or path.steps[0].objective)
        / (np.mean(path.rules.costs) or 1.0)
        for path in paths
    ]
    c2s = log_grid(min(gains) / 1000, max(gains) / 2, (1, 3))
    c2s = c2s[:: -(-len(c2s) // MOST_COLUMNS)]
    rows = [(trial.settings.c1, c2, *trial.at(c2)) for trial in trials for c2 in c2s]
    return pd.DataFrame(rows, columns=["c1", "c2", "auc", "count"])
