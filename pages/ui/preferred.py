"""The near-best set that the user has made the model of a selector's page.

The choice lasts until the page's settings change, or its search prefers another set.
"""

from collections.abc import Callable
from functools import partial

from churnsift.core.study.result import Result
from churnsift.core.svm.fit import Subset
from churnsift.pages.ui import widgets
from churnsift.pages.ui.visit import state


def _choice(own: Result) -> tuple[list[str], Callable[[list[str]], None]]:
    """The names of the attributes that the user prefers to this result's, and their setter."""
    settings = own.settings.replace(time_limit=1).keywords
    name = f"preferred {own.settings.method}"
    return state.current().choices.move(name, {"settings": settings, "fit": own.fit_identity}, [])


def model_for(own: Result) -> Result:
    """The search's result, or that of the set which the user prefers to it."""
    names, columns = _choice(own)[0], own.problem.dataset.names
    attributes = tuple(j for j, name in enumerate(columns) if name in names)
    if not names or len(attributes) != len(own.model.attributes):
        return own
    slot, key = f"preferred {own.settings.method}", (own, attributes)
    return state.current().cache.remember(slot, key, lambda: own.preferring(attributes))


def chooser(own: Result) -> Callable[[Subset], None]:
    """An action that makes a set the model in place of this result's."""
    prefer = _choice(own)[1]
    return lambda attributes: prefer(own.problem.names(attributes))


def back_button(model: Result) -> None:
    """Draw a button that goes back to the search's own set, if another is the model."""
    if own := model.in_place_of:
        go_back = partial(_choice(own)[1], [])
        widgets.button("Back to the search's set", "to_own", go_back, width="stretch")
