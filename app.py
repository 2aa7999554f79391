"""The dashboard's navigation."""

import runpy
from pathlib import Path

import streamlit as st

HERE = Path(__file__).resolve().parent
runpy.run_path(str(HERE / "checkout.py"))

PAGES = {
    "data": "Data",
    "lp_svm": "LP-SVM",
    "bilevel": "Bilevel",
    "compare": "Compare",
    "campaign": "Campaign",
    "present": "Present",
}


def main() -> None:
    from churnsift.pages.ui import frame

    pages = [
        st.Page(HERE / "pages" / f"{name}.py", title=title, url_path=name.replace("_", "-"))
        for name, title in PAGES.items()
    ]
    with frame.around_page():
        st.navigation(pages, position="top").run()


# Without st.App, a deep link after a server start would bypass this file.
app = st.App(main)
