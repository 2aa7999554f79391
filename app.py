"""The dashboard's navigation."""

import runpy
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

runpy.run_path(str(Path(__file__).resolve().with_name("checkout.py")))

from churnsift.pages.ui import downloads, explorer, frame, server
from churnsift.pages.ui.visit.cookie import NameBrowsers

PAGES = {
    "data": "Data",
    "lp_svm": "LP-SVM",
    "bilevel": "Bilevel",
    "compare": "Compare",
    "campaign": "Campaign",
    "present": "Present",
}


def main() -> None:
    """Draw the navigation bar, and run the page that is chosen in it."""
    pages = [
        st.Page(frame.script_of(name), title=title, url_path=name.replace("_", "-"))
        for name, title in PAGES.items()
    ]
    chosen = st.navigation(pages, position="top")
    frame.run_page(next(name for name, title in PAGES.items() if title == chosen.title))


server.check()
# Without st.App, a deep link after a server start would bypass this file.
app = st.App(
    main,
    routes=[downloads.ROUTE, *explorer.ROUTES],
    middleware=[Middleware(NameBrowsers)],
    lifespan=server.lifespan,
)
