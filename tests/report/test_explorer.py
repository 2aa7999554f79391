"""What the explorer is sent agrees with a search of its own at each position."""

import json
import threading

import numpy as np
import pandas as pd
import pytest

import churnsift
import support
from churnsift.core.base.control import Control
from churnsift.core.report.explorer.bilevel import PriceExplorer
from churnsift.core.report.explorer.lp_svm import PlaneExplorer
from churnsift.core.schema.display import REAL
from churnsift.core.settings import Settings
from churnsift.core.study import recent
from churnsift.core.study.plane import STAGES
from churnsift.core.study.recent import RecentStudies, key_of
from churnsift.core.study.study import Study
from churnsift.core.table.demos import DEMOS
from spending import SPEND, spenders
from support import cross_validated

FRAME = DEMOS["subscription"].make().iloc[:900, [0, 1, 2, 4, 6, 9, 10, 11, 13]]
TABLE = churnsift.read_table(FRAME)


def explorer_of(table, **options):
    return PlaneExplorer(
        RecentStudies(table), Settings(**options).for_task(table.options.task), REAL
    )


def slices_of(table, stages=STAGES, **options):
    (explorer := explorer_of(table, **options)).complete(explorer.settings, Control(), stages)
    return sorted(explorer.news(0)["slices"], key=lambda s: (s["epsilon"], s["c1"]))


def columns(table, model):
    return [table.attributes[j].name for j in model["attributes"]]


def priced(models):
    """Each model that a price gives, with prices near both ends of its range."""
    for model in models:
        if "from" in model:
            low, high = model["from"], model["to"] or 2 * model["from"]
            yield from ((model, low + share * (high - low)) for share in (0.05, 0.95))


@pytest.mark.parametrize(
    "options",
    [
        {"shape": "curves", "loss": "squared"},
        {"max_attributes": 3, "require": ["Region"]},
        {"costs": {"Contract": 2.5, "Age": 0.25}, "budget": 5},
    ],
)
def test_each_region_of_the_map_holds_the_set_that_a_search_there_proves(options):
    slices = slices_of(TABLE, **options)
    assert len(slices) > 10
    for part in slices[2::5]:
        for model, c2 in priced(part["models"]):
            direct = Study(TABLE, Settings(**options, c1=part["c1"], c2=c2)).run().result()
            assert model["isProvenBest"] and columns(TABLE, model) == direct.attributes
    point = cross_validated(TABLE, Settings(**options, c1=part["c1"]))
    assert part["folds"][-1] == pytest.approx(point.score(point.capacities[-1]), abs=1e-4)


def test_before_the_proofs_no_set_that_is_beaten_looks_proven():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 14)) + 0.3 * rng.normal(size=(300, 14))
    frame = (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(churn=x[:, :5].sum(axis=1) + rng.normal(size=300) > 1)
    )
    table, beaten = churnsift.read_table(frame), 0
    for early, final in zip(
        slices_of(table, 1, loss="squared"), slices_of(table, loss="squared"), strict=True
    ):
        for model, c2 in priced(early["models"]):
            best = next(other for other in final["models"] if other.get("from", np.inf) <= c2)
            if {*best["attributes"]} != {*model["attributes"]}:
                beaten += 1
                assert not model["isProvenBest"]
    assert beaten


def test_the_test_rows_change_nothing_that_is_sent():
    other = FRAME.copy()
    numbers = other.select_dtypes("number").columns
    other.loc[TABLE.split.test, numbers] = other.loc[TABLE.split.test[::-1], numbers].to_numpy()
    assert not other.equals(FRAME)
    assert slices_of(churnsift.read_table(other), loss="squared") == slices_of(
        TABLE, loss="squared"
    )


def test_c1_narrows_the_margin_and_c2_runs_the_groups_together():
    slices = slices_of(TABLE, shape="curves", loss="squared")
    bands = [part["models"][-1]["spread"]["band"] for part in slices]
    assert bands == sorted(bands, reverse=True) and bands[-1] < 0.7 * bands[0]

    def overlap(model):
        heights = np.array(model["spread"]["heights"])
        return (heights / heights.sum(axis=1, keepdims=True)).min(axis=0).sum()

    empty, one, *_, whole = map(overlap, slices[8]["models"])
    assert empty == 1 > one > whole


