"""What a page shows is what is in force."""

import io
import threading

import numpy as np
import pandas as pd
import pytest
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

import churnsift
import pagetest
from churnsift.core.selection.kkt import milp
from churnsift.core.session.uploads import Upload
from churnsift.core.table.demos import DEMOS
from churnsift.pages.ui import progress, projects, trust
from churnsift.pages.ui.bilevel import views as bilevel_views
from churnsift.pages.ui.data import role_editor
from churnsift.pages.ui.lp_svm import answers
from churnsift.pages.ui.lp_svm import views as lp_svm_views
from pagetest import Pages
from support import INPUTS

DEMO = {"demo": "subscription"}
LEFT_OPEN = "st.sidebar.container().__enter__(); frame.run_page"


def view_of(pages):
    return answers.answers_of(pages.visit, pages.visit.table).shown


def held_until_stopped(monkeypatch, module, name, control_at):
    """The function waits for its control's stop, or for the returned event."""
    real, release = getattr(module, name), threading.Event()

    def held(*arguments):
        while not (release.is_set() or arguments[control_at].event.wait(0.01)):
            pass
        return real(*arguments)

    monkeypatch.setattr(module, name, held)
    return release


def test_the_bilevel_price_changes_nothing_on_the_lp_svm_page():
    pages = Pages("lp_svm", price=0.01)
    pages.pick(pages.models[2])
    assert pages.visit.settings.c2 and pages.visit.settings.max_attributes is None
    assert "Cross-validation chose" in pages.press("recommended")
    assert pages.visit.settings.price == 0.01


def test_the_trust_check_starts_again_after_a_stop(monkeypatch):
    release = held_until_stopped(monkeypatch, trust, "stability", 3)
    pages = Pages("lp_svm")
    pages.visit.choices.preferences["lp_tab"] = "Can I trust it?"
    pages.draw_until("Would other customers")
    pages.app.button(key="stop").click()
    pages.draw()
    assert "stopped before its end" in pages.run()
    release.set()
    pages.press("again_trust")
    assert "40 random halves" in pages.app.get("plotly_chart")[-1].proto.spec


def test_a_page_has_no_gap_if_streamlit_drops_what_its_polls_drew(monkeypatch):
    def poll_twice(_):
        for name in ("first", "second"):
            progress.poll(name, lambda: None)

    pages, sent = Pages("lp_svm"), []
    monkeypatch.setattr(lp_svm_views, "offer", poll_twice)
    monkeypatch.setattr(ForwardMsgQueue, "_before_enqueue_msg", sent.append)
    pages.draw()
    deltas = {tuple(m.metadata.delta_path): m.delta for m in sent if m.HasField("delta")}
    lasting = {path for path, delta in deltas.items() if not delta.fragment_id}
    polls = [path for path in deltas.keys() - lasting if path[:-1] in lasting]
    assert len(polls) > 1
    assert [
        path
        for path in (*lasting, *polls)
        if path[-1] and (*path[:-1], path[-1] - 1) not in lasting
    ] == []


def test_a_run_that_follows_a_poll_is_not_drawn_in_the_polls_container(monkeypatch):
    monkeypatch.setattr(pagetest, "SCRIPT", pagetest.SCRIPT.replace("frame.run_page", LEFT_OPEN))
    app = Pages("lp_svm").app
    assert [len(part.get("bidi_component")) for part in (app.main, app.sidebar)] == [2, 0]


def test_the_independent_check_starts_again_after_a_failure(monkeypatch):
    pages = Pages("bilevel", max_attributes=2)
    pages.press("start")
    with monkeypatch.context() as failing:
        failing.setattr(bilevel_views, "kkt_problem", lambda _: 1 / 0)
        assert "failed unexpectedly" in pages.run(bilevel_tab="Independent check")
    assert "failed unexpectedly" not in pages.press("again_kkt problem")


def test_a_set_that_no_c2_gives_shows_no_c2_and_its_handle_is_between_its_neighbours():
    pages = Pages("lp_svm", DEMOS["subscription"].make(), costs={"Contract": 2.5})
    picked = next(model for model in pages.models if model["c2"] is None)
    pages.pick(picked)
    assert pages.explorer["at"]["c2"] is pages.explorer["present"]["c2"] is None
    for factor, sign in ((1.01, -1), (0.99, 1)):
        pages.move(c2=factor * picked["handle"], size=None)
        assert np.sign(pages.explorer["present"]["size"] - picked["size"]) == sign


