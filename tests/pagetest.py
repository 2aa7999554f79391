"""Running a page without a browser."""

import json
import re
import sys
import time
from html import unescape

from streamlit.proto.Common_pb2 import FileURLs
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Button, Widget

from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui.visit.state import Visit
from support import INPUTS

SCRIPT = """
import streamlit as st
from churnsift.pages.ui import frame
frame.run_page(st.session_state["page"])
"""
SLOTS = (
    *("proof", "default", "trust", "concave", "counts", "selectors", "near best"),
    *("bilevel", "kkt", "kkt problem", "compare", "keep", "value", "score", "refit", "present"),
    *("build", "next_records", "query", "check", "segments", "review", "pinned", "reselect"),
    "measure",
)
OPEN = []  # the visitors whose background jobs may still run


class Pages:
    """One visitor. `source` is an input's name, a frame, an address as a dict, or a visit.

    An upload gets the papers' model on every page, which is quick, unless it is `untuned`.
    """

    def __init__(self, page, source="clean.csv", untuned=False, **settings):
        load_kernels()
        OPEN.append(self)
        self.app = AppTest.from_string(SCRIPT, default_timeout=120)
        self.app.session_state["page"] = page
        if isinstance(source, dict):
            self.app.query_params.update(source)
            self.draw()
        else:
            self.app.session_state["visit"] = source if isinstance(source, Visit) else Visit()
            if not isinstance(source, Visit):
                self.upload(source)
                for own in () if untuned else ("lp_svm", "bilevel"):
                    self.visit.config.publish(own)
                self.visit.config.tune(page, **settings)
        self.run(rules_open=True, options_open=True)

    @property
    def visit(self):
        return self.app.session_state["visit"]

    def upload(self, source):
        named = isinstance(source, str)
        content = (INPUTS / source).read_bytes() if named else source
        self.visit.load(Upload(source if named else "table", content, TableOptions()))

    def draw(self):
        main = sys.modules["__main__"]
        self.app.run()
        sys.modules["__main__"] = main  # or a later test's child process would run the page
        assert not self.app.exception
        # A widget that is drawn without the bindings would take an echo for the user's action.
        values = (
            node for node in self.app if isinstance(node, Widget) and not isinstance(node, Button)
        )
        assert [w.key for w in values if not re.search("--[0-9a-f]{8}$", w.key or "")] == []

    def draw_until(self, *texts):
        """For what a page says while a job runs."""
        deadline = time.monotonic() + 120
        while not all(text in self.text for text in texts):
            assert time.monotonic() < deadline, self.text
            self.draw()

    def run(self, page=None, **tabs):
        """Draw until no job is running, and return the text."""
        self.app.session_state["page"] = page or self.app.session_state["page"]
        self.visit.choices.preferences |= tabs
        while True:
            before = [job for slot in SLOTS if (job := self.visit.jobs.get(slot))]
            assert all(job.wait(120) for job in before)
            self.draw()
            if before == [job for slot in SLOTS if (job := self.visit.jobs.get(slot))]:
                return self.text

    @property
    def text(self):
        bodies = [element.proto.body for element in self.app.main.get("html")]
        bodies += [element.proto.body for element in self.app.sidebar.get("html")]
        notes = [text for text, _ in (self.picture or {"notes": []})["notes"]]
        if model := self.explorer and self.explorer["present"]:
            notes += [model["headline"], *model["proof"].values(), *model["cautions"]]
            notes += [model["note"] or "", *map(" ".join, model["figures"])]
        return unescape(" ".join([*bodies, *self.app.caption.values, *notes]))

    @property
    def picture(self):
        """What Present's script draws."""
        return (widget := self.visit.bindings.peek("picture")) and widget.options

    @property
    def explorer(self):
        """What the explorer's script is sent, but for its slices."""
        sent = (node.proto for node in self.app.get("bidi_component"))
        own = (json.loads(p.json)["content"] for p in sent if p.component_name == "explorer")
        return next(own, None)

    @property
    def models(self):
        """Those of the slice that the explorer stands at."""
        slot = "price explorer" if self.app.session_state["page"] == "bilevel" else "explorer"
        news, at = self.visit.cache.recall(slot)[0].news(0), self.explorer["at"]
        slices = json.loads(json.dumps(news["slices"], allow_nan=False))
        return next(
            s["models"] for s in slices if (s["c1"], s["epsilon"]) == (at["c1"], at["epsilon"])
        )

    def move(self, **changes):
        """Let go of the explorer at another position."""
        return self.click_chart("explorer", self.explorer["at"] | changes)

    def pick(self, model):
        """Click one of `models` on a chart."""
        return self.move(c2=model["c2"], size=model["size"] if model["c2"] is None else None)

    @property
    def address(self):
        """Without the name of the work."""
        query = self.app.query_params.items()
        return {k: v if isinstance(v, list) else [v] for k, v in query if k != "work"}

    def widget(self, name):
        key = self.visit.bindings.peek(name).key
        return next(node for node in self.app if getattr(node, "key", None) == key)

    def set(self, name, value):
        self.widget(name).set_value(value)
        self.draw()
        return self.run()

    def give(self, name, file, content):
        """Put a file into an upload box."""
        record = UploadedFileRec("id", file, "", content)
        self.visit.bindings.peek(name).on_change(UploadedFile(record, FileURLs()))
        return self.run()

    def click_chart(self, name, data):
        self.visit.bindings.peek(name).on_change(data)
        return self.run()

    def press(self, name):
        self.app.button(key=name).click()
        self.draw()
        return self.run()
