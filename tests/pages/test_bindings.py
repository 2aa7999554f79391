from collections import deque

from hypothesis import given, settings
from hypothesis import strategies as st

from churnsift.core.base.errors import InputError
from churnsift.pages.ui.visit.bindings import Bindings

VALUES = st.integers(0, 3)
EVENTS = st.tuples(st.sampled_from(["user", "other", "server", "up", "down"]), VALUES)


@settings(max_examples=300)
@given(st.lists(EVENTS, max_size=30))
def test_every_move_is_heard_once_and_nothing_else_however_late_the_messages(events):
    bindings, moves, heard, up, down = Bindings(), [], [], deque(), deque()
    server = {"value": 0}

    def change(value):
        heard.append(value)
        server["value"] = value

    def draw():
        down.append((bindings.bind("slider", server["value"], change), server["value"]))

    def deliver_up():
        state = up.popleft()
        bindings.hear(state)
        bindings.hear(state)  # as after an interrupted run
        draw()

    def deliver_down(browser):
        key, value = down.popleft()
        return browser if key in browser else {key: value}

    draw()
    browser = deliver_down({})
    for event, value in events:
        if event == "user" and value not in browser.values():
            browser = dict.fromkeys(browser, value)
            moves.append(value)
        if event in ("user", "other"):
            up.append(browser)
        elif event == "server":
            server["value"] = value
            draw()
        elif event == "up" and up:
            deliver_up()
        elif event == "down" and down:
            browser = deliver_down(browser)
    while up:
        deliver_up()
    while down:
        browser = deliver_down(browser)
    assert heard == moves
    assert list(browser.values()) == [server["value"]]


class Page:
    """A box, and a button that saves what the box held when the page was drawn."""

    def __init__(self):
        self.bindings, self.value, self.saved = Bindings(), 1, []
        self.run({})

    def change(self, value):
        if value < 0:
            raise InputError("Too small.")
        self.value = value

    def run(self, state, press=False):
        if press:
            self.bindings.press("save")
        self.bindings.hear(state)
        self.bindings.carry_out()
        self.bindings.begin_page("page")
        self.key = self.bindings.bind("box", value := self.value, self.change)
        if value:
            self.bindings.offer("save", lambda: self.saved.append(value))
        self.bindings.offer("double", lambda: self.change(2 * value))
        self.bindings.end_page()
        self.bindings.carry_out()


def test_a_press_acts_on_the_value_that_came_with_it_unless_that_disables_the_button():
    page = Page()
    key = page.key
    page.run({key: 2}, press=True)
    page.run({key: 0}, press=True)
    page.run({key: 3})
    assert (page.saved, page.key) == ([2], key)


def test_a_second_press_acts_on_what_the_first_brought_about():
    page = Page()
    page.bindings.press("double")
    page.run({}, press=True)
    assert page.saved == [2]


def test_a_refused_value_is_explained_once_and_the_widget_shows_what_is_in_force():
    page = Page()
    first = page.key
    page.run({first: -1})
    page.run({first: -1}, press=True)  # before the browser has shown the refusal
    assert (page.bindings.problems, page.value, page.saved) == ({"box": "Too small."}, 1, [])
    assert page.key != first
    page.run({page.key: 1}, press=True)
    assert (page.bindings.problems, page.saved) == ({}, [1])


def test_a_new_session_ignores_what_the_browser_still_reports_of_the_last():
    left_over, page = {Page().key: 7}, Page()
    page.run(left_over)
    assert page.value == 1
