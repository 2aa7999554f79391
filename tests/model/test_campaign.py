from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from churnsift.core.base.errors import InputError
from churnsift.core.model.campaign import Economics, Plan
from churnsift.core.model.scoring import score_file


@pytest.fixture(scope="module")
def few(lines, customers):
    return score_file(lines, customers(7, seed=5)[0])


@given(
    st.builds(
        Economics,
        value=st.integers(0, 60),
        contact_cost=st.integers(0, 5),
        offer_cost=st.integers(0, 20),
        save_rate=st.floats(0, 1),
        capacity=st.none() | st.integers(0, 9),
        value_column=st.sampled_from([None, "months"]),
    )
)
def test_no_set_of_customers_earns_more_than_the_best_plan(few, e):
    def earns(row):
        value = e.value * (few.frame["months"][row] if e.value_column else 1)
        risk = few.probabilities[row]
        takes_offer = risk * e.save_rate + (1 - risk)
        return risk * e.save_rate * value - takes_offer * e.offer_cost - e.contact_cost

    gains, plan = list(map(earns, range(7))), Plan(few, e)
    sizes = range((7 if e.capacity is None else e.capacity) + 1)
    best = max(sum(chosen) for size in sizes for chosen in combinations(gains, size))
    assert plan.best in sizes
    assert plan.totals[plan.best] == pytest.approx(best, abs=1e-9)
    assert plan.listing(plan.order[: plan.best])["expected_profit"].sum() == pytest.approx(best)


def test_contact_nobody_is_an_answer(few):
    plan = Plan(few, Economics(value=10, contact_cost=20))
    assert plan.sentence(plan.best) == "Contact nobody: no contact is expected to pay."
    assert "expected loss" in plan.sentence(3)
    assert plan.listing(plan.order[:0]).empty


def test_outcomes_check_the_plan_and_do_not_choose_it(lines, customers):
    new, economics = customers(8000, seed=2)[0], Economics(500, 5, 50)
    plan = Plan(score_file(lines, new), economics)
    shuffled = Plan(score_file(lines, new.assign(churn=new["churn"].to_numpy()[::-1])), economics)
    assert plan.best == shuffled.best == (plan.scored.probabilities > economics.break_even).sum()
    real, chance = (own.rehearsal(own.scored, own.best) for own in (plan, shuffled))
    assert real.contacts == plan.best and real.churners == pytest.approx(real.expected, rel=0.1)
    assert chance.churners < 0.7 * real.expected


def test_the_value_column_may_be_any_column_of_numbers(lines, customers):
    new = customers(3)[0].assign(Margin=[10, None, 30])
    plan = Plan(score_file(lines, new, "margin"), Economics(12, value_column="margin"))
    assert plan.values.tolist() == [120, 240, 360] and "1 blank" in plan.notices[0].text
    with pytest.raises(InputError, match="no column 'worth'"):
        score_file(lines, new, "worth")
    with pytest.raises(InputError, match="'plan' holds no numbers"):
        Plan(score_file(lines, new, "plan"), Economics(1, value_column="plan")).sentence(1)


@pytest.mark.parametrize("bad", [{"save_rate": 30}, {"capacity": -1}, {"offer_cost": float("nan")}])
def test_impossible_prices_are_explained(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad)).replace('_', ' ')} cannot be"):
        Economics(100, **bad)
