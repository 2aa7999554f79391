"""Pool the lists of several campaigns, or *waves*.

If a wave with high churn held back a larger share than the others, the pooled control group would
leave more even without an offer. So each wave's control group is weighted to stand for that wave's
treated. The effect is then the mean of the waves' own effects, by their numbers of treated.
"""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed

SAME_SHARE = 1.05  # the most by which waves' numbers of controls for each treated may differ
WEIGHTED = Notice(
    "waves",
    "The lists held back different shares, so each list's control group is weighted to stand for "
    "those who got the offer in that list.",
)


def _is_even(called: Ints, held: Ints) -> bool:
    """Whether some common share was held back in each wave, but for rounding to whole rows."""
    return bool(((held - 1) / called).max() <= SAME_SHARE * ((held + 1) / called).min())


def _check_apart(sizes: pd.DataFrame) -> None:
    """Refuse files of one group each, unless they can be taken as one wave."""
    called, held = (np.sort(rows[rows > 0]) for rows in sizes.to_numpy().T)
    is_paired = len(called) == len(held) and _is_even(called, held)
    if min(len(called), len(held)) != 1 and not is_paired:
        raise TableError(
            f"It is unclear which control group was drawn for {listed(sizes.index)}. Put each "
            "campaign's call list and its control group in one file, and leave out a campaign "
            "that had none."
        )


def wave_weights(files: pd.Series, treated: Flags) -> Floats | None:
    """The weight of each customer of the lists, or None if all waves held back the same share.

    A file with both groups is a wave. All other files together are one more.
    """
    sizes = pd.crosstab(files.to_numpy(), treated).reindex(columns=[True, False], fill_value=0)
    if len(apart := sizes[sizes.min(axis=1) == 0]):
        _check_apart(apart)
    waves = pd.factorize(files.mask(files.isin(apart.index), ""))[0]
    called, held = (np.bincount(waves[group]) for group in (treated, ~treated))
    if _is_even(called, held):
        return None
    return np.where(treated, 1.0, (called / held * held.sum() / called.sum())[waves])
