"""Checkpoints of the first version, from searches of a made-up table that were stopped early."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS, churnsift, churnsift_json

COMMAND = ["fit", INPUTS / "pure_noise.csv", "--c1", 1, "--path"]


def fixture_copy(method, folder):
    return shutil.copy(Path(__file__).with_name(f"checkpoint_1_{method}.npz"), folder)


@pytest.mark.parametrize("method", ["lp-svm", "bilevel"])
def test_the_first_version_still_continues(method, tmp_path):
    path = fixture_copy(method, tmp_path)
    with np.load(path) as archive:
        assert any(len(archive[name]) for name in archive if name.startswith("marks"))
    resumed = churnsift_json(*COMMAND, "--method", method, "--checkpoint", path)
    fresh = churnsift_json(*COMMAND, "--method", method)
    assert resumed["proven"]
    assert [p["attributes"] for p in resumed["path"]] == [p["attributes"] for p in fresh["path"]]


def test_a_newer_version_is_refused(tmp_path):
    path = Path(fixture_copy("lp-svm", tmp_path))
    with np.load(io.BytesIO(path.read_bytes())) as archive:
        header = json.loads(archive["header"].tobytes()) | {"version": 2}
        np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    status, _, err = churnsift(*COMMAND, "--checkpoint", path)
    assert status == 2
    assert "newer churnsift" in err


def test_another_table_is_not_taken_for_other_rules(tmp_path):
    source, path = INPUTS / "clean.csv", tmp_path / "search.npz"
    Study(load_table(source), Settings(), checkpoint=path).run()
    with pytest.raises(InputError, match="different table"):
        Study(load_table(source, TableOptions(drop=["months"])), Settings(), checkpoint=path).run()
    with pytest.raises(InputError, match="different set of rules"):
        Study(load_table(source), Settings(forbid=["months"]), checkpoint=path).run()


def test_a_new_setting_is_part_of_the_identity_and_older_files_have_its_default(tmp_path):
    class Later(Settings):
        sparse: bool = False

    table, path = load_table(INPUTS / "pure_noise.csv"), fixture_copy("lp-svm", tmp_path)
    with pytest.raises(InputError, match="different sparse"):
        Study(table, Later(c1=1, sparse=True), checkpoint=path).run()
    assert Study(table, Later(c1=1), checkpoint=path).run().finished


CHANGES = {
    "method": "lp-svm", "c1": 2, "max_attributes": 2, "class_weight": "none", "scale": "none",
    "loss": "squared", "shape": "curves", "max_levels": 1, "require": "calls", "forbid": "calls",
    "costs": {"calls": 2}, "budget": 2, "metric": "auc", "rule": "margin", "folds": 3, "seed": 1,
    "exact_count": True, "c2": 0.5, "time_limit": 30, "monotone": {"calls": "up"},
    "price": 0.01, "epsilon": 0.2, "task": "classification",
}  # fmt: skip


@pytest.mark.parametrize("name", Settings.model_fields)
def test_only_the_pick_from_the_path_and_the_time_limit_may_change(name, tmp_path):
    table, path = load_table(INPUTS / "clean.csv"), tmp_path / "search.npz"
    settings = Settings(method="bilevel", folds=2)
    number = load_table(INPUTS / "clean.csv", TableOptions(target="months", task="regression"))
    Study(number if name in ("epsilon", "task") else table, settings, checkpoint=path).run()
    table = number if name == "epsilon" else table
    again = Study(table, settings.replace(**{name: CHANGES[name]}), checkpoint=path)
    if name in ("c2", "exact_count", "time_limit", "price"):
        assert again.run().finished
    else:
        with pytest.raises(InputError, match="made with a different"):
            again.run()
