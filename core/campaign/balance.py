"""Were a trial's two groups drawn at random? If so, they were alike before the offer.

Each column is cut into *traits*, such as "fee is above 60" or "plan is blank", and each trait's
share in the two groups is compared by Fisher's exact test. Bonferroni's correction keeps the chance
of any false alarm under `ERROR_RATE`.

A column that was recorded after the offer may differ because of it, and says nothing of the draw.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.weighted import effective_size, or_ones, pick
from churnsift.core.base.wording import shown
from churnsift.core.campaign.trial import Trial
from churnsift.core.metrics.base import Z
from churnsift.core.schema.names import says
from churnsift.core.table.leakage import leaks
from churnsift.core.table.treatment import OF_AN_OFFER, says_no
from churnsift.core.table.values.numeric import as_numbers

ERROR_RATE = 0.01
CUTS, MOST_LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9), 20  # a number's quantiles; a category's values
NEARLY_ALL, SELDOM, ENOUGH_UNLISTED = 0.99, 0.05, 30
AFTERWARDS = re.compile(
    r"\b(after|afterwards|post)($| (the )?(offer|campaign|call|contact|treat|period))|"
    r"^post (?!code|paid|date)"
)
# Who can or may be contacted is settled before the offer, and often decides who gets it.
_OF_ELIGIBILITY = re.compile(
    r"\b(consent|opt|permi|eligib|allow|contactable|do not|ok to|may\b|can\b)|"
    r"(phone|mobile|mail|number|address)$"
)


class Difference(NamedTuple):
    """A trait of one column, with its share in each group."""

    column: str
    trait: str  # such as "is above 60"
    treated: float
    control: float


class Balance(NamedTuple):
    """How the groups compare, apart from their churn."""

    columns: int  # how many were compared
    before: list[Difference]  # beyond chance, the largest first
    afterwards: list[str]  # columns that differ, but were recorded after the offer
    following: list[str]  # columns that differ, but not between customers with the same outcome
    unknown: Difference | None  # in the shares without an outcome, if that is beyond chance


def _traits(values: pd.Series) -> Iterator[tuple[str, Flags]]:
    yield "is blank", (blank := values.isna().to_numpy())
    if values.dtype == "category":
        for level in values.value_counts().index[:MOST_LEVELS]:
            yield f"is '{level}'", (values == level).to_numpy(bool)
    elif values.dtype.kind in "fM" and not blank.all():
        numbers = as_numbers(values)
        if np.isin(numbers[~blank], (0, 1)).all():
            yield "is 1", numbers == 1
            return
        word, kind = ("after", "date") if values.dtype.kind == "M" else ("above", "number")
        for cut in np.unique(np.quantile(numbers[~blank], CUTS, method="lower")):
            yield f"is {word} {shown(cut, kind)}", numbers > cut


def _shares(has: Flags, treated: Flags, w: Floats | None) -> list[float]:
    """A trait's share among the treated, and in the control group."""
    return [float(np.average(has[rows], weights=pick(w, rows))) for rows in (treated, ~treated)]


def _sizes(treated: Flags, w: Floats | None = None, clusters: Ints | None = None) -> list[int]:
    """How many independent rows the treated and the control group are worth.

    A sample that was drawn by outcome is balanced only with its weights. Each group then counts as
    many rows as its weights are worth, and a cluster counts as one.
    """
    w = or_ones(w, len(treated))
    return [round(effective_size(w[rows], pick(clusters, rows))) for rows in (treated, ~treated)]


def _p_value(has: Flags, treated: Flags, sizes: list[int], w: Floats | None = None) -> float:
    """Fisher's exact test of whether a trait is as common in both groups, of these `_sizes`."""
    from scipy import stats  # slow to import, and most commands never come here

    hits = np.rint(np.multiply(sizes, _shares(has, treated, w)))
    margins = sum(sizes), hits.sum(), sizes[0]
    tails = stats.hypergeom.cdf(hits[0], *margins), stats.hypergeom.sf(hits[0] - 1, *margins)
    return 2 * float(min(tails))


