"""The target types, the file's `kind`, and the check that nothing else asks for the kind."""

import importlib.util
import json

import numpy as np
import pandas as pd
import pytest

import churnsift
from churnsift.core.saved_model import load
from support import ROOT

_spec = importlib.util.spec_from_file_location("check", ROOT / "scripts" / "check_targets.py")
_spec.loader.exec_module(check := importlib.util.module_from_spec(_spec))

X, NOISE = np.random.default_rng(0).normal(size=(2, 300))
FRAMES = {
    "churn": (pd.DataFrame({"calls": X, "churn": X + NOISE > 0.5}), {}),
    "number": (
        pd.DataFrame({"calls": X, "spend": X + NOISE}),
        {"task": "regression", "target": "spend"},
    ),
}


@pytest.mark.parametrize(
    "line",
    [
        "a = table.options.task == 'regression'",
        "a = task in ('classification',)",
        "a = table.target_type is NUMBER",
        "a = kind.estimator_type != 'classifier'",
        "a = isinstance(model, Regressor | None)",
        "a = settings.metric == 'r2'",
        "a = {'regression': 1}[task]",
        "a = table.amounts is None",
        "a = 1 if rows.units else 2",
        "a = not model.formula.spread",
    ],
)
def test_each_way_of_asking_for_the_kind_is_reported(line):
    assert check.questions(f"b = 0\n{line}") == [2]


def test_using_the_type_is_not_reported():
    source = (
        "if kind.offers('slides') and table.target_type is model.target_type: kind.labels.read()"
    )
    assert check.questions(source) == []


def test_a_table_has_only_the_outcomes_of_its_kind():
    churn, number = (churnsift.read_table(frame, **given) for frame, given in FRAMES.values())
    assert churn.amounts is None and (churn.churned == (X + NOISE > 0.5)).all()
    assert not hasattr(number, "churned") and number.amounts == pytest.approx(X + NOISE)


@pytest.mark.parametrize(("kind", "other"), [("churn", "number"), ("number", "churn")])
def test_a_model_file_names_its_kind_and_its_parts_must_agree(kind, other):
    frame, given = FRAMES[kind]
    document = json.loads(churnsift.fit(frame, shape="linear", **given).keep().to_bytes())
    assert document["kind"] == load(json.dumps(document).encode()).target_type.name == kind
    tasks = {"churn": "classification", "number": "regression"}
    for change in ({"kind": other}, {"settings": document["settings"] | {"task": tasks[other]}}):
        with pytest.raises(churnsift.InputError, match="damaged model"):
            load(json.dumps(document | change).encode())