@pytest.mark.parametrize("budget", [None, 9.0])
def test_a_click_with_costs_leaves_the_budget_alone_and_can_be_undone(budget):
    rules = {"costs": {"Contract": 2.5, "Monthly fee": 0.5}, "budget": budget}
    frame = DEMOS["subscription"].make()
    pages = Pages("lp_svm", frame, **rules)
    before, asked = view_of(pages), pages.visit.settings
    cost = next(model["size"] for model in pages.models if model["c2"] is None)
    assert f"that costs at most {cost:g}" in pages.move(c2=None, size=cost)
    picked = view_of(pages).result
    assert (
        picked.attributes
        == churnsift.fit(frame, shape="linear", **rules | {"budget": cost}).attributes
    )
    assert picked.attributes != before.result.attributes
    assert (picked.settings.budget, pages.visit.settings) == (cost, asked)
    pages.press("published")
    assert view_of(pages).result.attributes == before.result.attributes


def test_a_click_on_the_chart_of_a_larger_budget_keeps_to_the_new_one():
    pages = Pages("lp_svm", DEMOS["subscription"].make(), costs={"Contract": 2.5})
    largest = pages.models[-1]["size"]
    pages.set("budget", "2")
    assert "that costs at most 2" in pages.move(c2=None, size=largest)


@pytest.mark.parametrize("text", ["1,5", "abc", "-1", "nan", "inf"])
def test_a_number_that_cannot_be_used_is_named_and_the_old_one_shown(text):
    pages = Pages("lp_svm", budget=2)
    assert f"'{text}' was not used" in pages.set("budget", text)
    assert (pages.widget("budget").value, pages.visit.settings.budget) == ("2", 2)
    assert "was not used" not in pages.set("budget", " ")
    assert pages.visit.settings.budget is None


def test_a_count_beyond_its_limits_is_named_and_the_old_one_shown():
    pages = Pages("bilevel")
    assert "'21' was not used. Type a whole number from 1 to 20." in pages.set("folds", 21)
    assert (pages.widget("folds").value, pages.visit.settings.folds) == (1, 1)


def test_a_capacity_alone_leaves_the_prices_examples():
    pages = Pages("lp_svm")
    pages.press("keep")
    pages.run(page="campaign")
    assert "At example prices" in pages.set("capacity", "37")
    assert "without commas" in pages.set("offer_cost", "12,5")
    assert "At an example value, contact cost and save rate," in pages.set("offer_cost", "12.5")
    again = Pages("campaign", projects.open_file(projects.to_file(pages.visit), "p"))
    assert "Still examples: value, contact cost and save rate." in again.text
    assert "example" not in again.press("own_prices")


def test_a_picked_bilevel_count_is_marked_worded_and_undone():
    pages = Pages("bilevel", DEMO | {"max_attributes": "4"})
    winner = pages.press("start")
    text = pages.move(c2=None, size=2)
    assert "Proven. No model that uses exactly 2 attributes" in text and "The winner has 4" in text
    assert pages.explorer["present"]["size"] == pages.explorer["at"]["size"] == 2
    assert "Test, " not in text and "Test, " in pages.press("reveal")
    assert "Test, " not in pages.move(c2=None, size=3)
    assert pages.press("to_winner") == winner


def test_the_address_of_a_picked_bilevel_count_opens_it_again():
    pages = Pages("bilevel", DEMO | {"max_attributes": "4"})
    pages.press("start")
    picked = pages.move(c2=None, size=2)
    other = Pages("bilevel", pages.address)
    assert other.address == pages.address and other.address["pick"] == ["2"]
    assert other.press("start") == picked
    other.press("to_winner")
    assert "pick" not in other.address


@pytest.mark.parametrize("page", ["lp_svm", "bilevel"])
def test_both_pages_headline_validation_rows_and_show_test_rows_only_when_asked(page):
    pages = Pages(page, "clean.csv", untuned=True)
    text = pages.press("start") if page == "bilevel" else pages.text
    assert "on validation rows" in pages.explorer["present"]["headline"] and "Test, " not in text
    assert "Test, " in pages.press("reveal")
    assert "on validation rows" in pages.explorer["present"]["headline"]


def test_a_mistaken_rule_costs_no_search():
    pages = Pages("bilevel", require=["calls"])
    finished = pages.press("start")
    assert "must be in and must not be in" in pages.set("forbid", ["calls"])
    assert pages.app.button(key="search").disabled
    pages.set("forbid", ["months"])
    assert pages.press("search") != finished
    assert pages.set("forbid", []) == finished


def test_the_independent_check_gets_the_time_limit_now_shown(monkeypatch):
    real, given = milp.solve, []

    def solve(problem, control):
        given.append(control.seconds_left)
        return real(problem, control.within(1))

    monkeypatch.setattr(milp, "solve", solve)
    pages = Pages("bilevel")
    pages.press("start")
    pages.run(bilevel_tab="Independent check")
    pages.set("time_limit", 3000.0)
    pages.press("check")
    assert given[0] > 2000


