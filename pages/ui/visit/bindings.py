"""What each widget in the browser shows, so that a user's action can be told from an echo.

The browser sends the value of every widget with every action, possibly late. So a widget is only
ever given one value by the server: the one it is created with. To show another, the server retires
it and creates a new one under a new key. A report that differs from the last one for the same key
can then only be the user's doing.
"""

import secrets
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from churnsift.core.base.errors import InputError
from churnsift.pages.ui.remedies import on_page
from churnsift.pages.ui.show import Tone

RETIRED = 32  # widgets that are still listened to, since the browser may not have replaced them yet

Action = Callable[[], object]


@dataclass(eq=False)
class Widget:
    """One widget in the browser, from its creation under a key until it is replaced."""

    name: str
    key: str
    first: Any  # the value that it was created with
    value: Any  # that, or the last that it reported
    options: Any
    on_change: Callable[[Any], object]
    read: Callable[[Any], Any]  # from Streamlit's state to a value
    empties_itself: bool = False  # once its edit is in force, which is no action of the user's
    refused: bool = False  # its value could not be used


@dataclass
class Bindings:
    """One visitor's widgets and buttons. No `on_change` or action may call Streamlit, because a
    newer report interrupts the script at any such call."""

    problems: dict[str, str] = field(default_factory=dict)  # errors of the last action, by widget
    news: list[tuple[str, Tone]] = field(default_factory=list)  # its messages for the whole page
    _live: dict[str, Widget] = field(default_factory=dict)
    _retired: deque[Widget] = field(default_factory=lambda: deque(maxlen=RETIRED))
    _page: str = ""
    _drawn: set[str] = field(default_factory=set)
    _pressed: deque[str] = field(default_factory=deque)
    _drawn_actions: dict[str, Action] = field(default_factory=dict)
    _actions: dict[str, Action] | None = None  # None until the page is drawn for the last change

    def bind(
        self,
        name: str,
        value: Any,
        on_change: Callable[[Any], object],
        options: Any = None,
        read: Callable[[Any], Any] = lambda state: state,
        empties_itself: bool = False,
    ) -> str:
        """Register the widget `name`, which is to show `value`, and return its Streamlit key.

        The key is new if the server has changed the value or the `options`. It stays the same after
        a change by the user. `read` turns Streamlit's state of the widget into a value. With
        `empties_itself`, a report of an empty value does not clear the page's messages.
        """
        widget = self.peek(name)
        if widget is None or (widget.value, widget.options) != (value, options):
            self._retire(name)
            # Not a counter: after a restart, the browser still reports the keys of the last server.
            key = f"{name}--{secrets.token_hex(4)}"
            widget = Widget(name, key, value, value, options, on_change, read, empties_itself)
        widget.on_change, self._live[name] = on_change, widget
        self._drawn.add(name)
        return widget.key

    def peek(self, name: str) -> Widget | None:
        """The live widget of this name, if there is one."""
        return self._live.get(name)

    def first_value(self, name: str) -> Any:
        """The value that a widget was created with. Streamlit would mount some kinds anew if they
        were given their present value."""
        return self._live[name].first

    def tell(self, text: str, tone: Tone = "info") -> None:
        """Show a message above the page, until the user's next action."""
        self.news.append((text, tone))

    def offer(self, name: str, action: Action) -> None:
        """Register the action of an enabled button on the page that is being drawn."""
        self._drawn_actions[name] = action
        if self._actions is not None:  # the user may press it before the page is drawn to its end
            self._actions[name] = action

    def press(self, name: str) -> None:
        """Queue a button's press for `carry_out`."""
        self._pressed.append(name)

    def hear(self, state: Mapping[Any, Any]) -> None:
        """Call `on_change` for each widget whose value the user has changed.

        `state` is Streamlit's session state. A second call with the same state does nothing.
        """
        shown = [w for w in (*self._retired, *self._live.values()) if w.key in state]
        changes = [(w, value) for w in shown if (value := w.read(state[w.key])) != w.value]
        if any(value or not widget.empties_itself for widget, value in changes):
            self.problems, self.news = {}, []
        for widget, value in changes:
            widget.value, self._actions = value, None
            widget.refused = not self._attempt(widget.name, widget.on_change, value)
        if any(widget.refused for widget in shown):
            self._pressed.clear()  # they were meant for a value that is not in force

    def carry_out(self) -> bool:
        """Do what the first pressed button says, and tell whether there was one.

        A press waits until the page is drawn for the values that came with it, so that a file or a
        model is made from those. If its button is then disabled or gone, it does nothing.
        """
        if self._actions is None:
            return False
        while self._pressed:
            if action := self._actions.get(name := self._pressed.popleft()):
                self.problems, self.news = {}, []
                self._actions = None  # the next press waits for its effect
                self._attempt(name, action)
                return True
        return False

    def turn_to(self, page: str) -> None:
        """Drop the messages if the user has gone to another page."""
        if self._page not in ("", page):
            self.news = []

    def begin_page(self, page: str) -> None:
        """Start to record which widgets and buttons a page draws."""
        if page != self._page:  # the browser mounts every widget anew
            for name in list(self._live):
                self._retire(name)
        self._page, self._drawn, self._drawn_actions = page, set(), {}

    def end_page(self) -> None:
        """Retire the widgets that were not drawn, and put the drawn buttons' actions in force."""
        for name in self._live.keys() - self._drawn:
            self._retire(name)
        self._actions = self._drawn_actions

    def forget_widgets(self) -> None:
        """Stop listening to all widgets, since what they still report was meant for another
        table."""
        self._live.clear()
        self._retired.clear()

    def _retire(self, name: str) -> None:
        if widget := self._live.pop(name, None):
            self._retired.append(widget)

    def _attempt(self, name: str, action: Callable[..., object], *arguments: Any) -> bool:
        """Call an action and tell whether it worked. An InputError is kept to show at its
        widget."""
        try:
            action(*arguments)
        except InputError as error:
            self.problems[name] = on_page(error.notice)
            return False
        return True
