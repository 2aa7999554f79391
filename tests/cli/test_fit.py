import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from support import INPUTS, churnsift, churnsift_json, shared

CLEAN = INPUTS / "clean.csv"
COMMAND = [sys.executable, "-m", "churnsift"]


def essentials(found):
    return (
        found["attributes"],
        pytest.approx(found["objective"]),
        found["test"]["correct"],
        pytest.approx(found["test"]["auc"]),
    )


def test_telco_needs_no_options():
    found = churnsift_json("fit", shared("data/churn/telco.csv"))
    assert found["proven"]
    assert found["test"]["balanced_accuracy"] > 0.70
    assert 2 <= len(found["attributes"]) <= 10
    assert "customerID" not in found["attributes"]


def test_bilevel_is_proven_on_iranian_and_stops_cleanly_on_telco():
    assert churnsift_json(
        "fit", shared("data/churn/iranian.csv"), "--method=bilevel", "--shape=linear"
    )["proven"]
    found = churnsift_json(
        "fit",
        shared("data/churn/telco.csv"),
        "--method=bilevel",
        "--shape=linear",
        "--time-limit=1",
    )
    assert (found["proven"], found["certificate"]["ended"]) == (False, "time limit")
    assert found["test"]["balanced_accuracy"] > 0.70


@pytest.mark.parametrize(
    "name",
    [
        "bank_churn.csv",
        "bigml.csv",
        "card_churn.csv",
        "ecommerce.xlsx",
        "es_abandono_empleados.csv",
        "hr_attrition.csv",
        "telco_extended.xlsx",
    ],
)
def test_real_tables_are_fitted_as_they_come(name):
    found = churnsift_json("fit", shared(f"data/churn/{name}"), "--max-attributes", 4)
    assert found["proven"]
    assert 0.65 < found["test"]["auc"] < 0.99
    if "Churn Score" in found["attributes"]:
        assert any(re.match(r"Churn Score.* without it, test AUC", n) for n in found["notices"])


@pytest.mark.parametrize("method", ["lp-svm", "bilevel", "lp-svm-concave"])
def test_more_columns_than_rows(method):
    found = churnsift_json(
        "fit",
        shared("data/bench/colon.csv"),
        "--positive",
        1,
        "--method",
        method,
        "--max-attributes",
        3,
        "--time-limit",
        1.5,
    )
    assert 1 <= len(found["attributes"]) <= 3


def test_the_true_drivers_are_the_best_two():
    assert set(churnsift_json("fit", CLEAN, "--max-attributes", 2)["attributes"]) == {
        "months",
        "calls",
    }


def test_a_category_counts_once():
    found = churnsift_json("fit", INPUTS / "category_drives.csv", "--max-attributes", 1)
    assert found["attributes"] == ["region"]


@pytest.mark.parametrize(
    "twin", ["huge_units.csv", "decimal_comma.csv", "label_words.csv", "leak_by_blank.csv"]
)
def test_an_untidy_twin_gives_the_clean_result(twin):
    assert essentials(churnsift_json("fit", INPUTS / twin)) == essentials(
        churnsift_json("fit", CLEAN)
    )


def test_a_leak_can_be_put_back():
    found = churnsift_json("fit", INPUTS / "leak_by_blank.csv", "--require", "exit_fee")
    assert "exit_fee" in found["attributes"]


def test_rare_churners_are_found_and_flagging_nobody_is_called_that():
    assert churnsift_json("fit", INPUTS / "few_churners.csv")["test"]["recall"] > 0.5
    status, out, _ = churnsift(
        "fit", INPUTS / "few_churners.csv", "--class-weight=none", "--shape=linear"
    )
    assert status == 0
    assert "flags nobody" in out


def test_noise_is_called_noise():
    status, out, _ = churnsift("fit", INPUTS / "pure_noise.csv", "--method", "bilevel")
    assert status == 0
    assert out.startswith("No signal found")
    assert "test rows" in out.splitlines()[0]


def test_one_twin_is_chosen_whatever_the_order_and_the_hash_seed(tmp_path):
    frame = pd.read_csv(INPUTS / "twin_columns.csv", dtype=str, keep_default_na=False)
    frame[frame.columns[::-1]].to_csv(tmp_path / "reversed.csv", index=False)
    found = churnsift_json("fit", INPUTS / "twin_columns.csv", "--max-attributes", 2)
    command = [*COMMAND, "fit", tmp_path / "reversed.csv", "--max-attributes", "2", "--json"]
    other = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}))
    assert set(found["attributes"]) == set(other["attributes"]) == {"months", "calls"}
    assert any("substitute" in notice and "months_again" in notice for notice in found["notices"])


@pytest.mark.parametrize("options", [[], ["--shape=linear"], ["--method", "bilevel", "--folds", 3]])
def test_test_rows_influence_no_choice(tmp_path, options):
    frame = pd.read_csv(CLEAN, keep_default_na=False)
    frame["part"] = np.resize(["train", "train", "train", "validation", "test"], len(frame))
    results, test = [], frame["part"] == "test"
    for _ in range(2):
        frame.to_csv(tmp_path / "table.csv", index=False)
        results.append(
            churnsift_json("fit", tmp_path / "table.csv", "--split-column", "part", *options)
        )
        frame.loc[test, "months"] *= 50
        frame.loc[test, "region"] = "MARS"
        frame.loc[test, "churn"] = frame.loc[test, "churn"].map({"Yes": "No", "No": "Yes"})
    first, second = results
    assert first["test"] != second["test"]
    for key in ("attributes", "objective", "validation", "settings"):
        assert first[key] == second[key]


