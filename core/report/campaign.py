"""A campaign in words and tables."""

import numpy as np
import pandas as pd

from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, exact, money, percent
from churnsift.core.data.display import Names
from churnsift.core.data.encoding import FEWEST_ROWS
from churnsift.core.model.campaign import Economics, Plan
from churnsift.core.model.review import Segments
from churnsift.core.model.scored import Scored

MOST_SEGMENTS = 12
LEARNT = (
    "The model seems to have learnt these customers' outcomes, which lowers their risks a little."
)


def _as_typed(amount: float) -> str:
    return f"{amount:,.12g}"


def assumptions(economics: Economics, names: Names) -> str:
    value = _as_typed(economics.value)
    if economics.value_column:
        value = (
            f"{value} times " * (economics.value != 1) + f"their '{names(economics.value_column)}'"
        )
    limit = "" if economics.capacity is None else f" At most {economics.capacity:,} are contacted."
    return (
        f"Keeping a customer is worth {value}. A contact costs {_as_typed(economics.contact_cost)} "
        f"and saves {exact(100 * economics.save_rate)}% of churners. The offer costs "
        f"{_as_typed(economics.offer_cost)}, and is also taken by those who would have "
        f"stayed.{limit}"
    )


def whose(scored: Scored, file: str, start: str = "The list is drawn from") -> str:
    """Who is listed, of all that were scored."""
    by = f", going by '{scored.other_sign[0]}'" if scored.other_sign else ""
    listed, gone, scored = len(scored.remaining.frame), scored.gone, scored.newest
    newest = next((notice.text for notice in scored.read_notices if notice.code == "newest"), "")
    text = f"{start} the {counted(listed, 'customer')} in {file}"
    text += (
        f" who have not left; {gone:,} already {'has' if gone == 1 else 'have'}{by}."
        if gone
        else "."
    )
    if scored.is_own and scored.outcomes and scored.outcomes[1].any():
        text += " Each is scored by a fit that did not learn their own outcome."
    elif scored.is_learnt:
        text += f" {LEARNT}"
    if scored.is_own and (scored.model.calibration.base_rate or scored.weights is not None):
        text += " They are a sample, so the totals are not those of all customers."
    return f"{text} {newest}".strip()


def control_group(plan: Plan, count: int) -> str:
    if not plan.trial.share or not count:
        return ""
    held = plan.controls(count)
    return (
        f"Another {counted(len(held), 'customer')} of like risk, drawn at random with seed "
        f"{plan.trial.seed}, are a control group: do not contact them. About "
        f"{plan.scored.probabilities[held].sum():,.0f} are expected to leave. If a smaller share "
        "of those contacted leave, the calls worked, and the gap measures the save rate."
    )


def rehearsal(scored: Scored, plan: Plan, count: int) -> str:
    if (found := plan.rehearsal(scored, count)) is None:
        return ""
    return (
        f"A rehearsal, as a check and not a list to call: among all {found.rows:,} whose outcome "
        f"is known, leavers included, the same cut-off picks {found.contacts:,}. The model "
        f"expected {found.expected:,.0f} of them to leave, and {found.churners:,} did."
    )


def at_risk_sentence(scored: Scored, plan: Plan | None) -> str:
    """`scored` holds the customers who have not left, as does the plan."""
    leavers, days = scored.probabilities.sum(), scored.model.origin.horizon
    when = f" within {counted(days, 'day')}" if days else ""
    worth = (
        f", with {money(float(scored.probabilities @ plan.values))} of revenue at risk"
        if plan
        else ""
    )
    return (
        f"On the values in the file, about {leavers:,.0f} of "
        f"{counted(len(scored.frame), 'customer')} are expected to leave{when}{worth}."
    )


def survivors(scored: Scored) -> str:
    """Those who stayed with these very values are the safer ones, and values go on changing."""
    scored, listed = scored.newest, scored.remaining
    if scored.outcomes is None or not scored.left.any() or scored.model.calibration.base_rate:
        return ""
    rate = np.average(scored.left[known := scored.outcomes[1]], weights=pick(scored.weights, known))
    if (as_before := rate * len(listed.frame)) < 1.1 * listed.probabilities.sum():
        return ""
    return (
        "That may be too low: they have already stayed with these values, and values change. If "
        f"{percent(rate)} leave again, it is {as_before:,.0f}. For a forecast, score a newer "
        "export."
    )


def at_risk(scored: Scored, plan: Plan | None, segments: Segments, names: Names) -> pd.DataFrame:
    """Each `segment`'s `customers`, expected `leavers` and, with a plan, `revenue` at risk."""
    bins, risks = segments.bins, scored.probabilities
    sums = {"customers": None, "leavers": risks} | (
        {"revenue": risks * plan.values} if plan else {}
    )
    table = pd.DataFrame({k: np.bincount(segments.codes, v, bins.size) for k, v in sums.items()})
    is_few = table["customers"] < FEWEST_ROWS  # such a segment's row would describe its customers
    table, rest = table[~is_few], table[is_few & (table["customers"] > 0)]
    table.insert(0, "segment", [bins.label([k], names) for k in table.index])
    if bins.kind == "category":
        table = table.sort_values(table.columns[-1], ascending=False, kind="stable")
    if len(table) + len(rest) > MOST_SEGMENTS:
        rest = pd.concat([rest, table[MOST_SEGMENTS - 1 :].drop(columns="segment")])
        table = table[: MOST_SEGMENTS - 1]
    if len(rest):
        others = {"segment": counted(len(rest), "other"), **{k: rest[k].sum() for k in sums}}
        table = pd.concat([table, pd.DataFrame([others])])
    return table.reset_index(drop=True)


def at_risk_table(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """For reading, with a row of totals."""
    table = pd.concat(
        [table, pd.DataFrame([["All", *table.iloc[:, 1:].sum()]], columns=table.columns)]
    )
    shown = {
        f"{column} ": table["segment"],  # the space keeps it apart from a column named Customers
        "Customers": table["customers"].map("{:,.0f}".format),
        "Expected leavers": table["leavers"].map("{:,.0f}".format),
        "Average risk": (table["leavers"] / table["customers"]).map(percent),
    }
    if "revenue" in table:
        shown["Revenue at risk"] = table["revenue"].map(money)
    return pd.DataFrame({name: values.tolist() for name, values in shown.items()})
