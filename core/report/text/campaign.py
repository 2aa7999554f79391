"""A campaign in words. Every page, slide, report and command takes its sentences from here."""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats
from churnsift.core.base.wording import counted, exact, in_words, money
from churnsift.core.campaign.back_test import BackTest, BackTestResult
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import PRICES, Economics
from churnsift.core.campaign.sample_size import sizes_to_show
from churnsift.core.model.classifier import base_rate_percent
from churnsift.core.model.scoring.customer_scores import CustomerScores
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.display import Names

TRAINED_ON_NOTE = (
    "The model was fitted on most of these customers' outcomes, which lowers their risks a little."
)
PROFIT_TITLES = {"back-test": "Profit on held-out customers", "forecast": "Expected profit"}


def price_names(names: list[str]) -> str:
    """Prices' field names as a phrase, such as "contact cost and save rate"."""
    return in_words([name.replace("_", " ") for name in names])


def at_examples(economics: Economics) -> str:
    """A phrase such as "at an example save rate". Empty if the user has set every price."""
    if len(examples := economics.example_prices) == len(PRICES):
        return "at example prices"
    return f"at an example {price_names(examples)}" if examples else ""


def profit_title(basis: str, economics: Economics) -> str:
    """The title for a profit with this `CampaignPlan.basis`, which names any example prices."""
    return ", ".join(filter(None, [PROFIT_TITLES[basis], at_examples(economics)]))


def valuation(economics: Economics, names: Names) -> str:
    """A sentence on the column that gives each customer's value. Empty without such a column."""
    if (column := economics.value_column) is None:
        return ""
    times = "" if economics.value == 1 else f"{economics.value:,.12g} times "
    return f"Keeping a customer is worth {times}their '{names(column)}'."


def assumptions(economics: Economics, names: Names) -> str:
    """The prices, the save rate and the capacity in sentences, with examples marked as such."""

    def price(name: str, text: str = "") -> str:
        text = text or f"{getattr(economics, name):,.12g}"
        return f"{text} (an example)" if name in economics.example_prices else text

    value = valuation(economics, names) or f"Keeping a customer is worth {price('value')}."
    saved = price("save_rate", f"{exact(100 * economics.save_rate)}% of churners")
    limit = "" if economics.capacity is None else f" At most {economics.capacity:,} are contacted."
    return (
        f"{value} A contact costs {price('contact_cost')} and saves "
        f"{saved}. The offer costs {price('offer_cost')}, and is also taken by those who would "
        f"have stayed.{limit}"
    )


def price_table(economics: Economics) -> pd.DataFrame:
    """The prices as a sheet for a workbook. It marks those that the user has not set."""
    rows = [(name, getattr(economics, name), name in economics.example_prices) for name in PRICES]
    if economics.value_column:
        rows[0] = f"value, as a multiple of {economics.value_column}", economics.value, False
    return pd.DataFrame(rows, columns=["price", "amount", "is_an_example"])


def amounts(tested: BackTestResult) -> tuple[str, str]:
    """The profit with its interval, and the profit at random, all with the same decimals."""
    figures = tested.profit.value, tested.profit.low, tested.profit.high, tested.at_random
    is_large = max(map(abs, figures)) >= 100
    value, low, high, at_random = (f"{round(f):,}" if is_large else money(f) for f in figures)
    return f"{value} ({low} to {high})", at_random


def _sentence(text: str, economics: Economics) -> str:
    """`text` as a sentence, which starts by naming any example prices."""
    text = ", ".join(filter(None, [at_examples(economics), text]))
    return f"{text[0].upper()}{text[1:]}."


def _would_have_earned(tested: BackTestResult) -> str:
    return "would have earned {}, against {} at random".format(*amounts(tested))


def _base_rate_clause(plan: CampaignPlan) -> str:
    """Such as "of whom 5% leave", if the back-test is weighted to a base rate. Otherwise empty."""
    rate = plan.scored.model.calibration.base_rate
    return (
        f"of whom {base_rate_percent(rate)} leave" if rate and plan.everyone.is_model_table else ""
    )


