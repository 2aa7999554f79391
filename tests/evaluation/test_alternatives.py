"""The verdict on a model's attributes, and the advice when the two selectors disagree."""

import io
import json
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pptx
import pytest

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.head_to_head import HeadToHead, head_to_head
from churnsift.core.evaluation import alternatives
from churnsift.core.report.text.selectors import Selectors, standing
from churnsift.core.report.text.sentences import plain_proof
from churnsift.core.report.text.trust import Verdict
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS, churnsift_json, shared
from support import churnsift as command


def made_up(rows=4000, seed=0):
    """`plan` has no equal, `bill` is nearly a copy of `usage`, and the rest matter a little."""
    rng = np.random.default_rng(seed)
    names = ["plan", "usage", "calls", "visits", "emails", "logins", "noise"]
    frame = pd.DataFrame(rng.normal(size=(rows, 7)), columns=names)
    frame["bill"] = 3 * frame["usage"] + 0.2 * rng.normal(size=rows)
    risk = frame[names] @ [1.2, 0.9, 0.22, 0.2, 0.2, 0.2, 0] + rng.logistic(size=rows)
    return frame.assign(churn=risk > 0.8)


@pytest.fixture(scope="module")
def table():
    return load_table(made_up())


def run(table, **settings):
    return Study(table, Settings(**settings)).run().result()


def verdict(result, share=0.03):
    return Verdict(result, result.find_alternatives(share))


def test_a_real_substitute_is_told_from_the_next_best_column(table):
    found = verdict(result := run(table, max_attributes=3, loss="squared"))
    twin, weak = result.attributes[1:]
    other = {"usage": "bill", "bill": "usage"}[twin]
    assert found.sentences.startswith(
        f"plan is indispensable. {twin} could be replaced by {other}. {weak} could give way to "
    )
    roles = dict(found.table[["Attribute", "Verdict"]].to_numpy())
    assert roles[twin] == f"Has a real substitute: {other}"
    assert roles[weak].startswith("No real substitute; the next-best column is ")
    assert found.basis.startswith("Proven: exactly 8 sets of 3 attributes come within 3%")


def test_a_category_with_many_levels_is_no_substitute_by_chance():
    frame = made_up(300).assign(branch=[f"b{k % 40}" for k in range(300)])
    result = run(load_table(frame), max_attributes=2, forbid=("bill",))
    found, names = result.find_alternatives(0.9), result.problem.dataset.names
    role = found.roles[names.index("usage")]
    assert names.index("branch") in role.next_best and not role.substitutes


def test_a_required_attribute_is_not_called_indispensable(table):
    text = verdict(run(table, max_attributes=3, require=("noise",), forbid=("bill",))).sentences
    assert text == (
        "noise is required by a rule. Under your rules, plan and usage are indispensable."
    )


def test_a_verdict_names_the_costs_or_the_pairs_that_it_rests_on(table):
    text = verdict(run(table, costs={"bill": 30}, budget=2)).sentences
    assert text == "At your costs, plan and usage are indispensable."
    found = verdict(run(table, max_attributes=2, shape="pairs", loss="squared"))
    assert found.sentences.startswith("In a model with pairs, plan is indispensable.")
    assert found.basis.endswith("with pairs.")


def test_two_attributes_of_one_model_that_repeat_each_other_are_named(table):
    result = run(table, max_attributes=3, loss="squared")
    both = tuple(sorted(map(result.problem.dataset.names.index, ("plan", "usage", "bill"))))
    found = verdict(result.preferring(both), 0.1)
    extra, main = re.search(r"(\w+) largely repeats (\w+)\.", found.sentences).groups()
    assert {extra, main} == {"bill", "usage"} and found.sentences.count("largely") == 1
    roles = dict(found.table[["Attribute", "Verdict"]].to_numpy())
    assert roles[extra] == f"Largely repeats {main}, which the model has too"


def test_the_verdict_and_its_table_agree_on_what_is_hard_to_replace():
    telco = load_table(shared("data/churn/telco.csv"))
    found = verdict(run(telco, shape="curves", loss="squared", c1=0.005, max_attributes=9), 0.01)
    hard = [row for row in found.table.to_numpy() if row[2] == "Hard to replace"]
    sentence = next(part for part in found.sentences.split(". ") if "hard to replace" in part)
    assert {row[0] for row in hard} == {n for n in found.result.attributes if n in sentence}
    assert all(0.9 < int(row[1].split()[0]) / len(found.near_best.sets) < 1 for row in hard)
    partial = replace(found.found, near_best=replace(found.near_best, complete=False))
    assert "hard to replace" not in Verdict(found.result, partial).sentences


def test_an_attribute_that_only_the_training_rows_need_is_not_called_indispensable():
    table = load_table(frame := made_up())
    frame.loc[table.split.train, "noise"] += 0.6 * frame["churn"]
    found = verdict(run(load_table(frame), max_attributes=3, forbid=("bill",)), 0.01)
    assert "plan and usage are indispensable. noise is needed only on the" in found.sentences
    assert list(found.table["Verdict"]).count("Indispensable") == 2


