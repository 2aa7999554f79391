"""A campaign's files give the same result however they are written, or a question."""

import pandas as pd
import pytest

import churnsift
from churnsift.core.base.errors import Question
from later import model_of, month
from support import churnsift as command
from support import churnsift_json
from trials import apart, trial

FRAME = trial(1200, held=0.3)
CALLS, CONTROLS, LATER = apart(FRAME)


def counts(found):
    return found["treated"], found["control"], found["effect"]


TRUTH = counts(churnsift.measure(FRAME))


def respelt(name, treated, control):
    marks = FRAME["call"].map({"yes": treated, "control": control})
    return FRAME.drop(columns="call").assign(**{name: marks})


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (("Call", "YES", " Control"), {}),
        (("group", "Offer", "Hold-out"), {}),
        (("treated", 1, 0), {}),
        (("is_control", False, True), {}),
        (("holdout", "N", "Y"), {}),
        (("contacted", "x", None), {"treatment": "contacted"}),
        (("uncontacted", 0, 1), {"treatment": "uncontacted"}),
        (("offer_yes_no", "Y", "N"), {"treatment": "offer_yes_no"}),
        (("excluded", 0, 1), {"treatment": "excluded"}),
        (("mailed", "Ja", "Nein"), {"treatment": "mailed"}),
        (("not_called", 0, 1), {"treatment": "not_called"}),
        (("got_retention_offer", 1, 0), {"treatment": "got_retention_offer"}),
        (("test_group", 1, 0), {"treatment": "test_group"}),
        (("grupo_control", "No", "Sí"), {"treatment": "grupo_control", "untreated": "Sí"}),
        (("offer", "10% off", "None"), {"treatment": "offer"}),
        (("cell", "A", "B"), {"treatment": "cell", "treated": "a"}),
        (("cell", 0, 1), {"treatment": "cell", "untreated": 1}),
        (("call", "yes", "no"), {"untreated": "no"}),
    ],
    ids=str,
)
def test_the_groups_may_be_written_in_many_ways(column, options):
    assert counts(churnsift.measure(respelt(*column), **options)) == TRUTH


@pytest.mark.parametrize(
    ("frame", "options", "asked", "first"),
    [
        (respelt("contacted", "yes", "no"), {}, "treatment", "contacted"),
        (respelt("cell", "A", "B"), {"treatment": "cell"}, "untreated", "A"),
        (respelt("call", "yes", "no"), {}, "untreated", "no"),
        (FRAME, {"treated": "si!?"}, "treated", "yes"),
        (
            FRAME.assign(plan=FRAME["plan"].replace("Top", "none")),
            {"treatment": "plan"},
            "treated",
            None,
        ),
    ],
)
def test_unclear_groups_are_asked_about(frame, options, asked, first):
    with pytest.raises(Question) as question:
        churnsift.measure(frame, **options)
    assert question.value.option == asked and first in (None, question.value.choices[0])


@pytest.mark.parametrize(
    "name",
    ["grupo_control", "cg_flag", "KG", "campaign_holdout", "without_offer", "not_control"],
)
@pytest.mark.parametrize("values", [(0, 1), ("No", "Sí"), (None, "x")], ids=str)
def test_a_flag_that_may_mark_the_control_group_is_never_read_backwards(name, values):
    for read in (churnsift.measure, churnsift.read_table):
        with pytest.raises(Question, match="held back at random"):
            read(respelt(name, *values), treatment=name)


def test_a_status_with_several_ways_of_leaving_offers_them_together():
    ways = pd.Series(["Cancelled", "Expired"] * 600).where(FRAME["churn"] == 1, "Active")
    frame = FRAME.drop(columns="churn").assign(status=ways)
    with pytest.raises(Question, match="give each of them") as question:
        churnsift.measure(frame)
    answer = question.value.answers["All but Active"]
    assert counts(churnsift.measure(frame, positive=answer.value)) == TRUTH


@pytest.mark.parametrize(
    "later",
    [
        LATER,
        LATER.assign(customer_id=LATER["customer_id"].astype(int)),
        LATER.rename(columns={"customer_id": "Account No"}),
        pd.concat([LATER, LATER[:50], trial(1500)[1200:].drop(columns="call")]),
        LATER.assign(churn=LATER["churn"].map({0: "Active", 1: "Cancelled"})),
        LATER.assign(call=LATER["plan"].map({"Top": "yes"})),
    ],
    ids=["shuffled", "no zeros", "renamed", "more rows", "words", "another call column"],
)
def test_the_lists_are_joined_to_a_later_file(later):
    assert counts(churnsift.measure(later, [CALLS, CONTROLS])) == TRUTH


def test_callers_notes_and_another_case_of_identifiers_lose_nobody():
    notes = [["yes", "done", "no answer"][k % 3] for k in range(len(CALLS))]
    lists = [part.assign(customer_id="K" + part["customer_id"]) for part in (CALLS, CONTROLS)]
    later = LATER.assign(customer_id="k" + LATER["customer_id"])
    assert counts(churnsift.measure(later, [lists[0].assign(call=notes), lists[1]])) == TRUTH


