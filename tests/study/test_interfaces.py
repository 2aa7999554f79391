"""The command, `fit`, the estimators and the pages give one answer."""

import inspect
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

import churnsift
from churnsift.cli.main import app
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.table.demos import DEMOS
from churnsift.pages.ui.lp_svm.answers import answers_of
from pagetest import Pages
from support import INPUTS, churnsift_json, timeless

CLEAN = INPUTS / "clean.csv"
MODEL = {
    "c1": st.sampled_from([0.01, 0.3]),
    "max_attributes": st.integers(2, 5),
    "loss": st.just("squared"),
    "scale": st.just("none"),
    "class_weight": st.just("none"),
    "max_levels": st.just(2),
    "metric": st.sampled_from(["auc", "accuracy"]),
    "require": st.just(["Plan"]),
    "forbid": st.just(["Support calls"]),
    "costs": st.just({"Contract": 2.5, "Plan": 0.5}),
    "budget": st.just(3.5),
}
SHAPE = {"shape": st.sampled_from(["linear", "curves"])}  # the default has tests of its own
LP_SVM = st.fixed_dictionaries(SHAPE, optional=MODEL | {"c2": st.sampled_from([0.0, 0.05, 0.4])})
BILEVEL = st.fixed_dictionaries(
    {"method": st.just("bilevel"), "max_attributes": st.integers(2, 3), **SHAPE},
    optional={k: v for k, v in MODEL.items() if k != "max_attributes"}
    | {"rule": st.just("margin"), "folds": st.just(2)},
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "customers.csv"
    DEMOS["subscription"].make()[:700].drop(columns="Total paid").to_csv(path, index=False)
    return path


def flags(options):
    for name, value in options.items():
        items = [f"{k}={v}" for k, v in value.items()] if name == "costs" else value
        for item in items if isinstance(items, list) else [items]:
            flag = "--" + {"costs": "cost"}.get(name, name).replace("_", "-")
            yield from [flag] if item is True else [flag, item]


def comparable(summary):
    """Without the clock, and without the remedies, which each interface words for itself."""
    notices = [re.sub(r" \(see .*\)", "", notice) for notice in summary["notices"]]
    return json.loads(json.dumps(summary | {"seconds": 0, "notices": notices}))


def on_the_page(file, options):
    frame, own = pd.read_csv(file), {k: v for k, v in options.items() if k != "method"}
    if "method" not in options:
        pages = Pages("lp_svm", frame, **own)
        return answers_of(pages.visit, pages.visit.table).shown.result
    pages = Pages("bilevel", frame, **own)
    pages.set("cap", str(options["max_attributes"]))
    pages.press("start")
    return pages.visit.cache.recall("bilevel")


@settings(max_examples=24)
@given(LP_SVM | BILEVEL)
def test_the_command_python_and_the_pages_agree(file, options):
    printed = churnsift_json("fit", file, *flags(options), "--path")
    assert printed["proven"]
    assert comparable(churnsift.fit(file, **options).summary()) == comparable(printed)
    shown = on_the_page(file, options)
    assert shown.attributes == printed["attributes"]
    assert shown.selection.certificate.model_dump() == printed["certificate"]
    assert (shown.test.auc.value, shown.ties) == (printed["test"]["auc"], printed["ties"])


@pytest.mark.parametrize(
    "options", [{"auto": True, "stability": True}, {"method": "lp-svm-concave", "c2": 0.05}]
)
def test_the_command_and_python_agree_on_the_other_routes(options):
    printed = churnsift_json("fit", CLEAN, *flags(options), "--path", "--seed", 3)
    assert comparable(churnsift.fit(CLEAN, seed=3, **options).summary()) == comparable(printed)


@settings(max_examples=24)
@given(LP_SVM | BILEVEL.filter(lambda options: "folds" not in options))
def test_an_estimator_agrees_with_the_command_on_the_same_rows(file, options):
    """It draws its own validation rows, so the command is given those in a column."""
    frame, table = pd.read_csv(file), churnsift.read_table(file)
    x = frame[[column.name for column in table.attributes]]
    kind = churnsift.BilevelSVM if "method" in options else churnsift.LPSVM
    model = kind(**options | {"class_weight": options.get("class_weight", "balanced")})
    split = model.fit(x, table.churned)._with_path.args[0].table.split
    parts = {"train": split.train, "validation": split.validation, "test": split.validation}
    rows = pd.concat(frame.iloc[rows].assign(part=part) for part, rows in parts.items())
    rows.to_csv(path := file.with_name("parts.csv"), index=False)
    given = "--split-column", "part", "--split-rows"
    printed = churnsift_json("fit", path, *given, *flags(options), "--path")
    assert model.attributes_ == printed["attributes"]
    assert model.objective_ == pytest.approx(printed["objective"])
    assert model.certificate_.claim == printed["certificate"]["claim"]
    assert model.path_["attributes"].tolist() == [p["attributes"] for p in printed["path"]]


def test_the_path_is_searched_only_when_asked_for(monkeypatch):
    real, trees = PathSearch.root, set()

    def root(search, goal):
        trees.update([goal] if goal in search.windows and goal in search.goals() else [])
        return real(search, goal)

    monkeypatch.setattr(PathSearch, "root", root)
    frame = pd.read_csv(INPUTS / "pure_noise.csv")
    x = frame.select_dtypes("number")
    analysis = churnsift.fit(frame, c2=0.05)
    model = churnsift.LPSVM(c2=0.05).fit(x, frame["churn"])
    assert "attributes_" in dir(model) and "LPSVM" in model._repr_html_()  # as in a notebook
    assert "path" not in analysis.summary(path=False) and not trees
    assert all(point["proven"] for point in analysis.summary()["path"]) and trees
    trees.clear()
    assert len(model.path_) == x.shape[1] and trees


def test_a_refitted_or_pickled_estimator_has_its_own_path_and_no_rows():
    x = np.random.default_rng(0).normal(size=(4000, 4))
    model = churnsift.LPSVM(max_attributes=2).fit(x, x[:, 0] + x[:, 1] > 0)
    assert model.path_["attributes"][1] == ["x0", "x1"]
    stored = pickle.dumps(model.fit(x, x[:, 2] + x[:, 3] > 0))
    assert pickle.loads(stored).path_["attributes"][1] == ["x2", "x3"]
    assert len(stored) < x.nbytes / 10


def test_an_analysis_can_be_pickled():
    analysis = churnsift.fit(CLEAN, c2=0.1)
    assert pickle.loads(pickle.dumps(analysis)).summary() == analysis.summary()


def test_fit_takes_like_checkpoint_and_out(tmp_path):
    model, checkpoint = tmp_path / "model.json", tmp_path / "search.npz"
    first = churnsift.fit(CLEAN, max_attributes=2, shape="curves", seed=3, out=model)
    assert timeless(churnsift.load_model(model)) == timeless(first.keep())
    again = churnsift.fit(CLEAN, like=model, checkpoint=str(checkpoint))
    unsaid = {"notices": []}  # a model's label is not a guess, and gets no notice
    assert comparable(again.summary() | unsaid) == comparable(first.summary() | unsaid)
    assert len(churnsift.fit(CLEAN, like=model, max_attributes=1).attributes) == 1
    table = churnsift.read_table(CLEAN, seed=3)
    assert churnsift.fit(table, like=first.keep()).attributes == first.attributes
    with pytest.raises(churnsift.InputError, match="Score the file"):
        first.keep().score(table)
    with pytest.raises(churnsift.InputError, match=r"read already.*seed="):
        churnsift.fit(churnsift.read_table(CLEAN), like=model)
    with pytest.raises(churnsift.InputError, match="would overwrite"):
        churnsift.fit(CLEAN, checkpoint=checkpoint, out=checkpoint)
    with pytest.raises(churnsift.InputError, match="different C1"):
        churnsift.fit(CLEAN, like=model, checkpoint=checkpoint, c1=2)


def documented(public):
    return set(re.findall(r"^(\w+) : .+\n    \S", inspect.getdoc(public), re.MULTILINE))


def test_fit_takes_and_documents_every_option_of_the_command():
    flags = {p.name for p in typer.main.get_command(app).commands["fit"].params}
    keywords = documented(churnsift.fit) | documented(churnsift.read_table)
    assert keywords == flags - {"file", "as_json"} | {"source"}


@pytest.mark.parametrize("kind", [churnsift.LPSVM, churnsift.BilevelSVM])
def test_the_estimators_document_every_parameter(kind):
    assert {name for name in documented(kind) if name[-1] != "_"} == set(kind().get_params())