def test_nothing_is_indispensable_in_noise():
    found = verdict(run(load_table(INPUTS / "pure_noise.csv"), max_attributes=2), 0.0)
    assert found.sentences.startswith("No attribute can be called indispensable")
    assert found.near_best.always and "Indispensable" not in set(found.table["Verdict"])


def test_a_stopped_search_is_called_partial_and_proves_nothing(table):
    (control := Control()).stop()
    result = run(table, max_attributes=2)
    found = Verdict(result, result.find_alternatives(control=control, quick=True))
    assert found.sentences.endswith("may be indispensable, but the proof is not finished.")
    assert found.basis.startswith("The list is partial") and found.notice.remedies
    assert result.find_alternatives(quick=True).near_best.complete


def test_a_set_that_is_not_near_best_is_measured_against_the_true_best(table):
    result = run(table, method="bilevel", max_attributes=2)
    names = result.problem.dataset.names
    poor = result.with_model(result.problem.candidate((names.index("noise"), names.index("usage"))))
    found = poor.find_alternatives()
    assert next(iter(found.near_best.sets)) == run(table, max_attributes=2).model.attributes
    assert Verdict(poor, found).sentences.startswith(
        "Chosen on held-out rows, this model does without plan. Every set of two within 1%"
    )
    assert "is not among the near-best sets of 2 attributes" in standing(found, "linear")


@pytest.mark.parametrize(
    ("settings", "c2", "budget"),
    [
        ({"c2": 0.05}, 0.05, None),
        ({"budget": 4}, 0, 4),
        ({"max_attributes": 3}, 0, None),
        ({}, 0, 0),
    ],
)
def test_costs_count_as_they_did_in_the_choice(table, settings, c2, budget):
    result = run(table, costs={"usage": 3, "calls": 0.5}, **settings)
    problem, count = result.problem, len(result.model.attributes)
    cost, objective = problem.rules.cost_of, problem.solver.objective
    budget = cost(result.model.attributes) if budget == 0 else budget or np.inf
    sets = (s for s in combinations(range(8), count) if cost(s) <= budget)
    values = {s: objective(s) + c2 * cost(s) for s in sets}
    cutoff = 0.95 * min(values.values()) + 0.05 * objective(())
    found = result.find_alternatives(0.05)
    assert set(found.near_best.sets) == {s for s in values if values[s] <= cutoff}
    assert next(iter(found.near_best.sets)) == result.model.attributes


def test_a_preferred_set_has_settings_that_make_it_again(table):
    result = run(table, max_attributes=3)
    other = list(result.find_alternatives(0.03).near_best.sets)[-1]
    preferred = result.preferring(other)
    again = Study(table, preferred.settings).run().result()
    assert again.identity == preferred.identity != result.identity
    assert not preferred.selection.certificate.proven
    assert f"AUC is {again.model.validation.auc.value:.3f} instead of" in preferred.rules_note
    assert preferred.rules_note.endswith("within chance.")
    poor = result.preferring(
        tuple(map(result.problem.dataset.names.index, ("calls", "noise", "usage")))
    )
    assert poor.rules_note.endswith("more than chance.")
    assert verdict(poor).sentences == (
        "This model, picked in place of the search's own, lacks plan, without which no set of "
        "three comes within 3% of the best fit to training rows."
    )
    assert set(verdict(poor).table["Verdict"]) == {"Not indispensable"}
    assert verdict(again).basis == "Your rules allow no other set of this size."
    assert plain_proof(again, False)["text"].startswith("Your rules allow only this set")
    assert set(preferred.find_alternatives(0.03).roles) == set(other)
    assert preferred.preferring(result.model.attributes) is result


def test_the_json_lists_the_sets_and_python_agrees(tmp_path):
    made_up().to_csv(file := tmp_path / "made_up.csv", index=False)
    options = "--shape=linear", "--max-attributes=2", "--near-best=0.02"
    printed = churnsift_json("fit", file, *options)
    near = printed["near_best"]
    assert list(near) == ["share", "complete", "count", "sets", "always", "ever"]
    assert (near["share"], near["complete"], near["count"]) == (0.02, True, 2)
    assert (near["always"], near["ever"]) == (["plan"], ["bill", "plan", "usage"])
    assert near["sets"][0]["attributes"] == sorted(printed["attributes"])
    assert near["sets"][0]["objective"] == pytest.approx(printed["objective"], rel=1e-8)
    analysis = churnsift.fit(file, shape="linear", max_attributes=2, near_best=0.02)
    assert json.loads(json.dumps(analysis.summary()))["near_best"] == near
    assert "near-best" in analysis.figures() and "plan is indispensable." in repr(analysis)
    assert "plan is indispensable." in command("fit", file, *options)[1]
    assert "near_best" not in churnsift_json("fit", file, *options[:2])


