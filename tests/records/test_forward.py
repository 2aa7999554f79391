"""A built table, from its split to next month's list."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from billing import by_role, company

import churnsift as library
from churnsift.core.features.folds import fold_rows
from churnsift.core.records import demo
from churnsift.core.report.export.command import build_command, command
from support import churnsift, churnsift_json, timeless

ROLES = ("--customers", "--snapshots", "--events")
LEFT = ("--left", "cancelled")


def flags(folder, prefix=""):
    pairs = zip(ROLES, demo.files(), strict=True)
    return [part for flag, name in pairs for part in (flag, folder / f"{prefix}{name}")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The demo's records, those as they were exported a month before, and a model of those."""
    folder = tmp_path_factory.mktemp("history") / "records"
    churnsift("demo", folder, "--name", "records")
    for name, dates in zip(demo.files(), ("joined", "month_end", "raised"), strict=True):
        frame = pd.read_csv(folder / name).replace({"plan": {"Monthly": "+Monthly"}})
        frame.to_csv(folder / f"june {name}", index=False)
        if "cancelled" in frame:
            frame["cancelled"] = frame["cancelled"].where(frame["cancelled"] <= "2025-05-31")
        frame[frame[dates] <= "2025-05-31"].to_csv(folder / name, index=False)
    churnsift("build", *flags(folder), *LEFT, "--horizon", 30, "--out", folder / "table.csv")
    found = churnsift_json(
        "fit", folder / "table.csv", "--max-attributes", 3, "--out", folder / "m.json"
    )
    assert set(found["attributes"]) == {"plan", "latest hours", "complaints in last 30 days"}
    return folder


@pytest.mark.parametrize("horizon", [30, 90, 150])
def test_the_split_and_the_folds_run_forward_with_the_horizon_as_a_gap(folder, horizon):
    table = library.read_table(
        library.build(*flags(folder)[1::2], left="cancelled", horizon=horizon)
    )
    dates, split = table.frame["as_of"], table.split
    for earlier, later in [
        (split.train, split.validation),
        (split.validation, split.test),
        *fold_rows(table, 5),
    ]:
        assert (dates[later].min() - dates[earlier].max()).days >= horizon
    clusters = table.clusters_of(split.test)  # one leaving can count in several rows
    assert len(set(clusters)) == table.people(split.test)


def test_every_format_carries_the_recipe(folder, tmp_path):
    expected = churnsift_json("inspect", folder / "table.csv")
    for name in ("t.parquet", "t.xlsx"):
        asked = "--like", folder / "table.csv.recipe.json", "--out", tmp_path / name
        assert churnsift("build", *flags(folder), *asked)[0] == 0
        assert churnsift_json("inspect", tmp_path / name)["columns"] == expected["columns"]
    recipe = json.loads((tmp_path / "t.xlsx.recipe.json").read_text())
    (tmp_path / "t.xlsx.recipe.json").write_text(json.dumps(recipe | {"version": 3}))
    asked = "--like", tmp_path / "t.xlsx.recipe.json", "--out", tmp_path / "t.csv"
    assert "newer churnsift" in churnsift("build", *flags(folder), *asked)[2]


def test_only_the_newest_rows_are_scored(folder):
    model, table = library.load_model(folder / "m.json"), pd.read_csv(folder / "table.csv")
    listed, newest = model.score(folder / "table.csv"), table[table["as_of"] == "2025-05-31"]
    assert listed["account_id"].tolist() == newest["account_id"].tolist()
    assert "risk of leaving within 30 days" in " ".join(listed.attrs["notices"])
    assert len(model.score(folder / "table.csv", all_dates=True)) == len(table)
    assert model.origin.customers < table["account_id"].nunique() < model.origin.rows


def test_next_months_list_is_one_step_from_next_months_files(folder, tmp_path):
    june, out = flags(folder, "june "), tmp_path / "calls.csv"
    status, _, err = churnsift("score", folder / "m.json", *june, "--keep-order", "--out", out)
    assert status == 0 and "of 2025-06-30" in err
    calls, accounts = pd.read_csv(out), pd.read_csv(june[1])
    active = accounts[accounts["cancelled"].isna() & (accounts["joined"] <= "2025-06-30")]
    assert calls["account_id"].tolist() == sorted(active["account_id"])
    assert calls["flags"].isna().all()  # '+Monthly' is not learnt with the CSV's apostrophe
    afresh = library.build(june[1], june[3], {"complaints": june[5]}, left="cancelled", horizon=30)
    expected = library.load_model(folder / "m.json").score(afresh)
    np.testing.assert_allclose(calls["score"], expected["score"])
    status, _, err = churnsift("score", folder / "m.json", *june[:4])
    assert status == 2 and "also needs events like complaints.csv" in err


def test_whoever_has_left_since_the_newest_snapshot_is_not_listed(folder):
    model, files = library.load_model(folder / "m.json"), flags(folder)[1::2]
    accounts = pd.read_csv(files[0])
    gone = accounts.index[accounts["cancelled"].isna()][:40]
    accounts.loc[gone, "cancelled"] = "2025-06-10"
    listed = model.score(customers=accounts, snapshots=files[1], events=files[2])
    assert len(listed) == accounts["cancelled"].isna().sum()
    assert "40 have left since" in " ".join(listed.attrs["notices"])


def test_a_refit_learns_the_newest_rows_keeps_the_test_score_and_says_so(folder, tmp_path):
    table = library.read_table(folder / "table.csv")
    analysis = library.fit(table, max_attributes=3)
    plain, refitted = analysis.keep(), analysis.keep(refit_all=True)
    assert refitted.test == plain.test and refitted.formula != plain.formula
    assert plain.origin.rows < refitted.origin.rows == len(table.frame)
    assert "refitted on all" in refitted.cautions[0] and "2025-04-30" in refitted.cautions[0]
    asked = "--max-attributes", 3, "--refit-all", "--out", tmp_path / "m.json"
    assert churnsift("fit", folder / "table.csv", *asked)[0] == 0
    assert timeless(library.load_model(tmp_path / "m.json")) == timeless(refitted)


def test_the_report_counts_customers_and_its_commands_make_the_model_again(folder, monkeypatch):
    monkeypatch.chdir(folder)
    asked = "--max-attributes", 3, "--value", 500, "--out", "report.html"
    assert churnsift("report", "table.csv", *asked)[0] == 0
    model, text = library.load_model("m.json"), Path("report.html").read_text("utf-8")
    assert f"of {len(model.score('table.csv')):,} customers" in text
    assert "risk of leaving within 30 days" in text
    Path("table.csv").unlink()
    for pieces in (build_command(model), [*command(model), "--out again.json"]):
        assert churnsift(*shlex.split(" ".join(pieces))[1:])[0] == 0
    assert library.load_model("again.json").formula == model.formula


def test_a_recipe_of_version_2_gives_the_same_attributes():
    here = Path(__file__).parent
    table = library.build(**by_role(company()), like=here / "recipe_2.json")
    sums = table.select_dtypes("number").sum().to_dict()
    assert sums == pytest.approx(json.loads((here / "recipe_2_sums.json").read_text()), abs=1e-4)


def test_a_recipe_of_version_1_gives_the_same_attributes():
    here = Path(__file__).parent
    table = library.build(*demo.files().values(), like=here / "recipe_1.json")
    sums = table.select_dtypes("number").sum().to_dict()
    assert sums == pytest.approx(json.loads((here / "recipe_1_sums.json").read_text()), abs=1e-4)
