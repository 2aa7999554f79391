"""Where a tab is: its page, and what its address shows. `link.py` reads and writes the address."""

from dataclasses import dataclass

from churnsift.core.settings import Settings
from churnsift.pages.ui.visit.presented import Presented

Address = dict[str, list[str]]  # the values of each query parameter


@dataclass
class Navigation:
    """The page that a tab is on, the one that it is to go to, and its recent addresses."""

    page: str = ""  # that was drawn last
    destination: str | None = None  # the page that a button leads to
    addresses: tuple[Address, ...] = ()  # the last two written; the browser may lag by one
    # Present sets these two for its address, since it may show a kept model and not LP-SVM's.
    shown_settings: Settings | None = None
    shown_view: Presented | None = None
    asked_view: Presented | None = None  # from an address, until Present has taken it
    # The count that Bilevel shows in place of its winner, and one that waits for its search.
    shown_pick: int | None = None
    asked_pick: int | None = None

    def go_to(self, page: str) -> None:
        """Switch to a page in the next run. Unlike `st.switch_page`, an action may call this."""
        self.destination = page

    def begin_page(self, page: str) -> None:
        """Record that this page is being drawn."""
        self.page, self.destination = page, None
        self.shown_settings = self.shown_view = self.shown_pick = None

    def record(self, address: Address) -> None:
        """Note an address that the server wrote, to tell it later from one that was typed."""
        if (address,) != self.addresses[-1:]:
            self.addresses = (*self.addresses[-1:], address)
