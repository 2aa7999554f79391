"""A button works from the moment that it is drawn."""

from churnsift.pages.ui.visit.bindings import Bindings


def test_a_press_that_interrupts_the_first_drawing_of_its_button_counts():
    bindings, done = Bindings(), []
    bindings.begin_page("lp_svm")
    bindings.end_page()
    bindings.begin_page("lp_svm")
    bindings.offer("keep", lambda: done.append("kept"))
    bindings.press("keep")
    assert bindings.carry_out() and done == ["kept"]