@pytest.mark.parametrize("share", ["-0.1", "1", "5", "nan"])
def test_a_share_out_of_range_is_refused_before_the_table_is_read(share):
    status, _, error = command("fit", "missing.csv", f"--near-best={share}")
    assert status == 2 and "such as 0.01 for 1%" in " ".join(error.split())


def test_a_model_with_no_attribute_has_one_set():
    near = churnsift.fit(INPUTS / "clean.csv", c2=1e6, near_best=0.01).summary(False)["near_best"]
    assert (near["complete"], near["count"], near["ever"]) == (True, 1, [])


def test_the_report_and_the_slides_carry_the_verdict(tmp_path):
    made_up().to_csv(file := tmp_path / "made_up.csv", index=False)
    for name in ("report.html", "deck.pptx"):
        options = "--shape=linear", "--max-attributes=2", "--out", tmp_path / name
        assert command("report", file, *options)[0] == 0
    deck = pptx.Presentation(io.BytesIO((tmp_path / "deck.pptx").read_bytes()))
    slides = " ".join(s.text for slide in deck.slides for s in slide.shapes if s.has_text_frame)
    for text in ((tmp_path / "report.html").read_text(), slides):
        assert "Plan is indispensable." in text and "could be replaced by" in text


def test_a_longer_search_goes_on_from_a_quick_one(table, monkeypatch):
    monkeypatch.setattr(alternatives, "QUICK_LISTING_SECONDS", 0.0)
    result = run(table, max_attributes=4)
    quick = result.find_alternatives(0.05, quick=True)
    assert not quick.is_final and result.find_alternatives(0.05, quick=True) is quick
    whole = result.find_alternatives(0.05)
    assert whole.near_best.complete and set(quick.near_best.sets) < set(whole.near_best.sets)
    assert result.find_alternatives(0.05, quick=True) is whole


def contest(table, bilevel, lp_svm):
    rivals = Settings(method="bilevel", metric="auc", **bilevel), Settings(**lp_svm)
    return head_to_head(table, rivals, Control(), Pool())


def test_a_real_lead_is_clear_and_test_rows_take_no_part(table):
    found = contest(table, {"max_attributes": 1}, {"max_attributes": 2})
    assert found.is_clear and found.lead < -0.03
    outcomes = table.outcomes.copy()
    outcomes[table.split.test] = ~outcomes[table.split.test]
    other = contest(replace(table, outcomes=outcomes), {"max_attributes": 1}, {"max_attributes": 2})
    assert other.scores == pytest.approx(found.scores, abs=1e-9)


def test_the_bilevel_selectors_luck_on_validation_rows_is_no_lead():
    rng, leads = np.random.default_rng(0), []
    for _ in range(6):
        frame = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("x")
        noise = load_table(frame.assign(churn=rng.random(400) < 0.4))
        leads.append(contest(noise, {"max_attributes": 3}, {"max_attributes": 3}))
    assert not any(found.is_clear and found.lead > 0 for found in leads)
    assert np.mean([found.scores[0] for found in leads]) == pytest.approx(0.5, abs=0.03)


def test_a_split_by_date_is_compared_forward_in_time():
    days = pd.date_range("2024-01-01", periods=1500)
    dated = churnsift.read_table(made_up(1500).assign(as_of=days), split_date="as_of")
    found = contest(dated, {"max_attributes": 2, "folds": 3}, {"max_attributes": 2})
    assert dated.split.runs_forward and found.folds >= 2 and not found.is_clear


@pytest.mark.parametrize(
    ("counts", "scores", "advice"),
    [
        ((3, 2), (0.80, 0.75), "Keep the bilevel selector's model: it scores higher"),
        ((2, 3), (0.75, 0.80), "Keep LP-SVM's model: it scores higher"),
        ((2, 3), (0.79, 0.80), "Keep the bilevel selector's model: the scores differ by no more"),
        ((3, 2), (0.80, 0.79), "Keep LP-SVM's model: the scores differ by no more"),
        ((1, 1), (0.80, 0.80), "Both selectors choose the same attributes. Keep LP-SVM's"),
        ((2, 3), None, "Keep the bilevel selector's model: the scores could not be compared"),
    ],
)
def test_the_advice_follows_a_clear_lead_and_otherwise_the_smaller_model(
    table, counts, scores, advice
):
    results = (run(table, max_attributes=count) for count in counts)
    assert Selectors(*results, scores and HeadToHead(scores, 0.01, 5)).advice.startswith(advice)


def test_a_lead_between_two_shapes_is_not_put_down_to_the_selector(table):
    results = (run(table, max_attributes=2, shape=shape) for shape in ("linear", "curves"))
    advice = Selectors(*results, HeadToHead((0.75, 0.80), 0.01, 5)).advice
    assert advice.endswith("because it has curves and the other has straight lines.")
