"""Checkpoints of the first version, from searches of a made-up table that were stopped early."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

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
