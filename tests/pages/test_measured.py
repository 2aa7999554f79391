"""Campaign's tab "Did it work?"."""

import io

from pptx import Presentation

import churnsift
from churnsift.core.session.trial_files import TrialFiles
from churnsift.pages.ui import projects
from later import after_campaign, model_of, month
from pagetest import Pages
from trials import apart, trial

FRAME = trial(1500)


def give(pages, box, name, frame):
    return pages.give(box, name, frame.to_csv(index=False).encode())


def test_lists_and_a_later_file_give_the_commands_answer_and_last_in_a_project():
    pages, (calls, controls, later) = Pages("campaign", {}), apart(FRAME)
    give(pages, "trial_lists", "calls.csv", calls)
    assert "against a control group" in give(pages, "trial_outcomes", "later.csv", later)
    text, found = give(pages, "trial_lists", "controls.csv", controls), churnsift.measure(FRAME)
    assert found["notices"][0] in text and "Profit" not in text
    for name, price in (("value", "300"), ("contact_cost", "4"), ("offer_cost", "0.5")):
        text = pages.set(name, price)
    profit = churnsift.measure(FRAME, value=300, contact_cost=4, offer_cost=0.5)["profit"]
    assert f"Profit</span><b>{profit:,.0f}<" in text
    before, economics = pages.press("use_save_rate"), pages.visit.campaign.economics
    assert economics.save_rate == round(found["save_rate"], 3) and not economics.examples
    again = projects.open_file(projects.to_file(pages.visit), "p")
    again.bindings.news.clear()
    assert Pages("campaign", again).run() == before


def test_the_loaded_table_can_be_measured_once_its_questions_are_answered():
    marks = FRAME["call"].map({"yes": "A", "control": "B"})
    table = FRAME.drop(columns="call").assign(cell=marks, fee=FRAME["fee"] - 9 * (marks == "A"))
    pages = Pages("lp_svm", table)
    pages.press("keep")
    pages.run(page="campaign", campaign_tab="Did it work?")
    assert "Which column says who got the offer" in pages.press("use_as_outcomes")
    assert "Which value of 'cell'" in pages.press("trial_answer_0")
    assert "No effect can be claimed" in pages.press("trial_answer_0")
    assert not any(button.key == "use_save_rate" for button in pages.app.button)
    pages.set("trial_drop", ["fee"])
    assert "The campaign worked" in pages.set("trial_treated", "A")
    assert "The offer drove customers away" in pages.set("trial_treated", "B")
    pages.press("close_outcomes")
    assert vars(pages.visit.campaign.trial) == vars(TrialFiles())


def test_the_lists_keep_those_called_out_of_the_models_check():
    pages, model = Pages("campaign", {}), model_of(month(6000, 0))
    later = after_campaign(model, month(12_000, 1))
    pages.give("model_file", "model.json", model.to_bytes())
    text = give(pages, "new_file", "l.csv", later.drop(columns="call"))
    assert "Did a campaign run?" in text and "would have earned" not in text
    assert "If a campaign ran" in text and "does worse" not in text
    assert "a campaign worked, or the model does worse" in pages.run(campaign_tab="Review")
    pages.run(campaign_tab="Did it work?")
    listed = later.loc[later["call"] != "no", ["customer_id", "call"]]
    assert "holds on l.csv, among those not called" in give(
        pages, "trial_lists", "list.csv", listed
    )
    assert "The campaign worked" in pages.press("use_as_outcomes")


def test_the_report_and_the_slides_have_the_answer_only_of_a_random_trial_of_these_customers():
    pages = Pages("lp_svm", FRAME.drop(columns="call"))
    pages.press("keep")

    def handed_over(frame):
        pages.run(page="campaign", campaign_tab="Did it work?")
        give(pages, "trial_outcomes", "trial.csv", frame)
        pages.run(campaign_tab="Hand over")
        files = []
        for name in ("churn_report.html", "churn_slides.pptx"):
            pages.press(f"download_{name}")
            files.append(list(pages.visit.downloads.values())[-1].make())
        shapes = (s for slide in Presentation(io.BytesIO(files[1])).slides for s in slide.shapes)
        return files[0], " ".join(s.text_frame.text for s in shapes if s.has_text_frame)

    answer = churnsift.measure(FRAME)["notices"][0]
    assert all(answer in text and "a spend of" not in text for text in handed_over(FRAME))
    assert not any("held back" in text for text in handed_over(trial(1500, by_risk=True)))
    others = trial(1500, 1)[["customer_id", "call", "churn"]]
    assert "held back" in handed_over(others)[1]
    assert "held back" not in handed_over(others.assign(customer_id="X" + others["customer_id"]))[1]
    pages.set("value", "300")
    assert "30% of churners" not in handed_over(FRAME)[1]
    pages.run(campaign_tab="Did it work?")
    pages.press("use_save_rate")
    assert "% of churners" in handed_over(FRAME)[1]