def test_rules_are_honoured_and_priced():
    found = churnsift_json(
        "fit",
        CLEAN,
        "--require",
        "balance",
        "--forbid",
        "calls",
        "--cost",
        "months=2.5",
        "--budget",
        3.5,
        "--path",
    )
    assert set(found["attributes"]) == {"balance", "months"}
    assert [point["cost"] for point in found["path"]] == [1, 2, 3.5]
    assert any(notice.startswith("Your rules cost") for notice in found["notices"])


def test_a_saved_models_settings_fit_next_months_table(tmp_path):
    options = ["--max-attributes", 2, "--shape", "curves", "--seed", 3, "--drop", "balance"]
    first = churnsift_json("fit", CLEAN, *options, "--out", tmp_path / "model.json")
    again = churnsift_json("fit", CLEAN, "--like", tmp_path / "model.json")
    assert (again["settings"], again["objective"]) == (first["settings"], first["objective"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--c1", 0], "C1 cannot be 0"),
        (["--c1", -1], "above 0"),
        (["--c1", "nan"], "C1 cannot be nan"),
        (["--c2", -1], "0 or more"),
        (["--max-attributes", 0], "1 or more"),
        (["--time-limit", 0], "above 0"),
        (["--jobs", 0], "--jobs"),
        (["--cost", "months"], "NAME=VALUE"),
        (["--cost", "months=dear"], "Costs cannot be 'dear'"),
        (["--require", "monts"], "Did you mean 'months'"),
        (["--require", "churn"], "not an attribute"),
        (["--require", "calls", "--drop", "calls"], "not an attribute"),
        (["--require", "calls", "--forbid", "calls"], "must be in and must not"),
        (["--require", "calls", "--require", "months", "--max-attributes", 1], "Raise the cap"),
        (["--require", "calls", "--cost", "calls=5", "--budget", 4], "over the budget"),
        (["--budget", 0.5], "buys no attribute"),
        (["--decimal", ";"], "is not one of"),
        (["--out", CLEAN], "overwrite"),
        (["--method", "lp-svm-concave", "--checkpoint", "x"], "cannot be continued"),
    ],
)
def test_a_mistake_gets_a_plain_message(options, words):
    status, out, err = churnsift("fit", CLEAN, *options)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("a,churn\n" + "".join(f"{k},No\n" for k in range(40)), "No"),
        ("a,churn\n" + "1,No\n1,Yes\n" * 20, "attribute"),
        ("a,churn\n1,No\n2,Yes\n3,No\n", "rows"),
        ("a,churn\ninf,No\n" + "".join(f"{k % 7}.5,No\n{k % 5},Yes\n" for k in range(20)), "inf"),
    ],
)
def test_a_bad_table_gets_a_plain_message(tmp_path, content, words):
    (tmp_path / "bad.csv").write_text(content)
    status, _, err = churnsift("fit", tmp_path / "bad.csv")
    assert status == 2
    assert words in err


def test_inspect_reports_roles():
    found = churnsift_json("inspect", CLEAN)
    assert (found["rows"], found["churners"], found["target"], found["positive"]) == (
        300,
        112,
        "churn",
        "Yes",
    )
    assert {c["name"]: c["role"] for c in found["columns"]}["customer_id"] == "identifier"
    assert "**months** $x$ <b>in</b>" in churnsift("inspect", INPUTS / "markup_names.csv")[1]


@pytest.fixture
def wide_table(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 14)).round(3)).add_prefix("x")
    frame["churn"] = (frame.iloc[:, :6].sum(axis=1) + 2 * rng.normal(size=1500) > 1).astype(int)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    return tmp_path / "wide.csv"


def saved_header(path):
    with np.load(path) as archive:
        return json.loads(archive["header"].tobytes())


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_search_continues_from_its_checkpoint(tmp_path, wide_table, ending):
    options, checkpoint = ["--method", "bilevel", "--folds", "3"], tmp_path / "search.npz"
    command = [
        *COMMAND,
        "fit",
        wide_table,
        *options,
        "--jobs",
        "1",
        "--checkpoint",
        checkpoint,
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not (checkpoint.exists() and saved_header(checkpoint)["fits"]):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
        printed = process.stdout.read()
    if ending == signal.SIGINT:
        assert json.loads(printed)["certificate"]["ended"] == "stopped"
    assert 0 < saved_header(checkpoint)["fits"] < 2**14 - 1
    if ending == signal.SIGKILL:
        resumed = churnsift_json("fit", wide_table, *options, "--checkpoint", checkpoint)
        assert resumed["proven"]
        assert saved_header(checkpoint)["fits"] == 2**14 - 1  # none lost, none done twice
        assert resumed["certificate"] == churnsift_json("fit", wide_table, *options)["certificate"]


def test_a_checkpoint_for_anything_else_is_refused_and_kept(tmp_path):
    checkpoint = tmp_path / "search.npz"
    first = churnsift_json("fit", CLEAN, "--checkpoint", checkpoint)
    assert essentials(churnsift_json("fit", CLEAN, "--checkpoint", checkpoint)) == essentials(first)
    content = checkpoint.read_bytes()
    for arguments, words in [
        ([CLEAN, "--c1", 1], "different C1"),
        ([CLEAN, "--seed", 1], "different table, split"),
        ([CLEAN, "--method", "bilevel"], "different method"),
        ([INPUTS / "category_drives.csv"], "different"),
    ]:
        status, _, err = churnsift("fit", *arguments, "--checkpoint", checkpoint)
        assert (status, words in err) == (2, True)
        assert checkpoint.read_bytes() == content
    checkpoint.write_bytes(content[:200])
    assert "damaged" in churnsift("fit", CLEAN, "--checkpoint", checkpoint)[2]