def test_compare_names_what_it_leaves_out_and_goes_stale_only_for_what_it_uses():
    pages = Pages("compare", forbid=["calls"])
    assert "left out of every line: 'calls'" in pages.text
    for method in ("lp-svm", "lp-svm-pairs", "bilevel", "tree", "l1-logistic"):
        pages.set(f"compare_{method}", False)
    text = pages.press("run")
    assert "SVM, all allowed" in text and "all attributes" not in text
    pages.visit.config.change(folds=3, rule="margin", require=["months"])
    assert "have changed" not in pages.run()
    assert "none uses them here: required attributes, the margin rule, folds" in pages.text
    assert not pages.app.button(key="download_comparison.csv").disabled
    assert "have changed" in pages.set("loss", "squared")
    assert pages.app.button(key="download_comparison.csv").disabled


@pytest.mark.parametrize(
    ("page", "name", "kind"), [("bilevel", "cap", str), ("compare", "compare_most", int)]
)
def test_the_address_gives_and_follows_each_pages_cap(page, name, kind):
    pages = Pages(page, DEMO | {"max_attributes": "3"})
    assert pages.widget(name).value == kind(3)
    pages.set(name, kind(5))
    assert pages.address["max_attributes"] == ["5"]
    pages.run(page="lp_svm")
    assert pages.address["max_attributes"] == ["3"]


def test_prices_in_an_address_without_a_table_are_only_offered():
    pages = Pages("lp_svm", {"c1": "5", "c2": "15", "loss": "squared"})
    pages.upload("clean.csv")
    assert "The address had C1 = 5 and C2 = 15" in pages.run()
    assert pages.address == {"loss": ["squared"]}
    assert "The address had" not in pages.press("take_offer")
    assert pages.address == {"c1": ["5.0"], "c2": ["15.0"], "loss": ["squared"]}


def test_a_demos_address_holds_its_rules_and_an_uploads_names_no_column():
    pages = Pages("lp_svm", DEMO)
    rules = {"require": ["Plan", "Contract"], "forbid": ["Total paid"], "costs": {"Plan": 0.5}}
    pages.visit.config.change(**rules, budget=4, max_levels=2, folds=3, rule="margin")
    pages.run()
    assert Pages("lp_svm", pages.address).visit.settings == pages.visit.settings
    pages.visit.pending.amend(seed=1)
    assert "without your changes on the Data page" in pages.run()
    assert Pages("lp_svm", require=["calls"], costs={"months": 2}, c2=0.1).address == {
        "c2": ["0.1"]
    }


def test_the_split_box_names_the_split_in_force():
    frame = pd.read_csv(INPUTS / "clean.csv")
    frame["joined"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), "D")
    pages = Pages("data", frame.assign(month=frame["churn"].eq("Yes") * 5 + np.arange(300) % 2))
    pages.set("split", "By date: joined")
    assert pages.visit.table.split.train.max() < pages.visit.table.split.test.min()
    pages.set("split", "By customer: customer_id")
    options = pages.visit.table.options
    assert (options.split_date, options.split_group) == (None, "customer_id")
    assert "is still loaded" in pages.set("split", "By date: month")
    assert pages.widget("split").value == "By customer: customer_id"


def test_edits_to_one_sheet_do_not_block_another_and_wait_for_its_return():
    first, book = pd.read_csv(INPUTS / "clean.csv"), io.BytesIO()
    second = first.drop(columns="churn").add_prefix("other ")
    second["CHURN"] = first["churn"].eq("Yes") * 1
    with pd.ExcelWriter(book) as writer:
        first.to_excel(writer, sheet_name="A", index=False)
        second.to_excel(writer, sheet_name="B", index=False)
    pages = Pages("data")
    visit = pages.visit
    visit.pending.propose(
        Upload("book.xlsx", book.getvalue(), visit.table.options.replace(sheet="A"))
    )
    visit.pending.propose(role_editor.with_role(visit.pending.proposed, "calls", "leak"))
    visit.pending.amend(kinds={"months": "category"}, target="churn", positive="No")
    visit.pending.amend(split_group="customer_id")
    pages.run(data_tab="How it was read")
    edited = visit.table.columns
    assert [column.role for column in edited if column.name == "calls"] == ["leak"]
    pages.set("read_sheet", "B")
    assert (visit.pending.refused, visit.table.target, visit.table.positive) == (None, "CHURN", "1")
    pages.set("read_keep_case", True)
    pages.set("read_sheet", "A")
    assert visit.table.columns == edited