def test_a_number_has_a_slice_for_each_epsilon_whose_tube_widens():
    table = churnsift.read_table(spenders(), **SPEND)
    slices = slices_of(table)
    here = [part for part in slices if part["c1"] == Settings().svm(table.training_size).c1]
    assert [part["models"][-1]["spread"]["band"] for part in here] == [
        p["epsilon"] / 2 for p in here
    ]
    direct = churnsift.fit(table, epsilon=here[-2]["epsilon"], c2=here[-2]["models"][1]["c2"])
    assert len(here) == 10 and columns(table, here[-2]["models"][1]) == direct.attributes


def test_each_range_of_the_bilevel_price_holds_the_winner_at_that_price():
    study = Study(TABLE, Settings(method="bilevel", loss="squared", metric="auc")).run()
    (explorer := PriceExplorer(study, REAL)).fill(Control())
    ranges = list(priced(explorer.news(0)["slices"][0]["models"]))
    assert len(ranges) >= 8
    for model, price in [*ranges, (ranges[-1][0], 0.0)]:
        assert columns(TABLE, model) == study.result(study.settings.replace(price=price)).attributes


def test_steps_are_worked_out_from_the_present_one_and_only_while_someone_watches():
    explorer, control, watched = explorer_of(TABLE), Control(), threading.Event()
    plane, asked = explorer.plane, threading.Semaphore(0)
    centre = plane.step_of(explorer.settings)

    def is_watched():
        asked.release()
        return watched.is_set()

    (work := threading.Thread(target=plane.fill, args=(centre, control, is_watched))).start()
    assert asked.acquire(timeout=60) and asked.acquire(timeout=60)
    assert not explorer.news(0)["slices"]
    watched.set()
    work.join(60)
    order = [
        abs(plane.c1s.index(s["c1"]) - plane.c1s.index(centre.c1))
        for s in explorer.news(0)["slices"]
    ]
    assert len(order) == len(plane.c1s) - 1 and max(order[:4]) < min(order[-4:])
    assert not explorer.news(explorer.feed.version)["slices"]


def test_a_table_too_large_for_two_studies_keeps_the_present_one_and_loses_no_proof(monkeypatch):
    monkeypatch.setattr(recent, "CACHE_BYTES", 1)
    explorer = explorer_of(TABLE, loss="squared")
    plane, settings = explorer.plane, explorer.settings
    present = plane.open(settings).run(path=True)
    plane.fill(plane.step_of(settings), Control())
    assert list(plane.studies) == [present] == [plane.studies.find(key_of(settings))]
    assert plane.open(settings.replace(c1=1.0)).finished


@pytest.mark.parametrize("options", [(), ("--method", "bilevel", "--max-attributes", 3)])
def test_the_offline_page_opens_on_the_commands_model_and_holds_no_customer(tmp_path, options):
    FRAME.to_csv(file := tmp_path / "customers.csv", index=False)
    out = tmp_path / "page.html"
    assert support.churnsift("explore", file, "--out", out, *options)[0] == 0
    page = out.read_text("utf-8")
    data = json.loads(page.split('<script type="application/json">')[1].split("</script>")[0])
    fitted = support.churnsift_json("fit", file, *options)
    assert columns(TABLE, data["content"]["present"]) == fitted["attributes"]
    assert data["picture"]["start"][0] == len(fitted["attributes"])
    assert all(model["isProven"] for part in data["news"]["slices"] for model in part["models"])
    assert not any(name in page for name in FRAME[TABLE.identifier])


def test_a_method_without_sliders_is_refused(tmp_path):
    options = "--out", tmp_path / "page.html", "--method", "lp-svm-concave"
    status, _, error = support.churnsift("explore", support.INPUTS / "clean.csv", *options)
    assert status == 2 and "Use lp-svm or bilevel" in error
