"""A campaign in words. Every page, slide, report and command takes its sentences from here."""

import pandas as pd

from churnsift.core.base.wording import counted, exact, in_words, money
from churnsift.core.data.display import Names
from churnsift.core.metrics import Estimate
from churnsift.core.model.back_test import BackTest, Outcome
from churnsift.core.model.campaign import Plan
from churnsift.core.model.economics import PRICES, Economics
from churnsift.core.model.scored import Scored

LEARNT = (
    "The model has learnt most of these customers' outcomes, which lowers their risks a little."
)
PROFIT_TITLES = {"back-test": "Profit on held-out customers", "forecast": "Expected profit"}


def price_names(names: list[str]) -> str:
    return in_words([name.replace("_", " ") for name in names])


def at_examples(economics: Economics) -> str:
    """Such as "at an example save rate", or nothing if every price is the user's own."""
    if len(examples := economics.example_prices) == len(PRICES):
        return "at example prices"
    return f"at an example {price_names(examples)}" if examples else ""


def profit_title(basis: str, economics: Economics) -> str:
    return ", ".join(filter(None, [PROFIT_TITLES[basis], at_examples(economics)]))


def assumptions(economics: Economics, names: Names) -> str:
    def price(name: str, text: str = "") -> str:
        text = text or f"{getattr(economics, name):,.12g}"
        return f"{text} (an example)" if name in economics.example_prices else text

    value = price("value")
    if column := economics.value_column:
        value = f"their '{names(column)}'"
        value = value if economics.value == 1 else f"{price('value')} times {value}"
    saved = price("save_rate", f"{exact(100 * economics.save_rate)}% of churners")
    limit = "" if economics.capacity is None else f" At most {economics.capacity:,} are contacted."
    return (
        f"Keeping a customer is worth {value}. A contact costs {price('contact_cost')} and saves "
        f"{saved}. The offer costs {price('offer_cost')}, and is also taken by those who would "
        f"have stayed.{limit}"
    )


def price_table(economics: Economics) -> pd.DataFrame:
    """For a workbook."""
    rows = [(name, getattr(economics, name), name in economics.example_prices) for name in PRICES]
    if economics.value_column:
        rows[0] = f"value, as a multiple of {economics.value_column}", economics.value, False
    return pd.DataFrame(rows, columns=["price", "amount", "is_an_example"])


def with_interval(profit: Estimate) -> str:
    return f"{money(profit.value)} ({money(profit.low)} to {money(profit.high)})"


def _sentence(text: str, economics: Economics) -> str:
    text = ", ".join(filter(None, [at_examples(economics), text]))
    return f"{text[0].upper()}{text[1:]}."


def _earned(plan: Plan, tested: Outcome) -> str:
    return _sentence(
        f"contacting {tested.contacts:,} of {counted(round(plan.customers), 'customer')} would "
        f"have earned {with_interval(tested.profit)}, against {money(tested.at_random)} at random",
        plan.economics,
    )


def headline(plan: Plan, count: int) -> str:
    """What a list of `count` is worth."""
    if not len(plan.ranking):
        return "Contact nobody: every customer in the file has left."
    tested = plan.tested(count) if plan.basis == "back-test" else None
    if tested and tested.contacts:
        return _earned(plan, tested)
    if plan.economics.capacity == 0:
        return "Contact nobody: the capacity is 0."
    if count == plan.best == 0:
        return _sentence("contact nobody: no contact is expected to pay", plan.economics)
    contact = f"contact {count:,} of {counted(len(plan.ranking), 'customer')}"
    if plan.basis == "forecast":
        total = plan.totals[count]
        contact += f", for an expected {'loss' if total < 0 else 'profit'} of {money(abs(total))}"
    return _sentence(contact, plan.economics)


def held_out_rows(test: BackTest) -> str:
    rows = f"{len(test.rows.frame):,}"
    return {
        "folds": f"{rows} training and validation rows, each scored by a fit that left it out",
        "test": f"{rows} test rows, as those that chose the attributes would flatter this model",
        "file": f"the file's {rows} rows with an outcome",
    }[test.source]


def _measured(plan: Plan, test: BackTest, subject: str = "The profit") -> str:
    rate = plan.scored.model.calibration.base_rate if test.rows.is_own else None
    is_scaled = len(test.rows.frame) != round(plan.customers)
    scaled = f", and scaled to {counted(round(plan.customers), 'customer')}" if is_scaled else ""
    adjusted = f" of whom {100 * rate:.6g}% leave" if rate and is_scaled else ""
    return f"{subject} is measured on {held_out_rows(test)}{scaled}{adjusted}, with a 95% interval."


def evidence(plan: Plan, count: int) -> str:
    """What the headline's figure rests on, or why it has none."""
    test, tested = plan.back_test, plan.tested(count)
    if plan.basis is None and plan.everyone.has_outcomes:
        return (
            "No profit is given: these outcomes are known, but the model has learnt them. Score a "
            "newer export."
        )
    if plan.basis is None:
        return "No profit is forecast, since the model did not clearly beat chance on test rows."
    if not (test and tested and tested.contacts):
        return ""
    if plan.basis == "back-test":
        return _measured(plan, test)
    return (
        f"Where outcomes are known, such a plan would have earned {with_interval(tested.profit)}, "
        f"against {money(tested.at_random)} at random. {_measured(plan, test, 'That')}"
    )


def listed(plan: Plan, count: int) -> str:
    """Beside a back-test, whose contacts include leavers: how many can still be called."""
    if plan.basis != "back-test":
        return ""
    text = (
        f"The call list has {count:,} of the {counted(len(plan.ranking), 'customer')} who have not "
        "left."
    )
    waiting, profit = plan.open_forecast(count)
    if waiting and plan.scored.model.test.scores.has_signal:
        forecast = f"the expected profit is {money(profit)} for the {waiting:,} with no outcome yet"
        return f"{text} {_sentence(forecast, plan.economics)}"
    if plan.contacts(count) > count and plan.scored.weights is None:
        text += " It is shorter, because the leavers can no longer be called."
    return f"{text} For a forecast, score a newer export." if count else text


def whose(scored: Scored, file: str, start: str = "The list is drawn from") -> str:
    """Who is listed, of all that were scored."""
    by = f", going by '{scored.other_sign[0]}'" if scored.other_sign else ""
    listed, gone, today = len(scored.remaining.frame), scored.gone, scored.newest
    newest = next((notice.text for notice in today.read_notices if notice.code == "newest"), "")
    text = f"{start} the {counted(listed, 'customer')} in {file}"
    text += (
        f" who have not left; {gone:,} already {'has' if gone == 1 else 'have'}{by}."
        if gone
        else "."
    )
    if (scored.is_own or scored.is_learnt) and scored.remaining.known.any():
        text += f" {LEARNT}"
    return f"{text} {newest}".strip()


def control_group(plan: Plan, count: int) -> str:
    if not plan.trial.share or not count:
        return ""
    held = plan.controls(count)
    leavers = f" About {plan.scored.probabilities[held].sum():,.0f} are expected to leave."
    return (
        f"Another {counted(len(held), 'customer')} of like risk, drawn at random with seed "
        f"{plan.trial.seed}, are a control group: do not contact them."
        f"{leavers if plan.basis == 'forecast' else ''} If a smaller share of those contacted "
        "leave, the calls worked, and the gap measures the save rate."
    )
