import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churnsift import load_model
from churnsift.core.base.errors import InputError
from churnsift.core.model.formats.version_3 import VERSION, migrate
from churnsift.core.model.sql.query import to_sql
from churnsift.core.report.text.final_model import headline
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.table.labels.target import Target
from churnsift.core.targets.churn.model import SavedClassifier

FIRST = Path(__file__).with_name("version_1.json")
NEWEST = FIRST.with_name(f"version_{VERSION}.json")
ROWS = b"""customer_id,months,fee,plan,renewal
a,3,80,Basic,2023-03-01
b,60,,plus,2021-02-01
c,200,20.5,Gold,
"""


@pytest.mark.parametrize(
    ("name", "scores", "risks"),
    [
        (
            "version_1.json",
            [1.1915206748, -0.6668654238, -1.00627489],
            [0.8803416736, 0.1062387159, 0.0518506392],
        ),
        (
            "version_1_lines.json",
            [2.4106855891, -1.4076136092, -7.1728689715],
            [0.8920756049, 0.0884062921, 0.0243967195],
        ),
    ],
)
def test_a_first_version_file_keeps_its_scores(name, scores, risks):
    """Never regenerate these files or these figures: users have such files."""
    listing = load_model(FIRST.with_name(name)).score(ROWS)
    np.testing.assert_allclose(listing["score"], scores, atol=1e-9)
    np.testing.assert_allclose(listing["probability"], risks, atol=1e-9)


def test_a_second_version_file_keeps_its_scores():
    listing = load_model(FIRST.with_name("version_2.json")).score(ROWS, as_of="2023-06-30")
    expected = [
        [1.437818846, -0.8682040321, -1.0199628606],
        [0.9293859728, 0.0573858186, 0.0398927086],
    ]
    np.testing.assert_allclose(listing[["score", "probability"]].T, expected, atol=1e-9)


def test_a_third_version_file_keeps_its_scores():
    listing = load_model(FIRST.with_name("version_3.json")).score(ROWS, as_of="2021-01-01")
    np.testing.assert_allclose(
        listing["score"], [1.4224743866, -0.8600214574, -1.0629807706], atol=1e-9
    )


def test_a_file_with_pairs_keeps_its_scores():
    listing = load_model(FIRST.with_name("version_2_pairs.json")).score(ROWS)
    np.testing.assert_allclose(
        listing["score"], [1.3967995953, -0.7168575447, -1.319482567], atol=1e-9
    )


def test_a_change_of_fields_needs_a_new_version():
    current = json.loads(NEWEST.read_bytes())
    assert json.loads(load_model(json.dumps(current).encode()).to_bytes()) == current


def test_version_1_migrates_to_todays_types():
    model = load_model(FIRST.read_bytes())
    assert model.origin.target == Target("churn", "Yes")
    assert model.formula.inputs == {
        "months": "number",
        "plan": "category",
        "fee": "number",
        "renewal": "date",
    }
    assert model.settings == Settings(max_attributes=4, loss="squared", shape="curves")
    assert model.table_options == TableOptions(missing=("-999",))
    assert load_model(model.to_bytes()) == model


def leaves(part, path=()):
    if not isinstance(part, dict | list):
        return {(path, part)}
    items = part.items() if isinstance(part, dict) else enumerate(part)
    return {leaf for key, value in items for leaf in leaves(value, (*path, key))}


@pytest.mark.parametrize("name", ["1", "1_lines", "2", "2_pairs", "2_number"])
def test_saving_an_earlier_file_again_loses_nothing(name):
    before = FIRST.with_name(f"version_{name}.json").read_bytes()
    after = load_model(before).to_bytes()
    assert leaves(json.loads(before)) - leaves(json.loads(after)) == {(("version",), int(name[0]))}


def test_a_new_option_leaves_the_file_alone_until_it_is_used():
    class Later(Settings):
        tolerance: float = 0.0

    class LaterModel(SavedClassifier):
        settings: Later

    model = LaterModel.model_validate(migrate(json.loads(NEWEST.read_bytes()))[1])
    assert (model.settings.tolerance, model.to_bytes()) == (0.0, NEWEST.read_bytes())
    with pytest.raises(ValueError, match="tolerance"):
        model.model_copy(update={"settings": model.settings.replace(tolerance=1)}).to_bytes()


def test_the_newest_format_holds_every_option():
    """If this fails, the format needs a new version."""
    document = json.loads(NEWEST.read_bytes())
    assert document["settings"].keys() == Settings.model_fields.keys()
    assert document["table_options"].keys() == TableOptions.model_fields.keys()


def test_another_process_gives_identical_scores_without_the_solver(curves, customers, tmp_path):
    model, table = tmp_path / "model.json", tmp_path / "new.csv"
    curves.save(model)
    customers(300, seed=3)[0].to_csv(table, index=False)
    command = [sys.executable, "-X", "importtime", "-m", "churnsift", "score", model, table]
    done = subprocess.run([*command, "--keep-order"], capture_output=True, check=True)
    listing, expected = (
        pd.read_csv(io.BytesIO(done.stdout)),
        curves.score(table),
    )
    for name in ("customer_id", "score", "probability", "rank"):
        assert listing[name].tolist() == expected[name].tolist()
    assert b" pandas" in done.stderr and b" numba" not in done.stderr


def test_loading_restores_the_settings(keep, customers):
    options = {"drop": ("renewal",), "missing": ("-1",), "seed": 4}
    model = keep(customers(400)[0], options, c1=0.3, require=("plan",), costs={"fee": 2.0})
    loaded = load_model(model.to_bytes())
    assert loaded == model
    assert loaded.settings.costs == {"fee": 2.0}
    assert loaded.table_options.dropped_among(["fee", "Renewal"]) == ["Renewal"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:900], "cut short"),
        (lambda text: b"", "not a churnsift model"),
        (lambda text: b"\x80\x04\x95 pickled", "not a churnsift model"),
        (lambda text: b"[" * 100_000, "not a churnsift model"),
        (lambda text: b'{"weights": [1]}', "not a churnsift model"),
        (lambda text: text.replace(b'"version": 1', b'"version": 7'), "newer churnsift.*Upgrade"),
        (lambda text: text.replace(b'"version": 1', b'"version": "x"'), "no version"),
        (lambda text: text.replace(b'"intercept"', b'"offset"'), r"damaged.*formula"),
        (lambda text: text.replace(b'"intercept": ', b'"intercept": 1e999, "x": '), "finite"),
        (lambda text: text.replace(b'"name": "fee"', b'"name": "cost"'), "one spread"),
    ],
)
def test_a_bad_file_is_explained(damage, message):
    with pytest.raises(InputError, match=message):
        load_model(damage(FIRST.read_bytes()))


@pytest.mark.parametrize("path", [FIRST, NEWEST])
@given(st.data())
def test_an_edited_file_is_refused_or_works(path, data):
    part = document = json.loads(path.read_bytes())
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not part[key] or not isinstance(part[key], dict | list):
            break
        part = part[key]
    part[key] = data.draw(st.sampled_from([None, -1, 0, 1e30, "x", [], {}]))
    try:
        model = load_model(json.dumps(document).encode())
        listing = model.score(ROWS)
    except InputError as error:
        assert str(error)
    else:
        assert listing["probability"].between(0, 1).all() and to_sql(model) and headline(model)


def test_a_failed_save_leaves_the_old_file(lines, curves, tmp_path, monkeypatch):
    lines.save(tmp_path / "model.json")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        curves.save(tmp_path / "model.json")
    assert [load_model(path) for path in tmp_path.iterdir()] == [lines]