def test_those_not_reached_cannot_be_taken_off_the_list():
    frame = FRAME.assign(probability=0.5 - FRAME["months"] / 150)
    earlier = frame[frame["churn"] == 1].assign(
        call="no", customer_id=lambda f: "E" + f["customer_id"]
    )
    assert counts(churnsift.measure(pd.concat([frame, earlier]))) == TRUTH
    frame.loc[(frame["call"] == "yes") & (frame.index % 5 == 0), "call"] = "no"
    *_, later = apart(frame)
    for given in ((frame,), (later, [frame.drop(columns="churn")])):
        with pytest.raises(churnsift.InputError, match="listed but not reached"):
            churnsift.measure(*given)


def test_nor_can_they_be_deleted_from_it():
    ranked = FRAME.sort_values("months").assign(rank=range(1, 1201), reason_1="months is low")
    ranked["probability"] = 0.5 - ranked["months"] / 150
    assert counts(churnsift.measure(ranked)) == TRUTH
    fewer = ranked[ranked["rank"] % 7 > 0]
    with pytest.raises(Question, match="the list lacks 171 customers") as question:
        churnsift.measure(fewer)
    (answer,) = question.value.answers.values()
    assert churnsift.measure(fewer, drop=answer.value)["effect"] is not None


def test_taking_the_offer_is_no_treatment():
    with pytest.raises(churnsift.InputError, match="customers choose that themselves"):
        churnsift.measure(respelt("offer_accepted", 1, 0), treatment="offer_accepted")
    stayed = respelt("offer", 1, 0).assign(offer=lambda f: f["offer"] * (1 - f["churn"]))
    with pytest.raises(churnsift.InputError, match="who took an offer and stayed"):
        churnsift.measure(stayed, treatment="offer")


def test_a_built_table_gives_the_outcomes_at_the_lists_date():
    dated = [part.assign(as_of="2025-03-31") for part in (CALLS, CONTROLS, LATER)]
    later = pd.concat([LATER.assign(as_of="2025-02-28", churn=0), dated.pop()])
    assert counts(churnsift.measure(later, dated)) == TRUTH


@pytest.mark.parametrize(
    ("later", "lists", "words"),
    [
        (LATER, [CALLS], "against a control group"),
        (LATER, [CALLS.drop(columns="call"), CONTROLS], "does not say who was called"),
        (LATER, [CALLS, CALLS[:9].assign(call="control")], "rows in both groups"),
        (LATER[:1100], [CALLS, CONTROLS], "lacks 100 of the list's 1,200"),
        (pd.concat([LATER, LATER.assign(churn=0)]), [CALLS, CONTROLS], "different outcomes"),
        (LATER.drop(columns="customer_id"), [CALLS, CONTROLS], "no column 'customer_id'"),
        (LATER, [FRAME[["call"]].reset_index(names="row")], "no customers' identifiers"),
        (LATER, [FRAME[FRAME["churn"] == 0]], "nobody in either group has left"),
        (pd.concat([FRAME, FRAME.assign(churn=0)]), [], "rows that differ"),
    ],
)
def test_files_that_cannot_be_measured_say_why(later, lists, words):
    with pytest.raises(churnsift.InputError, match=words):
        churnsift.measure(later, lists)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_commands_own_list_comes_back(tmp_path, suffix):
    model_of(month(3000, 0)).save(model := tmp_path / "model.json")
    (later := month(9000, 1)).drop(columns="churn").to_csv(now := tmp_path / "now.csv", index=False)
    out = tmp_path / f"list.{suffix}"
    prices = "--value", 500, "--contact-cost", 5
    assert command("score", model, now, *prices, "--control", 0.4, "--out", out)[0] == 0
    listed = pd.read_csv(out) if suffix == "csv" else pd.read_excel(out, engine="openpyxl")
    call = later["customer_id"].map(listed.set_index("customer_id")["call"])
    later.loc[(call == "yes") & (later.index % 2 == 0), "churn"] = "No"
    later.to_csv(after := tmp_path / "later.csv", index=False, sep=";")
    found = churnsift_json("measure", after, "--list", out, *prices)
    churn = (later["churn"] == "Yes").groupby(call).mean()
    assert found["effect"] == pytest.approx(churn["control"] - churn["yes"])
    assert found["intervals"]["save_rate"][0] < 0.5 < found["intervals"]["save_rate"][1]
    assert command("measure", after, "--list", out)[1].startswith("The campaign worked: ")


def test_a_customers_later_row_without_an_outcome_is_set_aside():
    frame = trial(1500)
    with_today = pd.concat([frame, frame[frame["churn"] == 0].assign(churn=None)])
    assert churnsift.measure(with_today)["effect"] == churnsift.measure(frame)["effect"]