def _differs_at_equal_outcomes(has: Flags, treated: Flags, left: Flags) -> bool:
    """The Cochran–Mantel–Haenszel test, among leavers and among stayers.

    A column that merely follows leaving, such as a final bill, differs whenever an offer works, but
    not between customers with the same outcome.
    """
    excess = variance = 0.0
    for rows in (left, ~left):
        if (count := int(rows.sum())) > 1:
            share, offered = has[rows].mean(), treated[rows].mean()
            excess += (has & treated)[rows].sum() - count * share * offered
            variance += count**2 / (count - 1) * share * (1 - share) * offered * (1 - offered)
    return bool(abs(excess) > Z * variance**0.5)


def _is_empty(values: pd.Series) -> bool:
    """Whether nearly all values are blank, 0 or a word for no."""
    counts = values.value_counts().iloc[:2]
    nothing = sum(count for value, count in counts.items() if says_no(str(value)))
    return bool(values.isna().sum() + nothing >= NEARLY_ALL * len(values))


def _is_last_contact(dates: pd.Series, treated: Flags) -> bool:
    """Whether the offer itself has set these dates, so that those held back have older ones.

    A wave's date may differ between the groups too, but they have the same few days.
    """
    held_back = dates[~treated]
    is_as_late = held_back >= dates[treated].median()
    return bool(is_as_late.mean() < SELDOM and not 0 < held_back.nunique() <= MOST_LEVELS)


def _is_afterwards(trial: Trial, name: str) -> bool:
    """Whether a column was recorded after the offer, going by its name and its values.

    One that is empty for the whole control group may be `offer_accepted`, or it may be `is_vip` or
    `phone` if that decided who was called. The name tells them apart, and so do the customers who
    were not listed.
    """
    values, unlisted = trial.compared[name], trial.unlisted.get(name, ())
    if says(_OF_ELIGIBILITY, name):
        return False
    is_of_the_offer = says(OF_AN_OFFER, name)
    is_dated = is_of_the_offer and values.dtype.kind == "M"
    if says(AFTERWARDS, name) or (is_dated and _is_last_contact(values, trial.treated)):
        return True
    if _is_empty(values[~trial.treated]) and (
        _is_empty(unlisted) if len(unlisted) >= ENOUGH_UNLISTED else is_of_the_offer
    ):
        return True
    verdict = leaks.screen(name, values, np.flatnonzero(trial.known), trial.left)
    return bool(verdict and verdict.leak and not verdict.is_doubtful)


def _gap(difference: Difference) -> float:
    return abs(difference.treated - difference.control)


def uneven_outcomes(label: str, known: Flags, treated: Flags) -> Difference | None:
    """The groups' shares without an outcome, if those differ by more than chance."""
    is_uneven = _p_value(~known, treated, _sizes(treated)) < ERROR_RATE
    return Difference(label, "is unknown", *_shares(~known, treated, None)) if is_uneven else None


def compare_groups(trial: Trial) -> Balance:
    """Compare the two groups on every column, and on how many of each have an outcome."""
    known, treated, left = trial.known, trial.treated[trial.known], trial.left[trial.known]
    w = pick(trial.weights, known)
    sizes = _sizes(treated, w, pick(trial.clusters, known))
    before, afterwards, following, compared = [], [], [], 0
    for name, values in trial.compared[known].items():
        traits = {trait: has for trait, has in _traits(values) if 0 < has.sum() < len(has)}
        compared += bool(traits)
        level = ERROR_RATE / (trial.compared.shape[1] + 1) / max(len(traits), 1)
        differing = [t for t, has in traits.items() if _p_value(has, treated, sizes, w) < level]
        own = [t for t in differing if _differs_at_equal_outcomes(traits[t], treated, left)]
        if differing and _is_afterwards(trial, name):
            afterwards.append(name)
        elif own:
            differences = (Difference(name, t, *_shares(traits[t], treated, w)) for t in own)
            before.append(max(differences, key=_gap))
        elif differing:
            following.append(name)
    unknown = uneven_outcomes(trial.label, known, trial.treated)
    return Balance(compared, sorted(before, key=_gap, reverse=True), afterwards, following, unknown)