def headline(plan: CampaignPlan, count: int) -> str:
    """One sentence on what a list of `count` is worth, or on why nobody is contacted."""
    if not len(plan.ranking):
        return "Contact nobody: every customer in the file has left."
    tested = plan.tested(count) if plan.basis == "back-test" else None
    if tested and tested.contacts:
        who = f"{tested.contacts:,} of {counted(round(plan.customers), 'customer')}"
        if clause := _base_rate_clause(plan):
            who += f", {clause},"
        return _sentence(f"contacting {who} {_would_have_earned(tested)}", plan.economics)
    if plan.economics.capacity == 0:
        return "Contact nobody: the capacity is 0."
    if count == plan.best == 0:
        return _sentence("contact nobody: no contact is expected to pay", plan.economics)
    if count == 0:
        return "At your cut-off, nobody is contacted."
    contact = f"contact {count:,} of {counted(len(plan.ranking), 'customer')}"
    if plan.basis == "forecast":
        total = plan.totals[count]
        contact += f", for an expected {'loss' if total < 0 else 'profit'} of {money(abs(total))}"
    return _sentence(contact, plan.economics)


def held_out_rows(test: BackTest, file: str = "the file") -> str:
    """A phrase for the rows that a back-test uses."""
    rows = f"{len(test.rows.frame):,}"
    return {
        "folds": f"{rows} training and validation rows, each scored by a fit that left it out",
        "test": f"{rows} test rows, since those that chose the attributes would overstate it",
        "file": f"the {rows} rows of {file} that have an outcome",
    }[test.source]


def _how_measured(plan: CampaignPlan, test: BackTest, subject: str = "The profit") -> str:
    """Sentences on the rows that a back-tested profit was measured on, with any caveats."""
    rows, customers = held_out_rows(test), round(plan.customers)
    if len(test.rows.frame) != customers:
        whom = f"{counted(customers, 'customer')} {_base_rate_clause(plan)}".rstrip()
        rows += f", and scaled to {whom}"
    text = f"{subject} is measured on {rows}, with a 95% interval."
    if test.source == "folds" and test.rows.model.has_optimistic_folds:
        text += " The model did less well on its test rows, so that may be too high."
    left, expected = int(test.rows.left.sum()), test.rows.probabilities.sum()
    if test.source == "file" and 2 * left < expected:
        text += (
            f" Only {left:,} have left, where the model expects {expected:,.0f}. If the period has "
            "not ended, score the file without its label, for a forecast."
        )
    elif test.source == "file" and left < expected:
        text += " If a campaign ran meanwhile, it is too low: those it saved count as wasted calls."
    return text


def evidence(plan: CampaignPlan, count: int) -> str:
    """Sentences on what the headline's profit rests on, or why it gives none."""
    if plan.basis is None and plan.everyone.has_outcomes:
        if plan.everyone.called.any():
            return (
                "No profit is given: a campaign called some of these customers, which changed who "
                "left. For a forecast, score a newer export."
            )
        if plan.economics.lacks_leaver_values(plan.everyone):
            return (
                "No profit is given: the value column is empty or 0 for those who have left. Use "
                "one that holds what they were worth before."
            )
        return (
            "No profit is given: the model was fitted on many of these outcomes. Score its table, "
            "with the rows in their order, or a newer export without those who had left before."
        )
    if plan.basis is None:
        return "No profit is forecast, since the model did not clearly beat chance on test rows."
    test, tested = plan.back_test, plan.tested(count)
    if not (test and tested and tested.contacts):
        return ""
    if plan.basis == "back-test":
        return _how_measured(plan, test)
    earlier = f"Where outcomes are known, such a plan {_would_have_earned(tested)}."
    return f"{earlier} {_how_measured(plan, test, 'That')}"


