"""The dashboard on a trial."""

from churnsift.pages.ui import projects
from pagetest import Pages
from trials import uneven_trial

FRAME = uneven_trial()[0]


def test_a_trial_goes_from_the_data_page_to_a_call_list_and_lasts_in_a_project():
    pages = Pages("data", FRAME.to_csv(index=False).encode(), max_attributes=2)
    assert "whom the offer keeps" in pages.run()
    assert "who got the offer left, against" in pages.press("remedy_treatment_call")
    assert "2 of 4 attributes say whom the offer keeps" in pages.run(page="lp_svm")
    pages.press("keep")
    text = pages.run(page="campaign")
    assert "customers at example prices, to keep about" in text and "Never listed" in text
    assert "Do not contact them" in text and "Do not contact them" not in pages.set("control", "0")
    assert "for an expected profit of" in pages.press("own_prices")
    assert "worth their 'Fee" in pages.set("value_column", "fee")
    before = pages.run(uplift_tab="The model")
    assert "of those called left, against" in before and "By risk" in before
    again = projects.open_file(projects.to_file(pages.visit), "p")
    again.bindings.news.clear()
    assert Pages("campaign", again).run() == before


def test_the_groups_can_be_swapped_and_the_treatment_cleared():
    pages = Pages("data", FRAME)
    pages.run()
    pages.set("treatment", "call")
    treated = pages.visit.table.treated
    pages.set("treated", "control")
    assert (pages.visit.table.treated == ~treated).all()
    assert "churned" in pages.set("treatment", "")
    assert pages.visit.table.treated is None and pages.visit.settings.metric != "qini"


def test_an_offer_that_works_the_same_for_everybody_can_be_kept_and_handed_over():
    pages = Pages("data", uneven_trial(3000, varies=False)[0], untuned=True)
    pages.run()
    pages.set("treatment", "call")
    text = pages.run(page="lp_svm")
    assert "The offer works about the same for everybody" in text and "Lower it" not in text
    pages.press("keep")
    for tab in ("Whom to call", "The model", "Pinned models", "Hand over"):
        assert "same for everybody" in pages.run(page="campaign", uplift_tab=tab)
