"""Pool the lists of several campaigns, or *waves*.

If a wave with high churn held back a larger share than the others, the pooled control group would
leave more even without an offer. So each wave's control group is weighted to stand for that wave's
treated. The effect is then the mean of the waves' own effects, by their numbers of treated.
"""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import listed

SAME_SHARE = 1.05  # the most by which waves' numbers of controls for each treated may differ
MOST_REPEATED = 0.01  # the share of one wave's ranks that may repeat
WEIGHTED = Notice(
    "waves",
    "The lists held back different shares, so each list's control group is weighted to stand for "
    "those who got the offer in that list.",
)


def _is_even(called: Ints, held: Ints) -> bool:
    """Whether some common share was held back in each wave, but for rounding to whole rows."""
    return bool(((held - 1) / called).max() <= SAME_SHARE * ((held + 1) / called).min())


def _apart(files: pd.Series, treated: Flags) -> pd.DataFrame:
    """The numbers of treated and of controls, in each file that has only one of the groups."""
    sizes = pd.crosstab(files.to_numpy(), treated).reindex(columns=[True, False], fill_value=0)
    return sizes[sizes.min(axis=1) == 0]


def _are_paired(apart: pd.DataFrame) -> bool:
    """Whether there is a control group for each call list, all of one share."""
    called, held = (np.sort(rows[rows > 0]) for rows in apart.to_numpy().T)
    return len(called) == len(held) > 0 and _is_even(called, held)


def check_ranks(ranks: pd.Series, files: pd.Series | None, treated: Flags) -> None:
    """Ask about what would count as one wave, if its ranks repeat as those of several do."""
    if files is not None and not _are_paired(apart := _apart(files, treated)):
        files = files.mask(files.isin(apart.index), "")
    places = pd.DataFrame({"rank": ranks, "file": "" if files is None else files.to_numpy()})
    if places.dropna().duplicated().mean() > MOST_REPEATED:
        text = (
            "The ranks repeat, so these are several campaigns. If they held back different shares, "
            "pooling them fakes an effect: give each as a list of its own, with both its groups. "
            "Otherwise ignore the ranks."
        )
        ignore = Option("drop", ("rank",))
        raise Question(text, ignore, answers={"All held back the same share": ignore})


def wave_weights(files: pd.Series, treated: Flags) -> Floats | None:
    """The weight of each customer of the lists, or None if all waves held back the same share.

    A file with both groups is a wave. All other files together are one more.
    """
    apart = _apart(files, treated)
    if len(apart) and (apart > 0).sum().min() != 1 and not _are_paired(apart):
        raise TableError(
            f"It is unclear which control group was drawn for {listed(apart.index)}. Put each "
            "campaign's call list and its control group in one file, and leave out a campaign "
            "that had none."
        )
    waves = pd.factorize(files.mask(files.isin(apart.index), ""))[0]
    called, held = (np.bincount(waves[group]) for group in (treated, ~treated))
    if _is_even(called, held):
        return None
    return np.where(treated, 1.0, (called / held * held.sum() / called.sum())[waves])