def listed(plan: CampaignPlan, count: int) -> str:
    """Sentences on how many customers can still be called. Only for a back-tested profit, whose
    contacts include leavers; otherwise empty."""
    if plan.basis != "back-test":
        return ""
    text = (
        f"The call list has {count:,} of the {counted(len(plan.ranking), 'customer')} who have not "
        "left. The profit is not this list's: it counts calls to leavers too."
    )
    unlabelled, profit = plan.forecast_for_unlabelled(count)
    if unlabelled and plan.scored.model.test.scores.has_signal:
        who = f"the {unlabelled:,} on it with no outcome yet"
        forecast = f"the expected profit is {money(profit)} for {who}"
        return f"{text} {_sentence(forecast, plan.economics)}"
    return f"{text} For a forecast, score a newer export." if count else text


def going_by(scored: CustomerScores) -> str:
    """A clause such as ", going by 'status'", if a column other than the label says who has left.

    Otherwise it is empty.
    """
    return f", going by '{scored.other_sign[0]}'" if scored.other_sign else ""


def whose(scored: RiskScores, file: str, start: str = "The list is drawn from") -> str:
    """Sentences on which of the file's customers are listed, and how many have already left."""
    remaining, gone, notices = len(scored.remaining.frame), scored.gone, scored.newest.read_notices
    newest = next((notice.text for notice in notices if notice.code == "newest"), "")
    noun = "customer" if scored.weights is None else "sampled customer"
    verb = "has" if gone == 1 else "have"
    ending = f" who have not left; {gone:,} already {verb}{going_by(scored)}." if gone else "."
    text = f"{start} the {counted(remaining, noun)} in {file}{ending}"
    if scored.decided.is_premature:
        text += " So few have left that the others' outcomes count as open."
    elif (scored.is_model_table or scored.repeats_training_rows) and scored.remaining.known.any():
        text += f" {TRAINED_ON_NOTE}"
    return f"{text} {newest}".strip()


def _control_that_shows(save_rate: float, risks: Floats, most: int) -> tuple[float, int] | None:
    """The least whole percentage to hold back that would show a save rate, with at `most` so many
    calls, and the size of that control group. None if no share would."""
    for share in np.arange(1, 51) / 100:
        listed = min(len(risks), int(most / (1 - share)))
        held = int(share * listed)
        needed = sizes_to_show(save_rate, float(risks[:listed].mean()), listed - held)
        if needed.treated <= listed - held and needed.control <= held:
            return float(share), held
    return None


def control_size(risks: Floats, calls: int, held: int, save_rate: float, called: str = "") -> str:
    """A sentence on whether `held` controls can show the save rate of so many `calls`.

    `risks` are those of everybody who is worth a call, in order. If some do not fit into the list,
    they take the places of further controls. `called` replaces the words for the rate.
    """
    if not (save_rate and calls and risks.any()):
        return ""
    churn = float(risks[: calls + held].mean())
    needed = sizes_to_show(save_rate, churn, calls)
    rate = called or f"a save rate of {exact(100 * save_rate)}%"
    if needed.treated <= calls and needed.control <= held:
        return f"That is enough to show {rate}."
    most = calls if len(risks) > calls + held else len(risks)
    if enough := _control_that_shows(save_rate, risks, most):
        size = f"a control group of about {enough[1]:,}: hold back {enough[0]:.0%} of this list"
    else:  # holding back more would leave too few to call
        even = sizes_to_show(save_rate, churn, 0).treated
        size = f"about {even:,} called and as many held back, so pool several campaigns"
    start = "That is too few to tell" if held else "Only a control group can tell"
    return f"{start} whether the calls work: to show {rate} takes {size}."


def control_group(plan: CampaignPlan, count: int) -> str:
    """Sentences on the control group of a list of `count`, and on how large one must be."""
    held, risks = plan.controls(count), plan.scored.probabilities
    worth_a_call = plan.ranking[: max(count + len(held), plan.worth_a_call)]
    size = control_size(risks[worth_a_call], count, len(held), plan.economics.save_rate)
    if not len(held):
        return size
    if not plan.scored.model.origin.identifier:
        size += (
            " These customers have no identifier. To measure, put both lists in one table, and add "
            "who has left."
        )
    return (
        f"Another {counted(len(held), 'customer')} of like risk, drawn at random with seed "
        f"{plan.control_group.seed}, are a control group: do not contact them. {size}"
    ).strip()
