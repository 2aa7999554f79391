"""A move of a slider in the instant that the answer to an earlier action replaces it."""

import pytest
from playwright.sync_api import expect

C2 = "C2, the price of an attribute"
# A browser that has fallen behind: the server's messages wait, and are then read in one go.
BACKLOG = """
let held = null, socket;
window.WebSocket = class extends WebSocket {
  constructor(...all) {
    super(...all);
    socket = this;
    this.addEventListener('message', event => {
      if (held?.push(event.data)) event.stopImmediatePropagation();
    });
  }
};
window.fallBehind = () => { held = []; };
window.catchUp = () => {
  const backlog = held;
  held = null;
  for (const data of backlog) socket.dispatchEvent(new MessageEvent('message', {data}));
};
"""
PRESS_AND_CATCH_UP = """async () => {
  const thumb = document.activeElement, before = thumb.ariaValueText;
  thumb.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft', bubbles: true}));
  await null;
  catchUp();
  return [before, thumb.ariaValueText];
}"""


@pytest.fixture
def dashboard(visitor):
    dashboard = visitor("lp-svm?demo=subscription&shape=linear", script=BACKLOG)
    dashboard.sees("Proven.")
    dashboard.settle()
    dashboard.unfold("Your rules")
    return dashboard


def answer_unseen(dashboard, label, *texts):
    dashboard.page.evaluate("fallBehind()")
    for text in texts:
        dashboard.type(label, text)
        dashboard.settle()  # which follows the wire, not the page


@pytest.mark.parametrize("budgets", [[3], [4, 3]])
def test_a_key_press_counts(dashboard, budgets):
    holder = dashboard.page.locator(".st-key-c2")
    height = holder.bounding_box()["height"]
    answer_unseen(dashboard, "Budget", *budgets)
    dashboard.focus(C2)
    before, after = dashboard.page.evaluate(PRESS_AND_CATCH_UP)
    dashboard.settle()
    assert before != after == dashboard.controls()[C2]
    assert dashboard.address()["c2"] == [after]
    expect(dashboard.page.get_by_role("slider", name=C2)).to_have_count(1)
    expect(dashboard.box(C2)).to_be_focused()
    assert holder.bounding_box()["height"] == pytest.approx(height, abs=0.5)


def test_a_drag_ends_where_it_would_have(dashboard):
    def drag(meanwhile):
        thumb = dashboard.page.locator(".st-key-c2").get_by_test_id("stSliderThumbValue").first
        thumb.scroll_into_view_if_needed()
        box, mouse = thumb.locator("..").bounding_box(), dashboard.page.mouse
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        mouse.move(x, y)
        mouse.down()
        mouse.move(x - 30, y, steps=3)
        meanwhile()
        dashboard.settle()
        mouse.move(x - 60, y, steps=3)
        mouse.up()
        dashboard.settle()
        return dashboard.address().get("c2")

    undisturbed = drag(lambda: None)
    assert undisturbed not in (None, ["0.0"])
    dashboard.press("As published")
    answer_unseen(dashboard, "Budget", 3)
    assert drag(lambda: dashboard.page.evaluate("catchUp()")) == undisturbed
