"""A project gives every page back, and a file that is no project costs nothing."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.schema import limits
from churnsift.core.session.project import opening
from churnsift.pages.ui import projects
from churnsift.pages.ui.data import role_editor
from pagetest import Pages
from support import INPUTS
from support import churnsift as command

FIXTURE = Path(__file__).with_name("project_1.churnsift")
VIEWS = [
    ("data", "data_tab", ["Columns", "How it was read"]),
    ("lp_svm", "lp_tab", ["Effects", "Errors", "All sets"]),
    ("bilevel", "bilevel_tab", ["Standings", "Effects"]),
    ("compare", "compare_tab", ["Table", "Intervals", "Run times"]),
    (
        "campaign",
        "campaign_tab",
        ["Whom to call", "The model", "Review", "One customer", "Pinned models"],
    ),
    ("present", "none", [""]),
]


def work():
    """Something chosen on every page, and models of two tables and from a file."""
    pages = Pages("lp_svm", "category_drives.csv")
    pages.press("pin")
    pages.visit.config.tunings.clear()  # or the next table would set this work aside
    frame = pd.read_csv(INPUTS / "clean.csv", dtype=str)
    frame["joined"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300) * 7 % 200, "D")
    pages.run(page="data")
    pages.give("upload", "march.csv", frame.to_csv(index=False, sep=";").encode())
    visit = pages.visit
    visit.pending.propose(role_editor.with_role(visit.upload.replace(seed=4), "region", "leak"))
    pages.run(page="campaign")
    pages.give("model_file", "old.json", churnsift.fit(INPUTS / "clean.csv").keep(0.1).to_bytes())
    visit.config.change(
        c1=0.5, loss="squared", costs={"calls": 2}, require=["joined"], max_attributes=3
    )
    visit.config.tune("bilevel", c1=0.5, max_attributes=None)
    visit.config.tune("compare", loss="squared", c1=0.5)
    pages.run(page="bilevel")
    pages.press("start")
    pages.move(c2=None, size=2)
    pages.press("pin")
    pages.run(page="compare")
    for method in ("bilevel", "lp-svm-pairs", "l1-logistic"):
        pages.set(f"compare_{method}", False)
    pages.press("run")
    pages.set("compare_count", 3)
    pages.run(page="lp_svm")
    pages.press("reveal")
    pages.press("keep")
    pages.run(page="campaign")
    pages.give("new_file", "april.csv", frame[:120].to_csv(index=False).encode())
    for name, value in (
        ("score_as_of", "2024-07-18"),
        ("value", "640"),
        ("save_rate", "12.5"),
        ("base_rate", "20"),
        ("control", "10"),
        ("control_seed", 5),
        ("carry", ["region"]),
        ("risk_by", "calls"),
        ("contacts", 17),
    ):
        pages.set(name, value)
    visit.display_names = visit.display_names.naming("calls", None, "Calls to support")
    pages.run(campaign_tab="One customer")
    pages.set("customer", "00153")
    for k, term in enumerate(visit.models.kept.final.formula.terms):
        new = pd.Timestamp("2024-02-02").date() if term.kind == "date" else 3.0
        pages.set(f"what_if_{k}_{term.kind}", new)
    pages.run(page="present")
    visit.bindings.peek("picture").on_change((2, 7))
    return pages


def everything(pages):
    seen = {}
    for page, name, tabs in VIEWS:
        for tab in tabs:
            text = pages.run(page=page, **{name: tab})
            assert "cs-error" not in text
            charts = [json.loads(chart.proto.spec) for chart in pages.app.get("plotly_chart")]
            tables = [table.value.to_csv() for table in pages.app.dataframe]
            widgets = {k: w.value for k, w in pages.visit.bindings._live.items()}
            seen[page, tab] = text, pages.picture, charts, tables, widgets, pages.address
    return seen


@pytest.fixture(scope="module")
def saved():
    pages = work()
    content = projects.to_file(pages.visit)
    return content, everything(pages), pages.visit


@pytest.mark.parametrize("way", ["file", "another tab"])
def test_every_page_is_the_same_again(saved, way):
    content, before, visit = saved
    again = projects.copy_of(visit) if way == "another tab" else projects.open_file(content, "p")
    assert [text for text, _ in again.bindings.news] == ["Opened the project p."] * (way == "file")
    again.bindings.news.clear()
    after = everything(Pages("data", again))
    for view in before:
        assert after[view] == before[view], view


def test_a_model_with_pairs_and_a_direction_comes_back_whole():
    asked = {"shape": "pairs", "loss": "squared", "c1": 0.2, "monotone": {"calls": "up"}}
    pages = Pages("lp_svm", "only_together.csv", max_attributes=3, **asked)
    pages.press("keep")
    before = pages.run(page="campaign", campaign_tab="The model")
    again = projects.open_file(projects.to_file(pages.visit), "p")
    again.bindings.news.clear()
    assert again.settings == pages.visit.settings
    assert again.models.kept.result.formula == pages.visit.models.kept.result.formula
    assert "Plan × Price change" in before
    assert Pages("data", again).run(page="campaign", campaign_tab="The model") == before


def test_a_copy_shares_nothing_that_changes(saved):
    *_, visit = saved
    before, pages = projects.to_file(visit), Pages("campaign", projects.copy_of(visit))
    pages.run(campaign_tab="Pinned models")
    pages.set("base_rate", "3")
    pages.set("value", "1")
    pages.set(f"name_{pages.visit.models.kept.key}", "mine")
    pages.press(f"remove_{pages.visit.models.kept.key}")
    pages.run(page="compare")
    pages.set("compare_count", 1)
    pages.run(page="bilevel")
    pages.press("to_winner")
    assert parts(projects.to_file(visit))["project.json"] == parts(before)["project.json"]


def test_the_first_version_still_opens():
    pages = Pages("data", {})
    text = pages.give("project", FIXTURE.name, FIXTURE.read_bytes())
    assert (
        "march.csv: 300 customers" in text and "cs-warning" not in text.split("march.csv: 300")[0]
    )
    models = pages.visit.models
    assert [model.name for model in models] == ["Model A", "old", "Model B", "Model C"]
    assert [model.result is not None for model in models] == [True, False, True, True]
    assert "contacting 60 of 120 customers" in pages.run(page="campaign")
    assert "with your changes" in pages.run(campaign_tab="One customer")
    assert "The call list has 17 of the 76" in pages.run(campaign_tab="Whom to call")
    assert "Proven. No allowed model that uses exactly 2" in pages.run(page="bilevel")
    assert "Test balanced accuracy by count" in pages.run(page="compare", compare_tab="Table")
    assert "Balanced accuracy, validation rows" in pages.run(page="lp_svm")
    assert pages.app.button(key="reveal").label == "Hide test scores"
    pages.run(page="present")
    assert pages.visit.navigation.shown_view.count == 2


def test_a_demo_is_stored_with_its_rows():
    pages = Pages("lp_svm", {"demo": "subscription", "c1": "0.1"})
    again = projects.open_file(projects.to_file(pages.visit), "p")
    pd.testing.assert_frame_equal(again.table.frame, pages.visit.table.frame)
    assert Pages("lp_svm", again).address == pages.address


@pytest.mark.parametrize("running", [True, False])
def test_an_unfinished_search_continues_where_it_was(running):
    pages = Pages("bilevel", {"demo": "bank", "max_attributes": "4", "shape": "linear"})
    pages.app.button(key="start").click()
    pages.draw()
    job, searches = pages.visit.jobs.get("bilevel"), pages.visit.cache.recall("searches")
    while not (
        searches.show(pages.visit.config.bilevel) and searches.shown.standings().share > 0.05
    ):
        assert not job.wait(0.01)
    if not running:
        job.control.stop()
        job.wait(60)
    share = searches.shown.standings().share
    project = projects.project_of(pages.visit)
    job.control.stop()
    again = projects.open_file(projects.saving.to_bytes(project), "p")
    assert share <= again.cache.recall("searches").shown.standings().share < 1
    assert (again.jobs.get("bilevel") is not None) == running
    pages = Pages("bilevel", again)
    if not running:
        assert "The search was stopped" in pages.text
        pages.press("search")
    assert "Proven. No set of up to 4" in pages.text
    fresh = churnsift.fit(
        pages.visit.upload.content, method="bilevel", shape="linear", max_attributes=4
    )
    assert again.cache.recall("searches").shown.result().attributes == fresh.attributes


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(edit=lambda manifest: None, **members):
    files = parts(FIXTURE.read_bytes())
    edit(manifest := json.loads(files["project.json"]))
    files |= {"project.json": json.dumps(manifest).encode()} | members
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            if data is not None:
                archive.writestr(name, data)
    return content.getvalue()


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


BAD = {
    "cut short": (lambda: FIXTURE.read_bytes()[:9000], "damaged project: it is cut short"),
    "one bit": (lambda: flipped(FIXTURE.read_bytes()), "damaged project"),
    "empty": (lambda: b"", "not a churnsift project"),
    "a table": ((INPUTS / "clean.csv").read_bytes, "not a churnsift project"),
    "newer": (lambda: edited(lambda m: m.update(version=3, more=1)), "newer churnsift.*Upgrade"),
    "bad cap": (lambda: edited(lambda m: m.update(caps={"bilevel": 0})), "damaged.*caps.bilevel"),
    "bad C1": (lambda: edited(lambda m: m["settings"].update(c1=-1)), "C1 cannot be -1"),
    "no table": (lambda: edited(**{"tables/1.csv": None}), "a part is missing"),
    "weights": (
        lambda: edited(lambda m: m["models"][0]["selection"]["fit"].update(weights=[1])),
        "damaged",
    ),
    "bomb": (lambda: edited(big=bytes(limits.FREE_BYTES)), "too large for a project"),
    "lists": (lambda: edited(lambda m: m.update(models=[[]] * 200_000)), "far larger than any"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_named_and_leaves_the_work_in_place(fault, tmp_path):
    content, message = BAD[fault][0](), BAD[fault][1]
    pages = Pages("data", c1=3.0)
    visit, table = pages.visit, pages.visit.table
    for box in ("project", "upload"):
        text = pages.give(box, "x.churnsift", content)
        assert re.search(f"'x.churnsift' .*{message}.* Your work is unchanged", text)
        assert (pages.visit, visit.table, visit.settings.c1) == (visit, table, 3.0)


def test_the_command_refuses_a_bad_project_before_it_serves(tmp_path):
    (path := tmp_path / "x.churnsift").write_bytes(BAD["newer"][0]())
    for arguments, words in (
        (["--project", path], "newer churnsift"),
        (["--project", tmp_path / "absent"], "cannot be opened"),
        (["fit", FIXTURE], "is a churnsift project"),
    ):
        status, _, err = command(*arguments)
        assert status == 2 and words in err


def test_it_says_what_it_holds_and_has_no_pickles(saved):
    files = parts(saved[0])
    assert b"contains customer rows" in files["CONTAINS-CUSTOMER-ROWS.txt"]
    assert json.loads(files["project.json"])["contains"] == "customer rows"
    assert sorted(Path(name).suffix for name in files if "/" in name) == [
        *[".csv"] * 3, *[".json"] * 4, *[".npz"] * 2
    ]  # fmt: skip
    for name in (name for name in files if name.endswith(".npz")):
        with np.load(io.BytesIO(files[name]), allow_pickle=False) as arrays:
            assert all(arrays[key].dtype != object for key in arrays)


def test_if_a_table_reads_differently_no_proof_is_carried_over_and_no_model_lost():
    table = parts(FIXTURE.read_bytes())["tables/1.csv"]
    content = edited(**{"tables/1.csv": table[: table.rindex(b"\n", 0, -1) + 1]})
    visit = projects.open_file(content, "p")
    assert [model.result is not None for model in visit.models] == [True, False, False, False]
    said = " ".join(text for text, _ in visit.bindings.news)
    assert "Model C now reads differently" in said and "must start afresh" in said
    whole = opening.from_bytes(FIXTURE.read_bytes(), "p")
    assert visit.models.kept.final == whole.models.kept.final
    assert "Which attributes score best" in Pages("bilevel", visit).text


def test_a_view_that_this_release_lacks_gives_way_to_the_first():
    content = edited(lambda m: m["preferences"].update(lp_tab="Gone", compare_measure=3))
    pages = Pages("lp_svm", projects.open_file(content, "p"))
    assert "The best set at each size" in pages.text
    assert "cs-error" not in pages.run(page="compare")
