"""A model is judged only on customers whom no campaign called."""

import pytest
from sklearn.metrics import roc_auc_score

from churnsift import InputError
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.report.text.campaign import evidence
from later import after_campaign, model_of, month


@pytest.fixture(scope="module")
def model():
    return model_of(month(6000, 0))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_campaign_that_worked_is_no_fault_of_the_model(model, seed):
    later = after_campaign(model, month(12_000, seed))
    assert model.check(later.drop(columns="call"))["verdict"] == "worse"
    found, others = model.check(later), later[later["call"] != "yes"]
    assert (found["verdict"], found["rows"]) == ("holds", len(others))
    auc = roc_auc_score(others["churn"] == "Yes", model.score(others)["score"])
    assert found["auc"] == pytest.approx(auc)
    assert any(f"leaves out {len(later) - len(others):,} rows" in n for n in found["notices"])


def test_the_marks_may_be_respelt_or_lack_a_control_group(model):
    later = after_campaign(model, month(6000, 1))
    for marks in (later["call"].str.upper(), later["call"].where(later["call"] == "yes")):
        found = model.check(later.drop(columns="call").assign(Call=marks))
        assert found["rows"] == (later["call"] != "yes").sum()


@pytest.mark.parametrize(
    ("name", "words", "options"),
    [
        ("group", ("Offer", "Holdout", None), {}),
        ("treated", (1, 0, 0), {}),
        ("Contacted", ("Y", "N", "N"), {}),
        ("mailed", ("yes", "no", "no"), {"treatment": "mailed"}),
        ("cell", ("A", "B", None), {"treatment": "cell", "treated": "A"}),
    ],
)
def test_any_column_may_say_who_was_treated(model, name, words, options):
    later = after_campaign(model, month(4000, 1))
    marks = later.pop("call").map(dict(zip(["yes", "control", "no"], words, strict=True)))
    found = model.check(later.assign(**{name: marks}), **options)
    assert found["rows"] == (marks != words[0]).sum()


def test_an_attribute_named_like_a_treatment_hides_no_call_column():
    def with_flag(frame):
        return frame.assign(treated=frame.index % 2)

    model = model_of(with_flag(month(3000, 0)), require=["treated", "calls"], shape="linear")
    later = with_flag(month(3000, 1)).assign(call=["yes", "no", "no"] * 1000)
    assert model.check(later)["rows"] == 2000


def test_the_list_may_be_given_beside_the_later_file(model):
    later = after_campaign(model, month(6000, 1))
    listed = later.loc[later["call"] != "no", ["customer_id", "call"]]
    found, joined = model.check(later.drop(columns="call"), lists=[listed]), model.check(later)
    assert (found["rows"], found["auc"]) == (joined["rows"], joined["auc"])


def test_a_real_change_still_shows_among_those_not_called(model):
    found = model.check(after_campaign(model, month(12_000, 1, north=1.15)))
    assert found["verdict"] == "worse" and found["notices"][0].startswith("region is North")


def test_an_ordinary_column_of_that_name_leaves_nobody_out(model):
    def with_call(frame, words):
        return frame.assign(call=[words[k % 2] for k in range(len(frame))])

    assert model.check(with_call(month(3000, 1), ["yes", "mobile"]))["rows"] == 3000
    knows_it = model_of(with_call(month(3000, 0), ["yes", "no"]))
    assert knows_it.check(with_call(month(3000, 1), ["yes", "no"]))["rows"] == 3000


def test_a_file_of_only_those_called_is_refused(model):
    with pytest.raises(InputError, match="Add the control group"):
        model.check(month(3000, 1).assign(call="yes"))


def test_no_profit_or_lift_is_measured_on_outcomes_that_a_campaign_changed(model):
    later = after_campaign(model, month(6000, 1))
    plan = CampaignPlan.of(scored := score_file(model, later), Economics(100, 1))
    assert plan.basis is None and scored.realised_sentence is None
    assert "a campaign called some" in evidence(plan, plan.best)
    assert CampaignPlan.of(score_file(model, month(6000, 1)), plan.economics).basis == "back-test"
