import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import churnsift
from churnsift import LPSVM, LPSVR, BilevelSVM
from models import make_customers
from support import INPUTS, churnsift_json


@pytest.fixture
def customers():
    frame = pd.read_csv(INPUTS / "clean.csv", keep_default_na=False).drop(columns="customer_id")
    frame.loc[::17, "balance"] = np.nan
    frame.loc[::23, "region"] = None
    return frame.drop(columns="churn"), frame["churn"]


@parametrize_with_checks([LPSVM(), BilevelSVM(), LPSVM(max_attributes=2), LPSVR()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [LPSVM, BilevelSVM])
def test_frames_with_categories_and_blanks(kind, customers):
    x, y = customers
    model = kind(max_attributes=3, require="region").fit(x, y)
    assert "region" in model.attributes_
    assert set(model.get_feature_names_out()) == set(model.attributes_)
    assert model.certificate_.proven
    assert model.path_["count"].tolist() == [1, 2, 3]
    assert model.score(x, y) > 0.7
    one_by_one = [model.decision_function(x[k : k + 1])[0] for k in range(25)]
    assert one_by_one == pytest.approx(model.decision_function(x)[:25])
    assert model.predict(x[:2].assign(region="MARS")).shape == (2,)


def test_with_a_cap_all_rows_train(customers):
    x, y = customers[0][["months", "calls"]], customers[1]
    ours = LPSVM(c1=0.1, max_attributes=2, scale="none", class_weight=None).fit(x, y)
    peer = SVC(kernel="linear", C=0.1, tol=1e-8).fit(x, y)
    assert ours.decision_function(x) == pytest.approx(peer.decision_function(x), abs=1e-2)


def test_the_regressor_equals_libsvm_in_the_targets_own_units(customers):
    x = customers[0][["months", "calls"]]
    y = 900 + 12 * x["months"] - 80 * x["calls"] + np.random.default_rng(0).normal(0, 60, len(x))
    ours = LPSVR(c1=0.05, epsilon=0.2, max_attributes=2, scale="none").fit(x, y)
    peer = SVR(kernel="linear", C=0.05, epsilon=0.2, tol=1e-8).fit(
        x, (y - y.mean()) / y.std(ddof=0)
    )
    assert ours.predict(x) == pytest.approx(y.mean() + y.std(ddof=0) * peer.predict(x), abs=1)
    assert ours.predict(x) == pytest.approx(x.to_numpy() @ ours.coef_ + ours.intercept_)


def test_pipeline_and_grid_search(customers):
    x, y = customers
    search = GridSearchCV(LPSVM(), {"max_attributes": [1, 2]}, scoring="roc_auc", cv=3).fit(x, y)
    assert set(search.best_estimator_.attributes_) == {"months", "calls"}
    pipeline = make_pipeline(LPSVM(max_attributes=2), LogisticRegression()).fit(x, y)
    assert pipeline.score(x, y) > 0.7


def test_the_notebook_gives_the_commands_numbers(tmp_path):
    table = churnsift.read_table(INPUTS / "clean.csv", seed=2)
    analysis = churnsift.fit(table, max_attributes=2)
    printed = churnsift_json(
        "fit", INPUTS / "clean.csv", "--max-attributes", 2, "--seed", 2, "--path"
    )
    assert analysis.summary()["test"] == printed["test"]
    assert analysis.summary()["objective"] == printed["objective"]
    assert {"accuracy", "weights", "roc", "effect: months"} <= set(analysis.figures())
    analysis.keep().save(tmp_path / "model.json")
    assert len(churnsift.load_model(tmp_path / "model.json").score(INPUTS / "clean.csv")) == 300
    with pytest.raises(churnsift.InputError, match="no option 'max_atributes'"):
        churnsift.fit(table, max_atributes=2)


def test_the_package_does_not_import_streamlit():
    code = (
        "import sys, churnsift; [getattr(churnsift, n) for n in churnsift.__all__]; "
        "print('streamlit' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_class_weight_for_no_class_is_refused(customers):
    with pytest.raises(churnsift.InputError, match="key 'churned', and y has no such class"):
        LPSVM(class_weight={"churned": 5}).fit(*customers)


def test_dates_and_arrow_tables(customers):
    x, y = customers
    x = x.assign(since=np.datetime64("2024-01-01") - 30 * x["months"].to_numpy()).drop(
        columns="months"
    )
    model = LPSVM(max_attributes=2).fit(x, y)
    assert model.transform(x).tolist() == x[["calls", "since"]].to_numpy().tolist()
    arrow = pa.Table.from_pandas(x)
    assert LPSVM(max_attributes=2).fit(arrow, y).decision_function(arrow) == pytest.approx(
        model.decision_function(x)
    )


def test_sample_weight_and_coef_agree_with_scikit_learn(customers):
    x, y = customers[0][["months", "calls"]], customers[1]
    weights = np.random.default_rng(0).uniform(0.2, 3, len(x))
    ours = LPSVM(c1=0.1, max_attributes=2, scale="none", class_weight=None).fit(x, y, weights)
    peer = SVC(kernel="linear", C=0.1, tol=1e-8).fit(x, y, weights)
    assert ours.coef_ == pytest.approx(peer.coef_, abs=1e-3)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-2)
    assert not hasattr(LPSVM(max_attributes=2, require="region").fit(*customers), "coef_")


def test_predict_proba_undoes_the_class_weights():
    frame, risk = make_customers(4000, offset=-3)
    x, y = frame.drop(columns=["customer_id", "churn"]), frame["churn"]
    model = LPSVM(max_attributes=4).fit(x, y)
    found, scores = model.predict_proba(x), model.decision_function(x)[:, None]
    assert found[:, 1].mean() == pytest.approx(risk.mean(), abs=0.01)
    assert found == pytest.approx(
        LogisticRegression().fit(scores, y).predict_proba(scores), abs=0.02
    )
