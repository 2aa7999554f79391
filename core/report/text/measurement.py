"""A measured campaign in words and as JSON."""

from collections.abc import Callable
from typing import Any

from churnsift.core.base.notices import Notice, Option, Wording, worded
from churnsift.core.base.wording import counted, listed, money
from churnsift.core.campaign.balance import Difference
from churnsift.core.campaign.effect import Earnings, Measurement
from churnsift.core.metrics.base import Estimate

MOST_DIFFERENCES = 3
OPENINGS = {
    "worked": "The campaign worked",
    "harmed": "The offer drove customers away",
    "no effect": "The campaign had no clear effect",
    "too small": "The trial is too small to tell",
}


def as_percent(share: float) -> str:
    """A share in whole percent."""
    return f"{share:z,.0%}"


def as_count(customers: float) -> str:
    """An estimated number of customers."""
    return f"{customers:z,.0f}"


def interval(estimate: Estimate, spell: Callable[[float], str]) -> str:
    """An estimate's interval, such as "12% to 31%"."""
    return f"{spell(estimate.low)} to {spell(estimate.high)}"


def _with_interval(estimate: Estimate, spell: Callable[[float], str]) -> str:
    return f"{spell(estimate.value)} ({interval(estimate, spell)})"


def _churn(measured: Measurement) -> str:
    treated, control = measured.treated, measured.control
    return (
        f"{treated.churn.value:.1%} of the {treated.customers:,.0f} who got the offer left, "
        f"against {control.churn.value:.1%} of the {control.customers:,.0f} held back"
    )


def contrast(difference: Difference) -> str:
    """A clause on how common a trait is in each group."""
    shares = (difference.treated, "who got the offer"), (difference.control, "held back")
    more, fewer = (f"{share:.1%} of those {who}" for share, who in sorted(shares, reverse=True))
    return f"'{difference.column}' {difference.trait} for {more}, against {fewer}"


def headline(measured: Measurement, earnings: Earnings | None) -> str:
    """One sentence on whether the campaign worked, which admits a clear loss."""
    balance = measured.balance
    if balance.before:
        return (
            "No effect can be claimed, because the groups differ by more than chance: "
            f"{contrast(balance.before[0])}."
        )
    if balance.unknown:
        return f"No effect can be claimed, because {contrast(balance.unknown)}."
    is_a_loss = measured.verdict == "worked" and earnings and earnings.profit.high < 0
    but = ", but cost more than it saved" if is_a_loss else ""
    return f"{OPENINGS[measured.verdict]}{but}: {_churn(measured)}."


def _how_many(measured: Measurement) -> str:
    """A sentence on the customers saved or lost."""
    saved, rate = measured.saved, measured.save_rate
    if measured.verdict == "worked" and rate:
        return (
            f"That saved {as_count(saved.value)} customers ({interval(saved, as_count)}), a save "
            f"rate of {_with_interval(rate, as_percent)}."
        )
    if measured.verdict == "harmed":
        lost = f"{as_count(-saved.high)} to {as_count(-saved.low)}"
        return f"That lost {as_count(-saved.value)} customers ({lost}) who would have stayed."
    is_precise = measured.verdict == "no effect"
    most = f" The save rate is at most {as_percent(rate.high)}." if rate and is_precise else ""
    return (
        f"The offer may have saved up to {as_count(saved.high)} customers, or driven away up to "
        f"{as_count(-saved.low)}.{most}"
    )


def findings(measured: Measurement, earnings: Earnings | None) -> str:
    """The sentences that follow the headline."""
    if measured.balance.before:
        return (
            f"{_churn(measured)}, but that gap may come from who was chosen. Unless the column "
            "was recorded after the offer, this was no random trial. If the file pools several "
            "campaigns, measure each on its own."
        )
    if measured.balance.unknown:
        return "Those without an outcome may be the leavers. Add everybody's outcome."
    sentences = [_how_many(measured)]
    if measured.verdict == "too small":
        needed = measured.needed
        is_same = needed.treated == measured.treated.rows
        sentences.append(
            f"Showing a save rate of {measured.aim:.0%} would take a control group of about "
            f"{needed.control:,}{'' if is_same else ', and as many who get the offer'}."
        )
    if earnings:
        start = "It did not pay: after" if earnings.profit.high < 0 else "After"
        text = f"{start} a spend of {money(earnings.spend)}, the profit is "
        text += _with_interval(earnings.profit, money)
        if earnings.on_spend:
            text += f", a return on the spend of {_with_interval(earnings.on_spend, as_percent)}"
        sentences.append(f"{text}.")
    return " ".join(sentences)


def notices(measured: Measurement) -> list[Notice]:
    """How the trial was read, and how its groups compare."""
    trial, balance, groups = measured.trial, measured.balance, measured.trial.groups
    notes = [Notice("groups", groups.sentence, "treatment", "treated", "untreated"), *trial.notices]
    if unknown := int((~trial.known).sum()):
        text = f"Set aside {counted(unknown, 'customer')} without an outcome."
        notes.append(Notice("unlabelled-rows", text))
    if balance.before:
        columns = tuple(difference.column for difference in balance.before)
        notes += [
            Notice("unbalanced", f"Also, {contrast(difference)}.")
            for difference in balance.before[1:MOST_DIFFERENCES]
        ]
        text = (
            f"The groups differ in {listed(columns)}. Leave out a column only if it was recorded "
            "after the offer."
        )
        notes.append(Notice("unbalanced", text, Option("drop")))
    elif compared := balance.columns - len(balance.afterwards) - len(balance.following):
        text = f"In {counted(compared, 'other column')}, the groups are as alike as random ones."
        notes.append(Notice("balanced", text))
    else:
        text = "No other column could confirm that the groups were drawn at random."
        notes.append(Notice("unchecked", text))
    if balance.afterwards:
        text = f"Took {listed(balance.afterwards)} as recorded after the offer."
        notes.append(Notice("afterwards", text))
    if balance.following:
        text = f"In {listed(balance.following)}, the groups differ only as far as their churn does."
        notes.append(Notice("following", text))
    if measured.are_comparable:
        notes.append(Notice("intervals", "The ranges are 95% intervals."))
    return notes


def summary(measured: Measurement, earnings: Earnings | None, wording: Wording) -> dict[str, Any]:
    """What `churnsift measure --json` prints. Without random groups, every effect is null."""
    estimates = {
        "effect": measured.effect,
        "save_rate": measured.save_rate,
        "saved": measured.saved,
    }
    if earnings:
        estimates |= {"profit": earnings.profit, "return_on_spend": earnings.on_spend}
    claimed = {name: e if measured.are_comparable else None for name, e in estimates.items()}
    intervals = {name: e and [e.low, e.high] for name, e in claimed.items()}
    groups = {"treated": measured.treated, "control": measured.control}
    sentences = [headline(measured, earnings), findings(measured, earnings)]
    return {
        "verdict": measured.verdict,
        **{name: {"rows": g.rows, "churn": g.churn.value} for name, g in groups.items()},
        **{name: e and e.value for name, e in claimed.items()},
        **({"spend": earnings.spend} if earnings else {}),
        "interval": intervals.pop("effect"),
        "intervals": intervals,
        "needed": measured.needed._asdict() if measured.verdict == "too small" else None,
        "unbalanced": [difference.column for difference in measured.balance.before],
        "notices": [*sentences, *worded(notices(measured), wording)],
    }
